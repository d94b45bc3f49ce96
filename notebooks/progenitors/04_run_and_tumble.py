# %% [markdown]
# # 4. Building the run-and-tumble model
#
# The paper explains its tracks with a *run-and-tumble* model: a cell runs in a straight line,
# turns, and runs again. No formula is assumed for the runs, because the model draws them from the
# measured ones. This notebook builds the model (§II B and §IV C 1 to 4) and draws Figs. 4 and 12.
# It then tests the paper's claim that the cells do not make a Lévy walk (§III A).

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
from cellmotility.reproduce.progenitors import answer, load_study
from cellmotility.reproduce.run import Run

run = Run("progenitors/04_run_and_tumble", profile, seed, data, out, bootstraps=bootstraps)
study = load_study(run, tracks_file, frame_interval, pixel_size, **reading)
resampling = {"bootstraps": run["bootstraps"], "seed": seed}
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Two kinds of heterogeneity
#
# The paper's §III A separates two ways in which motion can be uneven.
#
# - **Temporal heterogeneity** lies within one track. The same cell rests for a while and then
#   travels. While it rests, its centre moves only because its outline changes.
# - **Cellular heterogeneity** lies between tracks, and does not change with time. One cell is
#   always faster or straighter than another, perhaps because of its own state or of the tissue
#   round it.
#
# We have met both. In Fig. 8 the first raised the per-track $G$, and the second kept the pooled $G$
# high. The model treats them differently. Coarse-graining absorbs the first, because a rest becomes
# part of one slow run. The second is built in, because every simulated cell gets the habits of one
# measured cell.
#
# ## From tracks to runs
#
# We coarse-grain as in notebook 3: keep a track's first point, then the next point further than a
# radius $R$ from it, and so on. The line between two kept points is a run. It has a length $r$ and
# takes a time $\Delta t$, and $\theta$ is the turn from the run before it (Eq. 10). Following the
# paper, this notebook uses $r$ for runs and $\mathbf x$ for positions.
#
# Move the slider to see what $R$ does to one cell. At $R = 0$ every step is a run, jitter included.
# At a large $R$ the runs cut across the track's real bends.

# %%
cell = study.example
extent = np.ptp(cell.positions, axis=0).max()
radii = np.linspace(0, extent / 3, 41)


def draw_runs(ax, R):
    runs = cm.coarse_grain(cell, R)
    ax.plot(*cell.positions[:, :2].T, ".-", linewidth=0.8, markersize=3)
    ax.plot(*runs.corners.positions[:, :2].T, "o-", color="C3", markersize=4)
    ax.set(xlabel="x (µm)", ylabel="y (µm)", title=f"R = {R:.3g} µm: {len(runs.length)} runs")
    ax.set_aspect("equal", adjustable="datalim")


caption = "One track seen from above (blue), and its runs at the radius of the slider (red)."
run.slider(draw_runs, {"R (µm)": radii}, caption, study.name, start=[extent / 12])

# %% [markdown]
# ## From runs to a model
#
# One cell makes too few runs to give distributions of its own. So the paper assumes that all cells
# share the *shapes* of the distributions, and differ only in their *means*.
#
# 1. For each cell, find the mean run length $\bar r$, run time $\overline{\Delta t}$ and turn
#    $\bar\theta$. We call these its *habits*.
# 2. Divide each of the cell's runs by its habits, which gives $r / \bar r$,
#    $\Delta t / \overline{\Delta t}$ and $\theta / \bar\theta$.
# 3. Put the scaled values of all the cells into three *pools*, one for each quantity.
#
# Here are those steps for 30 simulated cells, with one frame a minute.

# %%
toy = cm.autoregressive_walk(np.full(100, 0.7), activity=1, count=30, seed=seed)
runs = cm.coarse_grain(toy, radius=5).to_frame().set_index("track")  # length, time and turn

habits = runs.groupby("track").mean()
scaled = runs / habits.loc[runs.index]
pools = [scaled[quantity].dropna().to_numpy() for quantity in runs]  # a first run has no turn

toy_model = cm.run_and_tumble(toy, radius=5)
np.testing.assert_allclose(toy_model.means, habits)
for pool, library_pool in zip(pools, toy_model.laws, strict=True):
    np.testing.assert_allclose(library_pool, np.sort(pool))
habits.head(3).round(2)

