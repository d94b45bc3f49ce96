# The conda route: create this environment, then `jupyter lab`, `python run_all.py` and `pytest`.
name: cellmotility
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - jupyterlab
  - matplotlib-base
  - numba
  - numpy
  - pandas
  - scipy
  - seaborn
  - pip
  - pip:
      - -e .[test] # the rest, as pyproject.toml lists it
