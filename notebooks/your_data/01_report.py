# %% [markdown]
# # How do my cells move?

# %% [markdown] tags=["notebook-only"]
# Set `files` below and run every cell, or let `cellmotility report FILE --out DIR` do so and make
# a page of it. With no files, the notebook works through measured T cells (Galeano Niño et al.
# 2020). The figures and tables reach `out` when the last cell has run.

# %% tags=["parameters"]
files = []  # a tracker's exports, or folders of them
frame_interval = None  # minutes, or text such as "20 s"; None is what the file states
pixel_size = None  # µm a pixel, if the file is not in µm
sheet = None  # of a workbook
columns = {}  # such as {"track": "Cell"}, if they are not recognised
labels = []  # columns to carry into tracks.csv
direction = 0  # of the cue, in degrees from +x towards +y
arrest_speed = 2  # µm/min
remove_drift = False
references = []  # the IDs of fixed objects, such as beads, for remove_drift
seed = 0
out = None  # None is build/your_data/report

# %%
import pandas as pd

import cellmotility as cm
from cellmotility.measures.drift import drift_table
from cellmotility.measures.metrics import about_common_motion
from cellmotility.models.processes import brownian_twin
from cellmotility.plots import diffusion, motility, run_and_tumble, superstatistics
from cellmotility.plots import tracks as pictures
from cellmotility.plots.style import panels, wrapped
from cellmotility.reports import findings
from cellmotility.reports.examples import example_tracks
from cellmotility.reports.measures import OF_TRACKS, longest_lag, random_subset
from cellmotility.reports.report import Report
from cellmotility.results import stack
from cellmotility.statistics.displacements import refuse_rounded
from cellmotility.statistics.lags import paper_lags

report = Report("report", out)
if files:
    read = cm.read_tracks(files, frame_interval, pixel_size, sheet, columns, labels)
else:
    read = example_tracks("t_cells/no_attraction")
if references and not remove_drift:
    raise ValueError("Reference tracks serve to remove drift: add --remove-drift.")
read = report.use(read.without_flat_z())
tracks = cm.remove_drift(read, references) if remove_drift else read
metrics = cm.track_metrics(tracks, direction, arrest_speed)

frame = tracks.frame_interval
max_lag = longest_lag(tracks)
lags = [lag * frame for lag in paper_lags(tracks.in_frames(max_lag))]
long = tracks.select(max_lag)  # so that every lag describes the same cells
some = random_subset(long, seed)  # for the slowest analyses
axes = tracks.axes
resampling = {"bootstraps": 500, "seed": seed}

# %% [markdown]
# ## The data and their quality
#
# Check the frame interval and the units first: every speed rests on them. The quality checks
# remove nothing. The column `flags` of `tracks.csv` marks the tracks that they pick out.

# %%
report.conclude(
    f"{tracks.name}: {len(tracks):,} track{'s' * (len(tracks) > 1)} in {tracks.dims}D, seen every "
    f"{frame:.4g} min. The median cell moves at {metrics.mean_speed.median():.3g} µm/min."
)
report.facts(tracks)
quality = cm.check_quality(tracks, seed)
report.conclude(findings.quality(quality), alarm=bool(quality.alarms))
shown = quality.to_frame().assign(alarm=quality.checks.alarm.map({True: "LOOK", False: ""}))
report.table(quality.to_frame(), "quality", "The quality checks.", shown)

figure, (a, b) = panels(1, 2, size=(4, 2.6))
motility.histogram(metrics.duration, "duration (min)", a)
drift = drift_table(read)
motility.drift(drift, b)
caption = (
    "How long the tracks last, and the motion that they share as recorded. With few cells, that "
    "motion wanders by chance."
)
report.figure(figure, "drift", drift, caption)
report.method(
    f"There were {len(tracks):,} tracks in {tracks.dims}D, sampled every {frame:.4g} min."
)
report.method(f"The {tracks.notes[-1]}." if remove_drift else "Drift was not removed.")

# %% [markdown]
# ## Each track