# %% [markdown]
# A simulated cell takes the habits of one measured cell. For each run it draws one value from each
# pool, independently, and multiplies them by its habits to get $r$, $\Delta t$ and $\theta$.
#
# In three dimensions, the turn $\theta$ leaves a whole cone of directions to choose from. Let the
# unit vector $\hat{\mathbf r}$ be the cell's *heading*, which is the direction of its last run. Let
# $\mathbf e_1$ and $\mathbf e_2$ be unit vectors at right angles to the heading and to each other.
# The cell picks an angle $\phi$ round the cone, uniformly between 0 and $2\pi$, and its position
# $\mathbf x$ moves to
#
# $$\mathbf x_{\text{new}} = \mathbf x + r \left[\cos\theta\,\hat{\mathbf r}
# + \sin\theta\,(\cos\phi\,\mathbf e_1 + \sin\phi\,\mathbf e_2)\right]. \tag{11}$$
#
# The vector in square brackets is its new heading. To find $\mathbf e_1$, take any vector and
# subtract its part along the heading, which is the *Gram–Schmidt* step. The cross product of the
# heading and $\mathbf e_1$ is $\mathbf e_2$. In two dimensions, $\phi$ only chooses between left
# and right.
#
# The cell moves at a steady speed along each run. So we get its position in each frame by
# interpolating between the ends of the runs.

# %%
frames = np.arange(301)


def unit(vector):
    return vector / np.linalg.norm(vector)


def simulate_cell(own_habits):
    heading = unit(rng.normal(size=3))
    corners = [np.zeros(3)]
    times = [0]
    while times[-1] < frames[-1]:
        r, dt, theta = own_habits * [rng.choice(pool) for pool in pools]
        phi = rng.uniform(0, 2 * np.pi)
        any_vector = rng.normal(size=3)
        e1 = unit(any_vector - (any_vector @ heading) * heading)
        e2 = np.cross(heading, e1)
        heading = np.cos(theta) * heading + np.sin(theta) * (np.cos(phi) * e1 + np.sin(phi) * e2)
        corners.append(corners[-1] + r * heading)  # Eq. 11
        times.append(times[-1] + dt)
    return np.column_stack([np.interp(frames, times, axis) for axis in np.transpose(corners)])


plain = cm.Tracks.from_array([simulate_cell(own) for own in habits.to_numpy()], frame_interval=1)

# %% [markdown]
# The library's simulator draws other random numbers, so its tracks differ from ours. Their TAMSDs
# must still agree, to within the standard error of the difference.

# %%
ours = cm.tamsd(plain, max_lag=20)
library = cm.tamsd(toy_model.simulate(frames[-1], seed), max_lag=20)

differences = ours.per_track - library.per_track
standard_errors = differences.std(axis=0, ddof=1) / np.sqrt(len(differences))
assert np.all(np.abs(differences.mean(axis=0)) < 5 * standard_errors)
for lag in 1, 5, 20:
    print(
        f"TAMSD at {lag:2} min: ours is {ours.mean[lag - 1]:.3g} µm², and the library's is "
        f"{library.mean[lag - 1]:.3g} µm² (standard error {standard_errors[lag - 1]:.2g})."
    )

# %% [markdown]
# Real tracks raise one more case, which the paper does not mention. A cell that hardly moves makes
# fewer than two runs, so it has no mean turn. Leaving such cells out would make the model too fast.
# The library gives each of them slow habits: a run as long as its whole displacement, which takes
# as long as its whole track, and a mean turn of $\pi/2$.
#
# ## Choosing R
#
# The radius is the model's only free parameter. The paper builds a model at each of several radii,
# simulates it, and keeps the $R$ whose mean TAMSD is closest to the measured one. To get the error,
# we square the difference between the two at each lag, add up the squares, and take the root. We
# show it as a share of the error that a prediction of zero would have. Every $R$ is simulated with
# the same random numbers, so that chance plays little part in the choice.
#
# Look for a minimum that lies inside the range. If it lies at one end, the tracks do not determine
# $R$.

# %%
scan = run.cached(cm.choose_radius, study.long, study.max_lag, seed=seed)
if radius is None:
    radius = scan.radius

figure, (ax,) = cm.plots.panels(size=(4.2, 2.8))
scan.plot(ax)
caption = "The model's error in the mean TAMSD against the coarse-graining radius R."
run.save_figure(figure, "radius_scan", scan.to_frame(), caption, study.name)

# %% [markdown]
# ### Figure 4: temporal heterogeneity in one cell
#
# In panel (b), look for stretches of short steps between bursts of long ones. That is temporal
# heterogeneity. In panel (a) the slow stretches are the knots in the track, and the runs pass over
# them without following their jitter.

