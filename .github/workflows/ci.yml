name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/cellmotility
          key: data-${{ hashFiles('data/SOURCES.tsv') }}
      - name: Lint, test, regenerate the figures and try the wheel
        run: bash .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: figures
          path: |
            build/figures
            build/notebooks
          if-no-files-found: error

  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
        with:
          python-version: "3.11"
      - run: uv run --locked pytest --numprocesses auto --dist loadfile
          --ignore tests/notebooks/test_browser.py