# %%
labelled = {f"label_{k}" if k in [*metrics, "flags"] else k: v for k, v in tracks.labels.items()}
table = metrics.assign(flags=quality.flags, **labelled)
summary = metrics.drop(columns="track").quantile([0.25, 0.5, 0.75]).T.reset_index()
summary.columns = ["column", "lower quartile", "median", "upper quartile"]
caption = (
    f"Lengths are in µm, times in minutes and turns in radians. Forward is {direction:g}° from +x, "
    f"and arrest is below {arrest_speed:g} µm/min. The file has a row a track."
)
report.table(table, "tracks", caption, summary)
figure, panel = panels(1, 4, size=(2.2, 2.1))
drawn = ["mean_speed", "straightness", "mean_turn", "alpha"]
for name, ax in zip(drawn, panel, strict=True):
    motility.histogram(metrics[name], OF_TRACKS[name], ax)
report.figure(figure, "measures", metrics[["track", *drawn]], "How the cells differ.")
report.method(
    "Speed (path length over duration), straightness and turning angle were defined as in "
    f"celltrackR (Wortel et al. 2021), arrest as a speed below {arrest_speed:g} µm/min, and the "
    f"forward migration index as displacement at {direction:g}° from +x over path length. "
    "Intervals are 95% and treat tracks as independent; bootstraps resampled whole tracks "
    f"(seed {seed}).",
    findings.CELLTRACKR,
)

# %% [markdown]
# ## Do they go one way?
#
# Each track counts as one observation. So the certainty here and below is about these cells, and
# not about the next mouse or dish: for that, compare replicates.

# %%
motion = cm.common_motion(tracks)
figure, (a, b) = panels(1, 2, size=(3.9, 3.4))
pictures.from_origin(tracks, a).set_adjustable("datalim")
b.remove()
motility.rose(motion, figure.add_subplot(b.get_subplotspec(), projection="polar"))
caption = (
    "Up to 500 tracks from a common origin, and the directions of all net displacements. "
    "y points up here, though in most images it points down."
)
report.figure(figure, "directions", motion.to_frame(), caption)
if remove_drift and not references:
    report.conclude(
        "The mean motion was removed on request. That erases real taxis too, so this report cannot "
        "say whether the cells are directed.",
        alarm=True,
    )
else:
    report.conclude(findings.direction(motion, quality))
    report.facts(motion)
    report.method("Direction was tested by Hotelling's T² on the tracks' net displacements.")

# %% [markdown]
# ## How long do they keep their course?
#
# A persistent cell's velocity resembles its velocity a moment before, and forgets it in the
# persistence time P. An error in position does the opposite: it lengthens one step and shortens
# the next. The fit tells the two apart. Its σ includes any wobble of the cell's centre.

# %%
walk = None
with report.analysis("The persistent-walk fit"):
    walk = cm.persistent_walk(tracks, max_lag, **resampling)
    figure, (ax,) = panels(size=(5.2, 3))
    motility.autocorrelation(walk, ax)
    caption = "Velocities are taken about their mean, and the band is a 95% interval."
    report.figure(figure, "autocorrelation", walk.to_frame(), caption)
    if not walk.fits:
        report.say(
            "One persistence time does not fit these cells. The numbers below are a summary of the "
            "curve, and σ is no measurement of the noise.",
            alarm=True,
        )
    report.facts(walk)
    report.method(
        "A persistent random walk with localisation noise (Pedersen et al. 2016) was fitted to the "
        f"velocity autocorrelation, up to {max_lag:.4g} min, by weighted least squares.",
        findings.PEDERSEN,
    )

# %% [markdown]
# ## Do they spread faster than diffusion?
#
# The time-averaged mean square displacement (TAMSD) grows as the lag to the power α, which is 1
# for a random walk and 2 for a straight line. Any persistent cell is super-diffusive at lags below
# its persistence time, so quote α with its lags.