# %%
cell_runs = cm.coarse_grain(cell, radius)
steps = cm.step_table(cell)[["t", "length"]]

figure, (a, b) = cm.plots.panels(1, 2, size=(3.8, 3.0))
cm.plots.coarse_track(cell, cell_runs, a)
cm.plots.over_time(steps, "length", b).set_ylabel("step length (µm)")
caption = (
    "(a) One track seen from above, and the runs into which coarse-graining cuts it. In 3D, a run "
    "that goes partly along z can look shorter than R. (b) The length of each of its steps."
)
run.save_figure(figure, "fig_04", steps, caption, study.name)

# %% [markdown]
# ### Figure 12: the model's three distributions
#
# Panel (a) shows coarse-graining at work. Panels (b) to (d) are the three pools, and their insets
# are the cells' habits, which is where cellular heterogeneity shows. Run lengths hardly vary,
# because every run ends just beyond $R$. What tells cells apart is how sharply they turn and how
# long a run takes.

# %%
model = cm.run_and_tumble(study.long, radius)

figure, axes = cm.plots.panels(2, 2, size=(3.6, 2.8))
cm.plots.first_runs(cell, cell_runs, axes[0])
for quantity, ax in zip(["length", "turn", "time"], axes[1:], strict=True):
    cm.plots.scaled_law(model, quantity, ax)
caption = (
    f"(a) A run ends at the first point further than R = {radius:.3g} µm from its start. The "
    "picture lies in the plane of these two runs. (b–d) The pools of scaled run lengths, turns "
    "and run times. Each inset shows the cells' own means. Any in black were not measured: they "
    "are the habits that we give to cells with fewer than two runs."
)
run.save_figure(figure, "fig_12", model.to_frame(), caption, study.name)
model

# %% [markdown]
# ## Is this a Lévy walk?
#
# Notebook 1 gave two routes to super-diffusion. The model takes the first, which is that a cell
# remembers its direction. The second is a *Lévy walk*, in which the lengths $\ell$ of straight
# flights have a probability density that falls as a power law, $\ell^{-\mu}$. If the exponent $\mu$
# is below 3, the flights have no finite mean square.
#
# The paper says that it sees no such tail. The runs of Fig. 12 cannot settle that, because each one
# ends within a step of $R$. A fair test needs three things.
#
# 1. A *flight* must go on for as long as the track stays within a narrow straight corridor, however
#    long that is.
# 2. A flight that is cut short by the end of its track must count as "at least this long".
# 3. Each flight must be divided by the typical length of the same cell's earlier flights. Otherwise
#    cells that merely differ from each other look like a power law, as Exercise 3 shows.
#
# `cm.is_levy_walk` does these, and then fits a power law and an exponential to the longest 5% of
# the flights. First we check that it can give both answers, on simulated walks that are cut to the
# lengths of our tracks.

# %%
spans = study.tracks.spans
like = {"count": len(spans), "dims": study.tracks.dims, "seed": seed}
known = {
    "a simulated Lévy walk, μ = 2.2": cm.levy_walk(2.2, frames=spans.max(), **like),
    "a simulated persistent walk": cm.autoregressive_walk(np.full(spans.max(), 0.8), 1, **like),
}
tests = {}
for name, walks in known.items():
    cut = walks.only_points(walks.frames <= spans[walks.track_index])
    tests[name] = cm.is_levy_walk(cut, **resampling)
    print(f"The verdict on {name}: {tests[name].verdict}")

# %% [markdown]
# Now we test the cells. On these log axes a power law is a straight line, and an exponential bends
# downwards. Look at the slope as well as the shape: only a tail with $\mu < 3$ makes a Lévy walk.

# %%
levy = cm.is_levy_walk(study.tracks, **resampling)
tests["the cells"] = levy
tails = {name: test.tail for name, test in tests.items() if test.tail is not None}

if tails:
    figure, axes = cm.plots.panels(1, len(tails), size=(3.3, 2.8))
    for (name, tail), ax in zip(tails.items(), axes, strict=True):
        tail.plot(ax, label="flight length / the cell's usual length").set_title(name)
    caption = (
        "The longest 5% of the straight flights: the share of them that lies beyond each length, "
        "with the fitted power law and exponential."
    )
    run.save_figure(figure, "run_tails", cm.stack("tracks", tails), caption, study.name)
levy

# %% [markdown]
# The verdict holds only for the lengths that were seen, since no flight can outlast its track. With
# few long flights it stays undecided, which supports neither side.

