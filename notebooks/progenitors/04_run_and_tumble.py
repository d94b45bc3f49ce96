# %% [markdown]
# # 4. Building the run-and-tumble model
#
# The paper explains its tracks as straight runs with a turn between each two, where every cell has
# its own habits (§II B and §IV C 1 to 4; Figs. 4 and 12). Nothing is given a parametric form: the
# model redraws the measured runs. Here we build it, and test the claim that the runs have no heavy
# tail (§III A).

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/progenitors/04_run_and_tumble.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/
tracks_file = None  # your own tracks, such as a CSV of track, frame, x, y[, z]
frame_interval = None  # of that file: minutes, or text such as "20 s"
pixel_size = None  # µm per unit of that file, unless it states its unit
reading = {}  # more arguments of cm.read_tracks, such as {"frame_step": 2}
bootstraps = None  # resamples for each interval; None is the profile's
radius = None  # R in µm; None chooses it as the paper does

# %%
import numpy as np

import cellmotility as cm
from cellmotility.reproduce.progenitors import load_study
from cellmotility.reproduce.run import Run

run = Run("progenitors/04_run_and_tumble", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)
resampling = {"bootstraps": run["bootstraps"], "seed": seed}

# %% [markdown]
# ## Coarse-graining
#
# A resting cell's centre still jitters. To ignore that, keep a track's first point, then the first
# point further than $R$ from it, and so on. Each stretch between kept points is a run, with a
# length $r$, a time $\Delta t$, and a turn $\theta$ from the run before (Eq. 10). This cell
# dithers, goes east, and then goes north:

# %%
points = [(0, 0), (1, 0), (0, 1), (8, 0), (9, 1), (8, 9)]
cm.coarse_grain(cm.Tracks.from_array([points], frame_interval=1), radius=7.2).to_frame()

# %% [markdown]
# $R$ is the value whose model has the least squared error in the mean TAMSD. Every $R$ is simulated
# with the same random numbers, so that chance plays little part in the choice.

# %%
scan = run.cached(cm.choose_radius, study.long, study.max_lag, seed=seed)
if radius is None:
    radius = scan.radius

figure, (ax,) = cm.plots.panels(size=(4.2, 2.8))
scan.plot(ax)
caption = "The model's error in the mean TAMSD against the coarse-graining radius."
run.save_figure(figure, "radius_scan", scan.to_frame(), caption, study.name)
scan

# %%
run.compare({"coarse-graining radius R (µm)": scan.radius})

# %%
cell = study.example
cell_runs = cm.coarse_grain(cell, radius)
steps = cm.step_table(cell)[["t", "length"]]

figure, (a, b) = cm.plots.panels(1, 2, size=(3.8, 3.0))
cm.plots.coarse_track(cell, cell_runs, a)
cm.plots.over_time(steps, "length", b).set_ylabel("step length (µm)")
caption = "(a) One track and its runs, from above. (b) The length of each of its steps."
run.save_figure(figure, "fig_04", steps, caption, study.name)

# %% [markdown]
# ## Three laws, and each cell's three means
#
# Each cell has a mean run length $\bar r$, run time $\overline{\Delta t}$ and turn $\bar\theta$.
# Its runs are divided by those and pooled with all the others. A simulated cell takes one real
# cell's means, multiplies draws from the pooled laws by them, picks an azimuth $\phi$ at random,
# and moves by (Eq. 11)
#
# $$r\cos\theta\,\hat{\mathbf r} + r\sin\theta\,(\cos\phi\,\mathbf e_1 + \sin\phi\,\mathbf e_2),$$
#
# where $\hat{\mathbf r}$ is its heading and $\mathbf e_1, \mathbf e_2$ lie across it. In 2D the
# azimuth is just left or right. Cells with fewer than two runs have no $\bar\theta$. Leaving them
# out would make the model too fast, so they stay in, and creep as they were seen to.

# %%
model = cm.run_and_tumble(study.long, radius)

figure, axes = cm.plots.panels(2, 2, size=(3.6, 2.8))
cm.plots.first_runs(cell, cell_runs, axes[0])
for quantity, ax in zip(["length", "turn", "time"], axes[1:], strict=True):
    cm.plots.scaled_law(model, quantity, ax)
caption = (
    f"(a) A run ends at the first point beyond R = {radius:.3g} µm. The picture lies in the plane "
    "of these two runs. (b–d) The scaled distributions, with the cells' means in the insets."
)
run.save_figure(figure, "fig_12", model.to_frame(), caption, study.name)
model

# %% [markdown]
# ## Test: is this a Lévy walk?
#
# Rare, very long runs would also give super-diffusion, if their lengths followed a power law
# $p(r) \propto r^{-\mu}$ with $\mu < 3$. That is a *Lévy walk*, and the paper says that it sees
# none. The runs above cannot settle it, because each ends within one step of $R$. A fair test needs
# three things:
#
# 1. A *flight* goes on for as long as the track stays in a narrow corridor, however long that is.
# 2. A flight that the end of its track cuts short counts as "at least this long".
# 3. Each flight is divided by the typical length of the same cell's earlier flights. Otherwise,
#    cells that merely differ from each other would look like a power law.
#
# We then fit a power law and an exponential to the longest twentieth of the flights. First we check
# that the test can give both answers, on simulated walks that are cut to the lengths of our tracks.

# %%
frames = study.tracks.spans
like = {"count": len(frames), "dims": study.tracks.dims, "seed": seed}
known = {
    "a simulated Lévy walk, μ = 2.2": cm.levy_walk(2.2, frames=frames.max(), **like),
    "a simulated persistent walk": cm.autoregressive_walk(np.full(frames.max(), 0.8), 1, **like),
}
tests = {}
for name, walks in known.items():
    cut = walks.only_points(walks.frames <= frames[walks.track_index])
    tests[name] = cm.is_levy_walk(cut, **resampling)
    print(f"{name}: {tests[name].verdict}")

# %%
test = tests["the cells"] = cm.is_levy_walk(study.tracks, **resampling)
tails = {name: each.tail for name, each in tests.items() if each.tail is not None}

if tails:
    figure, axes = cm.plots.panels(1, len(tails), size=(3.3, 2.8))
    for (name, tail), ax in zip(tails.items(), axes, strict=True):
        tail.plot(ax, label="flight length / the cell's usual length").set_title(name)
    caption = "The longest twentieth of the straight flights, with both fitted tails."
    run.save_figure(figure, "run_tails", cm.stack("tracks", tails), caption, study.name)
test

# %% [markdown]
# ## What it means
#
# Run lengths hardly vary, since $R$ sets them. What tells cells apart is how long a run takes and
# how sharply they turn. The test for a Lévy walk speaks only for the lengths that were seen, since
# no flight can outlast its track. With few long flights it stays undecided, which supports neither
# side.

# %% [markdown]
# Previous: [Is z different, and are there two kinds of cell?](03_confinement.ipynb)
#
# Next: [What does the model predict, and what does it need?](05_predictions.ipynb)