# %%
with report.analysis("The exponent α", summary=True):
    msd = cm.tamsd(long, max_lag)
    fit = msd.fit(**resampling)
    by_axis = {axis: cm.tamsd(long, max_lag, axis) for axis in axes}
    figure, (a, b) = panels(1, 2, size=(3.9, 3.1))
    diffusion.tamsd(msd, a, fit)
    diffusion.mean_tamsds(by_axis, b)
    caption = (
        f"The {len(long):,} tracks that last {max_lag:.4g} min or more, their mean (black) and its "
        "power law (red); and the mean along each axis."
    )
    report.figure(figure, "tamsd", stack("axis", {axes: msd} | by_axis), caption)
    report.conclude(findings.spreading(long, fit, motion, quality, walk, seed))
    report.method(
        f"Following Partridge et al. (2022), α was fitted on log axes to the mean TAMSD of the "
        f"{len(long):,} tracks that lasted {max_lag:.4g} min or more, up to that lag.",
        findings.PARTRIDGE,
    )
    if len(msd.lags) >= 6:
        late = msd.fit(max_lag / 2, **resampling).alpha
        report.say(f"Over the second half of the lags, α = {late:.2f}.")

# %% [markdown]
# ## Are their displacements Gaussian?
#
# Identical cells that wander steadily have Gaussian displacements: the shape γ is 2, and G is
# 0. Cells that differ from each other, or that stop and go, have heavier tails. The mean
# velocity is taken out first, since it would shift the laws off centre.

# %%
centred = about_common_motion(long)
with report.analysis("The test for Gaussian displacements", summary=True):
    refuse_rounded(long)
    laws = cm.displacement_laws(centred, lags, "x", **resampling)
    figure, panel = wrapped(len(lags), 3, (2.7, 2.3))
    diffusion.displacement_laws(laws, panel)
    report.figure(figure, "displacements", laws.histograms(), "Displacements along x at each lag.")
    report.conclude(findings.gaussianity(laws))
    report.method(
        "Generalised Gaussians were fitted by maximum likelihood to x displacements about the mean "
        f"velocity, at lags of {', '.join(f'{lag:.4g}' for lag in lags)} min.",
        findings.PARTRIDGE,
    )

with report.analysis("G"):
    g = cm.non_gaussianity(centred, max_lag, **resampling)
    baseline = cm.non_gaussianity(brownian_twin(long, seed), max_lag)
    figure, (ax,) = panels(size=(5.2, 3))
    diffusion.non_gaussianity(g, ax, baseline)
    caption = (
        "The pooled G sees differences between cells, and the per-track G only changes within "
        "each. Short tracks pull the second down: judge it against the dashed line."
    )
    report.figure(figure, "non_gaussianity", g.to_frame().assign(brownian=baseline.mean), caption)
    report.facts(cm.gaussian_crossover(g))

# %% [markdown]
# ## Do they spread alike along each axis?
#
# If displacements grow as the lag to the power β, their laws fall on one curve once divided by it.
# β is 0.5 for a random walk, and less along an axis in which the cells are confined.

# %%
if len(some) < len(long):
    text = (
        f"The curve collapse, the run-and-tumble model and the superstatistics use a random "
        f"{len(some):,} of the {len(long):,} long tracks (seed {seed})."
    )
    report.say(text)
    report.method(text)
collapses = {}
for axis in axes:
    with report.analysis(f"The curve collapse along {axis}"):
        collapses[axis] = cm.curve_collapse(about_common_motion(some), lags, axis, 200, seed)
if collapses:
    figure, panel = panels(1, len(collapses), size=(2.9, 2.7))
    for collapse, ax in zip(collapses.values(), panel, strict=True):
        diffusion.collapse(collapse, ax)
    numbers = pd.concat(collapse.histograms() for collapse in collapses.values())
    report.figure(figure, "collapse", numbers, "Rescaled displacements about the mean velocity.")
    report.facts({f"β along {axis}": str(each.estimate) for axis, each in collapses.items()})
    report.method("β minimised the Wasserstein distance between the rescaled laws.")

# %% [markdown]
# ## Runs and tumbles
#
# Each track is cut into straight runs, ignoring moves shorter than a radius R. A model cell then
# draws its runs and turns at that real cell's own scale. If the model matches the measured TAMSD,
# it suggests when the cells would turn to ordinary diffusion, beyond the lags that were filmed.

