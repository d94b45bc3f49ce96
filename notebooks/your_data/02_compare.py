# %% [markdown]
# # Do my conditions differ?

# %% [markdown] tags=["notebook-only"]
# Set `samples` below and run every cell, or let `cellmotility compare SAMPLES.csv --out DIR` do so
# and make a page of it. With no sheet, the notebook compares corneal cells with and without a
# field (Prescott et al. 2021). The figures and tables reach `out` when the last cell has run.

# %% tags=["parameters"]
samples = None  # a table of file, condition, replicate[, frame_interval, pixel_size]
control = None  # the condition that the others are set against; None is the first
paired = False  # True if replicates of one name are the same mouse, donor or day
measures = []  # those to test, chosen before you look; none is all
frame_interval = None  # for the rows that give none
pixel_size = None  # for the rows that give none
columns = {}  # such as {"track": "Cell"}, if they are not recognised
direction = 0  # of the cue, in degrees from +x towards +y
arrest_speed = 2  # µm/min
seed = 0
out = None  # None is build/your_data/compare

# %%
import pandas as pd

import cellmotility as cm
from cellmotility.plots import motility
from cellmotility.plots.style import wrapped
from cellmotility.reports import findings
from cellmotility.reports import measures as ms
from cellmotility.reports.examples import example_samples
from cellmotility.reports.report import Report
from cellmotility.reports.samples import check_design, overview, pool, read_samples

report = Report("compare", out)
measures = ms.check_measures(measures)
rows = read_samples(samples, frame_interval, pixel_size, columns) if samples else example_samples()
check_design(rows, control, paired)
tracks = report.use(pool(rows))
frame = tracks.frame_interval
max_lag = ms.longest_lag(tracks)
cells = cm.track_metrics(tracks, direction, arrest_speed).drop(columns="track")
cells = pd.DataFrame(tracks.labels).join(cells)

# %% [markdown]
# ## The samples
#
# Check each file's frame interval, in minutes: every speed rests on it. To see what lies behind a
# quality alarm, run `cellmotility report` on that file.

# %%
sheet = overview(rows, seed)
report.table(sheet, "samples", "What was read.", sheet.drop(columns="notes"))
report.facts({", ".join(each.file): notes for notes, each in sheet.groupby("notes") if notes})
report.method(
    f"There were {len(tracks):,} tracks in {tracks.dims}D, analysed at a frame interval of "
    f"{frame:.4g} min. Speed, straightness and turning angle were defined as in celltrackR (Wortel "
    f"et al. 2021), arrest as a speed below {arrest_speed:g} µm/min, and forward as {direction:g}° "
    "from +x. Drift was not removed.",
    findings.CELLTRACKR,
)

# %% [markdown]
# ## The models
#
# Every replicate is fitted with the same settings, chosen on an equal sample of each. Otherwise a
# difference in settings would pass for a difference in cells.

# %%
some, walks = ms.balanced_subset(tracks, seed), None
used = f"a random {len(some):,} of the {len(tracks):,} tracks (seed {seed})"
used = used if len(some) < len(tracks) else "all the tracks"
if ms.OF_WALK.keys() & measures:
    walks = ms.fit_walks(tracks, max_lag)
    report.facts({"persistent walk": f"one fit a replicate, to lags of up to {max_lag:.4g} min"})
    report.method(
        "A persistent walk with localisation noise (Pedersen et al. 2016) was fitted to each "
        f"replicate's velocity autocorrelation, up to {max_lag:.4g} min.",
        findings.PEDERSEN,
    )
if ms.OF_RUNS.keys() & measures:
    with report.analysis("The run-and-tumble model"):
        radius = cm.choose_radius(some.select(max_lag), max_lag, seed=seed).radius
        cells = cells.join(ms.run_means(tracks, radius))
        text = f"R = {radius:.3g} µm, chosen on {used}"
        report.facts({"run and tumble": text})
        report.method(f"Runs (Partridge et al. 2022) were cut at {text}.", findings.PARTRIDGE)
if ms.OF_FILTER.keys() & measures:
    with report.analysis("Superstatistics"):
        filtered = cm.superstatistics(some)
        cells = cells.join(ms.filter_means(filtered))
        text = f"{used}, with p_min = {filtered.p_min:g} and a box radius of {filtered.radius}"
        report.facts({"superstatistics": text})
        report.method(f"Superstatistics (Metzner et al. 2015) used {text}.", findings.METZNER)

# %% [markdown]
# ## The differences
#
# The cells of one mouse or dish resemble each other, so a test on cells finds differences that
# the next experiment will not. Here each replicate gives one value, and the tests are on those.
# An interval holds for its own measure. The corrected p allows for every test in the table.

# %%
replicates = ms.replicate_means(cells)
replicates = replicates if walks is None else replicates.join(walks)
known = [name for name in measures if name in replicates and replicates[name].notna().any()]
if not known:
    raise ValueError(f"These tracks are too short or too few to give {', '.join(measures)}.")
if lacking := [name for name in measures if name not in known]:
    report.skip(f"The comparison of {', '.join(lacking)}", "These tracks do not determine it.")
replicates = replicates[known].reset_index()

result = cm.compare_conditions(replicates, control, paired)
for sentence in findings.differences(result):
    report.conclude(sentence)
for sentence in findings.cautions(sheet, cells, frame, paired):
    report.conclude(sentence, alarm=True)
caption = f"Each condition less “{result.control[0]}”."
report.table(result, "comparison", caption, findings.readable(result))
if result.p.notna().any():
    report.method(
        "The replicate was the unit of analysis (Lord et al. 2020). Replicate means were compared "
        f"with those of “{result.control[0]}” by two-sided {'paired' if paired else 'Welch'} "
        f"t-tests, with Holm's correction for {result.p.count()} tests.",
        findings.LORD,
    )
else:
    report.method("No test was made, for want of replicates.")

# %% [markdown]
# ## SuperPlots
#
# Dots are cells, up to 150 a replicate. Large marks are replicates, and the bar is their mean.

# %%
of_tracks = [name for name in known if name in ms.OF_TRACKS]
of_models = [name for name in known if name not in ms.OF_TRACKS]
for name, group, caption in [
    ("superplots", of_tracks, "The measures of each track."),
    ("superplots_models", of_models, "The models' parameters."),
]:
    if group:
        across = min(len(group), 4 if replicates.condition.nunique() < 3 else 2)
        figure, panel = wrapped(len(group), across, (9 / max(across, 2), 2.7))
        labels = {measure: ms.MEASURES[measure] for measure in group}
        motility.superplots(cells, replicates, labels, paired, panel)
        report.figure(figure, name, replicates[ms.UNIT + group], caption)

# %%
shown = replicates[ms.UNIT + known[:5]]
report.table(replicates, "replicates", "The file has every measure of every replicate.", shown)
report.table(cells, "tracks", "And this one has a row a track.", cells[:0])

# %% [markdown]
# ## Methods

# %%
report.finish()

# %% [markdown]
# Previous: [How do my cells move?](01_report.ipynb)
#
# Next: [How does the field steer my cells?](03_electrotaxis.ipynb)