# %% [markdown]
# ## What the paper found, and what we found
#
# The paper's column is about its progenitor cells, and ours is about the tracks of this run. With
# other cells, compare the conclusions, and do not expect the numbers to agree.

# %%
measured = model.runs.to_frame().set_index("track")
measured_habits = measured.groupby("track").mean().dropna()  # of the cells that make a turn
low = measured_habits.quantile(0.1)
high = measured_habits.quantile(0.9)

findings = {
    "Which radius fits the TAMSD best?": (
        f"{run.published('coarse-graining radius R (µm)'):g} µm, about the diameter of a cell.",
        f"{scan.describe()['best R']}.",
    ),
    "Do the cells' habits differ?": (
        "Yes, markedly, in the mean run time and the mean turn.",
        f"Of the cells that make a turn, the middle 80% have mean run times of {low.time:.3g} to "
        f"{high.time:.3g} min, and mean turns of {low.turn:.2f} to {high.turn:.2f} rad.",
    ),
    "Is the motion a Lévy walk?": ("No: the run lengths show no heavy tail.", answer(levy)),
}
run.findings(findings)

# %% [markdown]
# These rows go into `reproduction.csv`, the project's record of every published number.

# %%
run.compare({"coarse-graining radius R (µm)": scan.radius})

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# Suppose that every run has the length $r$, and that the mean of $\cos\theta$ is $c$. Use Eq. 11 to
# show that two headings $k$ runs apart have the mean dot product $c^k$. Then show that after many
# runs the mean square displacement grows by $r^2 (1 + c) / (1 - c)$ with each run. Check this by
# simulating cells in 2D that turn left or right by exactly 1 radian.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# The terms of Eq. 11 in $\phi$ average to zero, so each turn multiplies the mean heading by $c$. In
# the square of a sum of runs, each run then adds $r^2$ for itself, and $2 r^2 (c + c^2 + \dots)$
# for its products with earlier runs. The total is $r^2 (1 + c) / (1 - c)$. A finite track gives
# slightly less, since its first runs have few before them.

# %%
turns = rng.choice([-1.0, 1.0], size=(4000, 200))  # one row per cell, with r = 1
directions = turns.cumsum(axis=1)
squares = np.cos(directions).sum(axis=1) ** 2 + np.sin(directions).sum(axis=1) ** 2

c = np.cos(1.0)
print(f"Simulated: {squares.mean() / 200:.2f} per run. Predicted: {(1 + c) / (1 - c):.2f}.")

# %% [markdown]
# ### Exercise 2
#
# The model draws a run's time and its turn independently. Is that true of the cells? Divide each of
# their runs by the cell's habits, as above, and find the rank correlation between the time of a run
# and the turn before it. What would a positive value mean?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# A positive value means that a cell turns more sharply when it is slower than usual, as it would if
# it lost its direction during a rest. The model leaves out any such link.

# %%
measured_scaled = measured / measured.groupby("track").transform("mean")
correlation = measured_scaled.time.corr(measured_scaled.turn, method="spearman")
print(f"The rank correlation is {correlation:.2f}, over {measured.turn.count():,} turns.")

# %% [markdown]
# ### Exercise 3
#
# Give each of 500 cells 40 flights with exponentially distributed lengths, so that no cell has a
# heavy tail. Let the cells' mean lengths differ, by drawing their logarithms from a Gaussian with a
# standard deviation of 1.5. Fit $\mu$ to the longest 5% of all the flights with `cm.compare_tails`.
# Then divide each flight by its cell's mean, and fit again.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %% [markdown]
# Pooled, the long flights of the few far-ranging cells imitate a power law with $\mu$ below 3. Once
# each cell is measured against itself, the tail is steep again.

# %%
cell_means = rng.lognormal(0, 1.5, size=(500, 1))
flights = cell_means * rng.exponential(size=(500, 40))
owners = np.repeat(np.arange(500), 40)

cases = {"Pooled": flights, "Scaled": flights / flights.mean(axis=1, keepdims=True)}
for name, lengths in cases.items():
    tail = cm.compare_tails(lengths.ravel(), owners, share=0.05, **resampling)
    print(f"{name}: μ = {tail.exponent:.2f}")

# %% [markdown]
# ## Read on
#
# Previous: [Is z different, and are there two kinds of cell?](03_confinement.ipynb)
#
# Next: [What does the model predict, and what does it need?](05_predictions.ipynb)