# %%
radius = None
with report.analysis("The run-and-tumble model"):
    if len(lags) < 2:
        raise ValueError("The tracks are too short to choose R.")
    scan = cm.choose_radius(some, max_lag, seed=seed)
    radius, model = scan.radius, cm.run_and_tumble(some, scan.radius)
    figure, panel = panels(1, 3, size=(2.9, 2.6))
    for quantity, ax in zip(["length", "time", "turn"], panel, strict=True):
        run_and_tumble.scaled_law(model, quantity, ax)
    caption = "Runs and turns, each divided by its cell's mean; inset, those means."
    report.figure(figure, "runs", model.to_frame(), caption)
    report.facts(model)
    report.method(
        f"The heterogeneous run-and-tumble model fitted the TAMSD best at R = {radius:.3g} µm.",
        findings.PARTRIDGE,
    )

    full = cm.predict_run_and_tumble(some, radius, max_lag, lags, bootstraps=200, seed=seed)
    alike = cm.predict_run_and_tumble(some, radius, max_lag, lags, heterogeneous=False, seed=seed)
    curves = {"measured": full.measured, "model": full.simulated, "all alike": alike.simulated}
    figure, (a, b, c) = panels(1, 3, size=(2.9, 2.7))
    run_and_tumble.radius_scan(scan, a)
    diffusion.mean_tamsds(curves, b, diffusion=True)
    diffusion.crossover(full.crossover, c)
    caption = (
        "The choice of R; the model's TAMSD, and that of a twin whose cells are all alike, at the "
        "same R; and the model's local slope."
    )
    report.figure(figure, "prediction", stack("curve", curves), caption)
    if full.error > 0.1 or "drift" in quality.alarms:
        why = (
            "misses the TAMSD by over 10%" if full.error > 0.1 else "lacks the cells' shared motion"
        )
        report.say(f"The model {why}, so do not rely on its crossover.", alarm=True)
    report.facts(full)

# %%
if radius is not None:
    with report.analysis("The test for Lévy-like runs"):
        tail = cm.compare_tails(model.runs.length, model.runs.owner, **resampling)
        report.say(
            f"The tail of the run lengths is {tail.verdict}: its exponent is "
            f"{tail.exponent:.2f}, where a Lévy walk needs a power law below 3."
        )
    with report.analysis("The split by persistence"):
        groups = cm.split_by_turn(some, radius)
        del groups["no turn"]
        msds = {name: cm.tamsd(cells, max_lag) for name, cells in groups.items() if len(cells)}
        figure, (ax,) = panels(size=(5.2, 3.3))
        diffusion.groups(msds, {name: each.fit(bootstraps=0) for name, each in msds.items()}, ax)
        caption = (
            "Cells whose mean tumble is below 1.5 rad, and the rest. Any set of cells can be split "
            "so: it does not show that there are two kinds."
        )
        report.figure(figure, "groups", stack("group", msds), caption)

# %% [markdown]
# ## How do they change along the way?
#
# Superstatistics gives every step its own persistence q (1 keeps straight on, and −1 turns back)
# and activity a (the size of the random part of the velocity).

# %%
with report.analysis("Superstatistics"):
    filtered = cm.superstatistics(some)
    cell = some[int((some.point_counts - some.missing_frames).argmax())]
    figure, (a, b) = panels(1, 2, size=(4, 3.1))
    superstatistics.histogram(filtered, a)
    own = filtered.steps[filtered.steps.track == cell.ids[0]]
    pictures.colored_path(cell, own.t, own.persistence, b).set_title(f"Track {cell.ids[0]}")
    caption = "The posterior means at every step, and one of the longest tracks."
    report.figure(figure, "superstatistics", filtered.to_frame(), caption)
    report.facts(filtered)
    report.method(
        "Persistence and activity were inferred at each step (Metzner et al. 2015), with "
        f"p_min = {filtered.p_min:g} and a box radius of {filtered.radius}, chosen by evidence.",
        findings.METZNER,
    )

# %% [markdown]
# ## Methods

# %%
report.finish()

# %% [markdown]
# Previous: [How does one cell change over time?](../progenitors/06_superstatistics.ipynb)
#
# Next: [Do my conditions differ?](02_compare.ipynb)
