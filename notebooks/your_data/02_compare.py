# %% [markdown]
# # Do my conditions differ?
#
# This notebook takes the same steps as `cellmotility compare SAMPLES.csv --out DIR`. Set `samples`
# below and run every cell. With no sheet, it compares corneal cells with and without a field
# (Prescott et al. 2021). The sheet's path starts at this notebook's folder, or beside the folder of
# all the notebooks, as `"examples/t_cells.csv"` does in a clone.
#
# Run All replaces any stored outputs. To get them back, run it again with the parameters as they
# came. In a clone, this command restores them at once, and undoes your edits too:
# `git restore "notebooks/your_data/02_compare.*"`.

# %% tags=["parameters"]
samples = None  # a table of file, condition, replicate[, frame_interval, pixel_size]
control = None  # the condition that the others are set against; None is the first
paired = False  # True if replicates of one name are the same mouse, donor or day
measures = []  # those to test, chosen before you look; none is all
frame_interval = None  # for the rows that give none
frame_step = None  # how many of the file's frames make one frame_interval, if not one
pixel_size = None  # for the rows that give none
columns = {}  # such as {"track": "Cell"}, if they are not recognised
direction = 0  # of the cue, in degrees from +x towards +y
arrest_speed = None  # µm/min; None is 2, unless the cells are too slow for that
seed = 0
out = None  # None is a folder for this input, under build/your_data/

# %%
from cellmotility.reports.comparison import ComparisonReport

report = ComparisonReport(
    samples,
    control=control,
    paired=paired,
    measures=measures,
    frame_interval=frame_interval,
    frame_step=frame_step,
    pixel_size=pixel_size,
    columns=columns,
    direction=direction,
    arrest_speed=arrest_speed,
    seed=seed,
)

# %% [markdown]
# Each cell below runs one section of the report. To read a section's code, put `??` in place of its
# brackets, as in `report.samples??`.

# %%
report.samples()

# %%
report.models()

# %%
report.differences()

# %%
report.superplots()

# %% [markdown]
# ## Your own questions
#
# `report.tracks` holds all the tracks, `report.cells` has one row per track, and
# `report.replicates` has one row per replicate. For example, this is how the cells' speeds vary.
#
# Add cells here as you like: nothing in this notebook changes what the command does. What you pass
# to `report.say`, `report.table` or `report.figure` joins the page that the last cell writes.

# %%
report.cells.groupby(["condition", "replicate"]).mean_speed.describe()

# %%
report.finish(out)

# %% [markdown]
# Previous: [How do my cells move?](01_report.ipynb)
#
# Next: [How does the field steer my cells?](03_electrotaxis.ipynb)
