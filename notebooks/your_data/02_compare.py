# %% [markdown]
# # Do my conditions differ?
#
# This notebook takes the same steps as `cellmotility compare SAMPLES.csv --out DIR`. Set `samples`
# below and run every cell. The sheet's path starts at this notebook's folder, or beside the folder
# of all the notebooks, as `"examples/t_cells.csv"` does in a clone.
#
# With no sheet, it works through a study of HL-60 cells at 0 and 3 V/cm (Belliveau et al. 2024).
# Control cells were filmed on three days, and cells with the gene TMEM154 knocked down on two. Does
# the knock-down weaken the response to the field? The study's files are an optional download. Until
# you have run `cellmotility fetch data --all`, simulated tracks stand in for them, and say so.
#
# Run All replaces any stored outputs. To get them back, run it again with the parameters as they
# came. In a clone, this command restores them at once, and undoes your edits too:
# `git restore "notebooks/your_data/02_compare.*"`.

# %% tags=["parameters"]
samples = None  # a table of file, condition, replicate[, frame_interval, pixel_size]
control = None  # the condition that the others are set against; None is the first
paired = False  # True if replicates of one name are the same mouse, donor or day
factor = None  # a column of the sheet that is a second factor
all_pairs = False  # True compares every two conditions
measures = []  # those to test, chosen before you look; none is all
frame_interval = None  # for the rows that give none
frame_step = None  # how many of the file's frames make one frame_interval, if not one
pixel_size = None  # for the rows that give none
columns = {}  # such as {"track": "Cell"}, if they are not recognised
select = {}  # filters, such as {"min_points": 10, "ignore_z": True, "drop_flagged": "jump"}
remove_drift = False
references = []  # for remove_drift: ["immobile"], or the FILE:ID of each fixed object
direction = None  # of the cue, in degrees from +x towards +y; with no cue, it is not tested
towards = None  # a cue that is a point, as (x, y) in µm
arrest_speed = None  # µm/min; None is 2, unless the cells are too slow for that
use_all_tracks = False  # True chooses the models' settings on every track, and not on a sample
seed = 0
out = None  # None is a folder for this input, under build/your_data/

# %% [markdown]
# The worked example has settings of its own, which are used only if there is no sheet. The cell
# line is a second factor, and the films of one day are paired. The field points along +x. The
# cells pile up at the ends of the stack, so we leave out z. Everything drifts, so we subtract the
# motion of the immobile cells.

# %%
if samples is None:
    factor = "line"
    paired = True
    direction = 0
    measures = ["directedness"]
    select = {"ignore_z": True} | select
    remove_drift = True
    references = ["immobile"]

# %%
from cellmotility.reports.comparison import ComparisonReport

report = ComparisonReport(
    samples,
    control=control,
    paired=paired,
    factor=factor,
    all_pairs=all_pairs,
    measures=measures,
    frame_interval=frame_interval,
    frame_step=frame_step,
    pixel_size=pixel_size,
    columns=columns,
    select=select,
    remove_drift=remove_drift,
    references=references,
    direction=direction,
    towards=towards,
    arrest_speed=arrest_speed,
    use_all_tracks=use_all_tracks,
    seed=seed,
)

# %% [markdown]
# Each cell below runs one section of the report, which asks a question and answers it. To read a
# section's code, put `??` in place of its brackets, as in `report.differences??`.
#
# The tests come first. In the figure, look at the large marks and not at the dots. Each mark is one
# replicate, and a difference counts only if it is large beside their scatter.

# %%
report.differences()

# %%
report.superplots()

# %% [markdown]
# The next three sections test nothing. They show how the groups move, which helps to explain a
# difference. A group that follows the cue has a lopsided rose, and its directedness stays above
# zero throughout the film.

# %%
report.spreading()

# %%
report.directions()

# %%
report.time_course()

# %% [markdown]
# Before you trust a result, read the checks and see how the files were read. An alarm names an
# option of the command. Here the same filter goes into `select`: for `--min-points 7`, write
# `select = {"min_points": 7}`.

# %%
report.quality()

# %%
report.models()

# %%
report.samples()

# %% [markdown]
# ## What we found

# %%
print(report.summary)

# %% [markdown]
# ## Your own questions
#
# `report.cells` has one row per track, `report.replicates` has one row per replicate, and
# `report.comparison` has one row per test. For example, this is how the cells' speeds vary.
#
# Add cells here as you like: nothing in this notebook changes what the command does. What you pass
# to `report.say`, `report.table` or `report.figure` joins the page that the last cell writes.

# %%
report.cells.groupby("file", sort=False).step_speed.describe()

# %%
report.finish(out)

# %% [markdown]
# Previous: [How do my cells move?](01_report.ipynb)
#
# Next: [How does the field steer my cells?](03_electrotaxis.ipynb)
