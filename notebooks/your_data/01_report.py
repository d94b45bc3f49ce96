# %% [markdown]
# # How do my cells move?
#
# This notebook takes the same steps as `cellmotility report FILE --out DIR`. Set `files` below and
# run every cell. With no files, it works through measured T cells (Galeano Niño et al. 2020). A
# path starts at this notebook's folder, or beside the folder of all the notebooks.
#
# Run All replaces any stored outputs. To get them back, run it again with the parameters as they
# came. In a clone, this command restores them at once, and undoes your edits too:
# `git restore "notebooks/your_data/01_report.*"`.

# %% tags=["parameters"]
files = []  # a tracker's exports, or folders of them
frame_interval = None  # minutes, or text such as "20 s"; None is what the file states
frame_step = None  # how many of the file's frames make one frame_interval, if not one
pixel_size = None  # µm per pixel, if the file is not in µm
sheet = None  # of a workbook
columns = {}  # such as {"track": "Cell"}, if they are not recognised
labels = []  # columns to carry into tracks.csv
select = {}  # filters, such as {"min_points": 10, "ignore_z": True, "drop_flagged": "jump"}
direction = 0  # of the cue, in degrees from +x towards +y
arrest_speed = None  # µm/min; None is 2, unless the cells are too slow for that
remove_drift = False
references = []  # for remove_drift: the IDs of fixed objects such as beads, or ["immobile"]
use_all_tracks = False  # True takes no sample for the slowest analyses
seed = 0
out = None  # None is a folder for this input, under build/your_data/

# %%
from cellmotility.reports.motility import MotilityReport

report = MotilityReport(
    files,
    frame_interval=frame_interval,
    frame_step=frame_step,
    pixel_size=pixel_size,
    sheet=sheet,
    columns=columns,
    labels=labels,
    select=select,
    direction=direction,
    arrest_speed=arrest_speed,
    remove_drift=remove_drift,
    references=references,
    use_all_tracks=use_all_tracks,
    seed=seed,
)

# %% [markdown]
# Each cell below runs one section of the report, which asks a question and answers it. To read a
# section's code, put `??` in place of its brackets, as in `report.pace??`.
#
# We begin with the numbers that describe any moving cell, and then check the tracks. If a check
# raises an alarm, it names an option of the command. Here the same filter goes into `select`: for
# `--min-points 7`, write `select = {"min_points": 7}`.

# %%
report.pace()

# %%
report.quality()

# %% [markdown]
# Cells can cover ground in two ways. They may all head the same way, which makes the rose below
# lopsided. Or each may keep to a course of its own for a while, which keeps the autocorrelation
# above zero. Both make the cells spread faster than a random walk does.

# %%
report.direction()

# %%
report.persistence()

# %%
report.spreading()

# %% [markdown]
# A mean can hide rare, long moves. The next three sections look at whole distributions. In the
# first, look at the tails: points above the dashed Gaussian are moves that are longer than
# identical, steady cells would make.

# %%
report.displacements()

# %%
report.collapse()

# %%
report.levy_walk()

# %% [markdown]
# The two models of Partridge et al. (2022) come next. The notebooks on
# [runs and tumbles](../progenitors/04_run_and_tumble.ipynb) and on
# [superstatistics](../progenitors/06_superstatistics.ipynb) explain how they work.

# %%
report.runs()

# %%
report.superstatistics()

# %% [markdown]
# The last sections are for looking things up.

# %%
report.each_track()

# %%
report.definitions()

# %%
report.reading()

# %% [markdown]
# ## What we found

# %%
print(report.summary)

# %% [markdown]
# ## Your own questions
#
# `report.tracks` holds the tracks, `report.metrics` has one row per track, and `report.results`
# holds the result of each analysis by name. For example, these are the five fastest cells.
#
# Add cells here as you like: nothing in this notebook changes what the command does. What you pass
# to `report.say`, `report.table` or `report.figure` joins the page that the last cell writes.

# %%
report.metrics.nlargest(5, "mean_speed")[["track", "duration", "mean_speed", "straightness"]]

# %%
report.finish(out)

# %% [markdown]
# Previous: [How does one cell change over time?](../progenitors/06_superstatistics.ipynb)
#
# Next: [Do my conditions differ?](02_compare.ipynb)
