# %% [markdown]
# # How does the field steer my cells?
#
# This notebook takes the same steps as `cellmotility electrotaxis EXPERIMENT.toml --out DIR`. It
# fits the 16 models of [Prescott et al.](../electrotaxis/02_model.ipynb) to every step of your
# tracks, by the [whole-track method](../electrotaxis/09_whole_track.ipynb). The manual's page
# `docs/electrotaxis.md` describes the TOML file. With no file, it runs on a simulated experiment
# whose answer is known. The file's path starts at this notebook's folder, or beside the folder of
# all the notebooks, as `"examples/corneal.toml"` does in a clone.
#
# Run All replaces any stored outputs. To get them back, run it again with the parameters as they
# came. In a clone, this command restores them at once, and undoes your edits too:
# `git restore "notebooks/your_data/03_electrotaxis.*"`.

# %% tags=["parameters"]
experiment_file = None
seed = 0
tolerance = 0.5  # of the error that simulation adds to the fit, in posterior standard deviations
out = None  # None is a folder for this input, under build/your_data/

# %%
from cellmotility.reports.electrotaxis import ElectrotaxisReport

report = ElectrotaxisReport(experiment_file, seed=seed, tolerance=tolerance)

# %% [markdown]
# Each cell below runs one section of the report. To read a section's code, put `??` in place of its
# brackets, as in `report.measured??`.

# %%
report.measured()

# %%
report.fit()

# %%
report.mechanisms()

# %%
report.parameters()

# %%
report.cells()

# %%
report.prediction()

# %% [markdown]
# ## Your own questions
#
# `report.experiment.recordings` holds each file's tracks and field, and `report.ranking` holds the
# posterior of every model. For example, this is how the best model's parameters are correlated.
#
# Add cells here as you like: nothing in this notebook changes what the command does. What you pass
# to `report.say`, `report.table` or `report.figure` joins the page that the last cell writes.

# %%
report.ranking.best.samples.corr().round(2)

# %%
report.finish(out)

# %% [markdown]
# Previous: [Do my conditions differ?](02_compare.ipynb)
#
# Back to: [Start here](../00_start_here.ipynb)
