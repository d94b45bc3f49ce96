# %% [markdown]
# # 2. A model of a cell in a field
#
# *Supplement §2: Eqs. 2, 3 and S1, and Fig. 1 of the main text.*
#
# The cells of [notebook 1](01_data.ipynb) have a preferred speed, stall now and then, and slowly
# forget their direction. How can one equation give all three? And in how many ways could an
# electric field change that motion?

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/02_model.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/

# %%
from dataclasses import replace

import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.models.electrotaxis import (
    MECHANISMS,
    PAPER_FIELD,
    Field,
    Parameters,
    Protocol,
    polarisation,
    prediction,
    simulate,
    stationary_density,
)
from cellmotility.reproduce.run import Run

run = Run("electrotaxis/02_model", profile, seed, data, out)
rng = np.random.default_rng(seed)
SIMULATED = "simulated from the model, as printed"

# %% [markdown]
# ## A cell without a field
#
# A crawling cell has a front and a back. The model describes this by the *polarity* $\mathbf p$, an
# arrow in the plane that points from the back to the front. Its length $r = |\mathbf p|$ has no
# unit. It is near 1 for a cell that is crawling, and near 0 for one that has stalled. The cell's
# velocity $\mathbf v$, which is the rate of change of its position $\mathbf x$, follows the
# polarity:
#
# $$
# \mathbf v = v\,\mathbf p. \tag{2a}
# $$
#
# The parameter $v$ is a speed, in µm/min. The polarity itself moves like a ball that is shaken in a
# bowl:
#
# $$
# d\mathbf p = -D\,\nabla W(\mathbf p)\,dt + \sqrt{2D}\,d\mathbf B. \tag{2b}
# $$
#
# This is a *stochastic differential equation*. It gives the change $d\mathbf p$ in a short time
# $dt$ as the sum of two terms.
#
# - The first term rolls $\mathbf p$ downhill. $W$ is the height of the bowl, which is called the
#   *potential*, and its gradient $\nabla W$ points uphill.
# - The second term shakes it. $\mathbf B$ is a Brownian motion, so each component of $d\mathbf B$
#   is a fresh Gaussian number with mean 0 and variance $dt$.
#
# The rate $D$, in 1/min, sets the pace of both terms. Doubling $D$ makes the polarity do the same
# things twice as fast.
#
# ## The well
#
# The potential should favour $r = 1$, and no direction above another. The paper takes
#
# $$
# W = \beta \left(\tfrac14 r^4 - \tfrac12 r^2\right), \qquad \beta = 4\,\Delta W. \tag{S1}
# $$
#
# This is a ring-shaped well, like the bottom of a wine bottle. Its floor is the circle $r = 1$,
# where $W = -\Delta W$. The hump in the middle has $W = 0$, so the parameter $\Delta W$ is the
# height of the hump, which is called the *barrier*. The gradient is
# $\nabla W = 4\,\Delta W\,(r^2 - 1)\,\mathbf p$.
#
# Look at the floor of the well in the figure. Sliding round it costs nothing, and turns the cell.
# Climbing the hump is harder, and stalls the cell. Notice too that a low barrier comes with a
# gentle outer wall.

# %%
cell = Parameters(v=1, delta_w=2, D=0.5)  # the figures below start from this cell


def potential(r, delta_w):
    return 4 * delta_w * (r**4 / 4 - r**2 / 2)


depths = sorted({0.1, 0.5, cell.delta_w})
across = np.linspace(-2, 2, 101)
heights = pd.DataFrame({depth: potential(across, depth) for depth in depths}, index=across)
brief = Protocol(frames=150, frame_interval=0.02)
wandering = simulate(cell, brief, seed=seed).polarity[0]

figure = cm.plots.well(heights, cell.delta_w, wandering)[0].figure
caption = (
    "The potential of Eq. S1. (a) A cut through its centre, for several barriers. (b) The well "
    f"from above at ΔW = {cell.delta_w:g}, with three minutes of one cell's polarity at "
    f"D = {cell.D:g} per minute."
)
numbers = heights.add_prefix("delta_w=").reset_index(names="px")
run.save_figure(figure, "well", numbers, caption, SIMULATED)

# %% [markdown]
# ## Simulating it, step by step
#
# The *Euler–Maruyama* method reads Eq. 2 as a recipe. Choose a small time step $\delta t$, draw a
# pair $\boldsymbol\xi$ of standard Gaussian numbers at each step, and update
#
# $$
# \mathbf x \leftarrow \mathbf x + v\,\mathbf p\,\delta t, \qquad
# \mathbf p \leftarrow \mathbf p - D\,\nabla W\,\delta t + \sqrt{2D\,\delta t}\;\boldsymbol\xi.
# $$
#
# The noise grows as $\sqrt{\delta t}$, because it is the variances of independent kicks that add
# up. Each cell starts at the origin and almost unpolarised: the two components of $\mathbf p$ are
# Gaussian, with mean 0 and variance 0.1.

# %%
CELLS = 2000


def euler(cell, minutes, dt):
    """Return the last position of each of many cells, with one row (x, y) for each cell."""
    x = np.zeros((CELLS, 2))
    p = np.sqrt(0.1) * rng.standard_normal((CELLS, 2))
    for _ in range(round(minutes / dt)):
        r_squared = p[:, :1] ** 2 + p[:, 1:] ** 2
        gradient = 4 * cell.delta_w * (r_squared - 1) * p
        kick = np.sqrt(2 * cell.D * dt) * rng.standard_normal((CELLS, 2))
        x = x + cell.v * p * dt
        p = p - cell.D * gradient * dt + kick
    return x


# %% [markdown]
# The library's `simulate` solves the same equation by a scheme that stays accurate with far longer
# steps. The two use different random numbers, so we compare an average: the distance that a cell
# has gone after five minutes. They must agree to within a few *standard errors*, the standard
# deviation over cells divided by the root of their number.

# %%
by_hand = euler(cell, minutes=5, dt=0.01)
one_frame = Protocol(frames=1, frame_interval=5)
by_library = simulate(cell, one_frame, CELLS, seed=seed).tracks.net_displacements

distances = pd.DataFrame({"by hand": np.hypot(*by_hand.T), "library": np.hypot(*by_library.T)})
gap = distances["by hand"].mean() - distances["library"].mean()
assert abs(gap) < 5 * np.hypot(*distances.sem())
distances.agg(["mean", "sem"]).set_axis(["mean distance (µm)", "standard error"]).round(2)

# %% [markdown]
# ## Try it: the barrier and the rate
#
# Raise $D$, and the tracks curl up, because the cells turn sooner. Lower $\Delta W$, and the
# polarity strays far from the ring $r = 1$. The cells then move faster, and less steadily.

# %%
angle = np.linspace(0, 2 * np.pi, 60)


def draw_cells(left, right, delta_w, D):
    cells = simulate(Parameters(1, delta_w, D), Protocol(frames=60), 15, seed=seed)
    x, y = cells.tracks.positions.reshape(15, -1, 2).T
    left.plot(x, y, color="C1", linewidth=0.8)
    left.set(xlim=(-350, 350), ylim=(-350, 350), xlabel="x (µm)", ylabel="y (µm)", aspect=1)
    right.plot(*cells.polarity.reshape(-1, 2).T, ".", color="C1", markersize=2)
    right.plot(np.cos(angle), np.sin(angle), color="black", linewidth=0.8)
    right.set(xlim=(-4, 4), ylim=(-4, 4), xlabel="polarity along x", aspect=1)
    right.set(ylabel="polarity along y")


choices = {
    "ΔW": [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5],
    "D (1/min)": [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5],
}
caption = (
    "(a) Five hours of 15 cells with v = 1 µm/min. (b) Their polarity in every frame, and the "
    "floor of the well."
)
run.slider(draw_cells, choices, caption, SIMULATED, start=[1, 0.02], columns=2)

# %% [markdown]
# ## How often is a cell polarised?
#
# After a long time the polarity forgets its start, and has the *stationary* density, which is
# proportional to $e^{-W}$. A ring of radius $r$ has a length proportional to $r$, so the length of
# the polarity has the density
#
# $$
# \rho(r) \propto r\,e^{-W(r)}.
# $$
#
# The paper calls a cell *polarised* while $r^2 > 1/3$. In the figure, the simulated bars follow the
# exact curves, which is a second check of the simulator. Most of each curve lies beyond the
# threshold, even for the lowest barrier.

# %%
r = np.linspace(0, 3, 151)
densities = {depth: stationary_density(r, depth) for depth in depths}
settling = Protocol(frames=4, frame_interval=2.5 / cell.D)  # ten times the time scale 1/D

lengths = {}
for depth in depths:
    cells = simulate(replace(cell, delta_w=depth), settling, 20_000, seed=seed)
    lengths[depth] = np.hypot(*cells.polarity[:, -1].T)

figure = cm.plots.polarity_lengths(pd.DataFrame(densities, index=r), lengths).figure
numbers = pd.DataFrame({"r": r} | {f"delta_w={depth}": rho for depth, rho in densities.items()})
caption = f"The exact stationary density (lines), and cells simulated at D = {cell.D:g} (bars)."
run.save_figure(figure, "stationary_law", numbers, caption, SIMULATED)

# %% [markdown]
# `polarisation` integrates $\rho$ to give the probability of being polarised. It also gives the
# mean time, in minutes, that the polarity takes to reach the threshold: from $r = 0$, which is the
# time to *polarise*, and from $r = 1$, which is the time to *depolarise*.

# %%
wells = pd.DataFrame({"v": cell.v, "delta_w": [0.02, 0.1, 0.5, 2, 5, 10, 20], "D": cell.D})
wells.join(polarisation(wells)).drop(columns=["v", "D"]).round(3)

# %% [markdown]
# You might expect a higher barrier to keep a cell polarised for longer. In the upper rows, it makes
# the time to depolarise *shorter*. The reason is that $\Delta W$ scales the outer wall as well as
# the hump. In a shallow well the polarity often wanders far outside the ring, and is slow to come
# back. A deeper well keeps it near the ring, and so near the threshold. The threshold lies only
# $\tfrac49 \Delta W$ above the floor, and the noise climbs a height of about 1 with ease. So the
# barrier starts to hold the cell only in the last rows, where $\tfrac49 \Delta W$ is well above 1.
#
# ## A cell in a field
#
# Let the vector $\mathbf u$ be the electric field in units of 200 mV/mm, so that its length $u$ is
# 1 in the experiment. Let $\hat{\mathbf p} = \mathbf p / r$ be the direction of the polarity. The
# paper adds four possible effects, whose sizes $\gamma_1, \dots, \gamma_4$ have no unit and are
# never negative. The velocity becomes the sum of the cell's own crawling and a drift that the field
# causes:
#
# $$
# \mathbf v = \mathbf v_\text{cell} + \mathbf v_\text{EF}, \tag{3a}
# $$
#
# $$
# \mathbf v_\text{EF} = \gamma_1 v\,\mathbf u, \tag{3b}
# $$
#
# $$
# \mathbf v_\text{cell} = \left(1 + \gamma_2 u + \gamma_3\,\mathbf u \cdot \hat{\mathbf p}\right)
# v\,\mathbf p. \tag{3c}
# $$
#
# The field may also tilt the well, so that the polarity rolls towards the field's direction:
#
# $$
# d\mathbf p = -D \left(\nabla W - \gamma_4 \mathbf u\right) dt + \sqrt{2D}\,d\mathbf B. \tag{3d}
# $$
#
# | size | name of the effect | what the field does |
# |---|---|---|
# | $\gamma_1$ | velocity bias | It drags the cell, whatever its polarity. |
# | $\gamma_2$ | speed increase | It makes the cell faster in every direction. |
# | $\gamma_3$ | speed alignment | It speeds the cell along the field, and slows it against it. |
# | $\gamma_4$ | polarity bias | It turns the cell. |
#
# With no field, or with every $\gamma$ at zero, Eq. 3 is Eq. 2.
#
# **A note on the word "polarity".** Nobody measures $\mathbf p$, since a track shows only the
# velocity. One could just as well call $\mathbf v / v$ the polarity. It would then have a part
# $\gamma_1 \mathbf u$ that answers the field at once, and a part that follows $\mathbf p$ and
# answers slowly. The tracks would be exactly the same. So when the data favour "polarity bias" over
# "velocity bias", they show that the response builds up gradually. They do not show which part of
# the cell responds. Like the paper, we keep the word for $\mathbf p$.
#
# ## Try it: the four effects
#
# Raise one $\gamma$ at a time, and watch the black dot. Which effect leaves it in place, however
# large it is?

# %%
steady_field = Protocol(Field.of({0: (1, 0)}), frames=24)


def draw_in_field(ax, *gammas):
    tracks = simulate(Parameters(1, 2, 0.03, *gammas), steady_field, 400, seed=seed).tracks
    x, y = tracks.positions.reshape(400, -1, 2).T
    ax.plot(x[:, :25], y[:, :25], color="C1", linewidth=0.8)
    ax.plot(x[-1].mean(), y[-1].mean(), "o", color="black")
    ax.set(xlim=(-150, 300), ylim=(-150, 150), xlabel="x (µm)", ylabel="y (µm)", aspect=1)


sizes = np.linspace(0, 1, 11)
choices = {"γ₁": sizes, "γ₂": sizes, "γ₃": sizes, "γ₄": 2 * sizes}
caption = (
    "Two hours of 25 cells in a field that points to the right, at v = 1 µm/min, ΔW = 2 and "
    "D = 0.03 per minute. The black dot is the mean end point of 400 cells."
)
run.slider(draw_in_field, choices, caption, SIMULATED, start=[0, 0, 0, 1])

# %% [markdown]
# ## Figure 1: the distribution of the velocity
#
# Without a field, the velocities form a ring of radius $v$. Each effect leaves its own mark on that
# ring: $\gamma_1$ shifts it, $\gamma_2$ enlarges it, $\gamma_3$ spreads it out along the field and
# crowds it together on the other side, and $\gamma_4$ leaves it in place but makes one side more
# likely.

# %%
gamma = 0.4  # the size of each effect
no_field = Parameters(cell.v, cell.delta_w, cell.D)
together = replace(no_field, gamma1=gamma, gamma2=gamma, gamma3=gamma, gamma4=gamma)
alone = {}
for digit, name in MECHANISMS.items():
    alone[f"γ{digit}, {name}"] = replace(no_field, **{f"gamma{digit}": gamma})
models = {"no field": no_field, "all four effects": together} | alone
velocities = {
    name: run.cached(prediction.velocity_law, model, seed) for name, model in models.items()
}

figure = cm.plots.velocities(velocities, without_field=["no field"])[0].figure
numbers = cm.stack("model", velocities).query("density > 0")
caption = (
    "The long-run distribution of the velocity (a) without a field, (b) with all four effects, "
    f"and (c–f) with each effect alone, at v = {cell.v:g} µm/min, ΔW = {cell.delta_w:g}, "
    f"D = {cell.D:g} per minute and γ = {gamma:g}. The cross marks a velocity of zero."
)
run.save_figure(figure, "fig_1", numbers, caption, SIMULATED)

# %% [markdown]
# ## What tells the effects apart
#
# Three of the four effects move cells along the field. But $\gamma_1$ and $\gamma_3$ act at once,
# while $\gamma_4$ must first turn the cell. Look at the times when the field switches. The curves
# of $\gamma_1$ and $\gamma_3$ have sharp corners there, and that of $\gamma_4$ bends gradually.
# This is why the experiment switches the field.

# %%
slow_D = 0.06 * cell.D  # slow enough for the delay to show
slow = {name: replace(model, D=slow_D) for name, model in alone.items()}
runs = {
    name: simulate(model, Protocol(PAPER_FIELD), 5000, seed=seed) for name, model in slow.items()
}
paths = {name: prediction.mean_path(each.tracks) for name, each in runs.items()}

figure, (ax,) = cm.plots.panels(size=(5.5, 3.2))
cm.plots.mean_paths(paths, ax, PAPER_FIELD.switches)
numbers = cm.stack("model", paths)
caption = (
    "The mean displacement along x under each effect, with its 95% band. The field comes on at "
    f"the first dotted line and reverses at the second. Here v = {cell.v:g} µm/min, "
    f"ΔW = {cell.delta_w:g}, D = {slow_D:g} per minute and γ = {gamma:g}."
)
run.save_figure(figure, "responses", numbers, caption, SIMULATED)

# %% [markdown]
# ## What the paper found, and what we found
#
# This part of the paper builds the model, and fits nothing yet. So we check that the model behaves
# as the paper intends. Since each effect leaves its own mark, tracks should be able to choose among
# them. For that we need a likelihood, which the [next notebook](03_synthetic_likelihood.ipynb)
# builds.

# %%
commonest = {depth: r[rho.argmax()] for depth, rho in densities.items()}
speeds = [f"{length:.2f} v at ΔW = {depth:g}" for depth, length in commonest.items()]
drifts = {name: path["mean"][path.t == 180].item() for name, path in paths.items()}
run.findings(
    {
        "What does v measure?": (
            "The most common speed of a polarised cell.",
            f"That holds for a deep well. The most common speed is {', '.join(speeds)}.",
        ),
        "Does a cell polarise and depolarise by itself?": (
            "Yes, at rates that depend only on ΔW and D.",
            f"The cell of Figure 1 is polarised for "
            f"{polarisation(cell).probability_polarised.item():.0%} of the time.",
        ),
        "How could a field act?": (
            "In four ways, with the sizes γ1 to γ4.",
            "In two hours they move the mean cell by "
            + "; ".join(f"{drift:.0f} µm ({name})" for name, drift in drifts.items())
            + ".",
        ),
    }
)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# How small must the time step be? Run `euler` with `dt` set to 0.2, 0.1, 0.05 and 0.02 minutes, and
# compare the mean distance with the library's. Near the floor of the well, the radius relaxes at
# the rate $8 D\,\Delta W$. What do you expect when $\delta t$ approaches the inverse of that rate?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
print(f"The radius relaxes in {1 / (8 * cell.D * cell.delta_w):.3f} min.")
print(f"The library's mean distance is {distances['library'].mean():.2f} µm.")
for dt in (0.2, 0.1, 0.05, 0.02):
    with np.errstate(over="ignore", invalid="ignore"):  # a step that is too long overflows
        distance = np.hypot(*euler(cell, minutes=5, dt=dt).T)
    stable = distance < 100
    mean = distance[stable].mean()
    print(f"At dt = {dt}, {np.sum(~stable)} cells explode, and the others go {mean:.2f} µm.")

# %% [markdown]
# A long step overshoots the floor of the well and lands higher on the other wall. The next step
# overshoots further, and the polarity explodes. Well before that, the noise is exaggerated and the
# cells go too short a way. The library avoids both faults by solving the downhill part of each step
# exactly.

# %% [markdown]
# ### Exercise 2
#
# Compute the probability of being polarised yourself, by summing $r\,e^{-W(r)}$ on a fine grid.
# Check it against `polarisation`. Why is it so high at $\Delta W = 0.02$, where there is hardly a
# hump at all?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
grid = np.linspace(0, 8, 80_001)
weight = grid * np.exp(-potential(grid, delta_w=0.02))
probability = weight[grid**2 > 1 / 3].sum() / weight.sum()
exact = polarisation(replace(cell, delta_w=0.02)).probability_polarised.item()
assert abs(probability - exact) < 1e-3
print(f"The probability is {probability:.3f}.")
print(f"The mean length of the polarity is {np.average(grid, weights=weight):.2f}.")

# %% [markdown]
# The gentle outer wall lets the polarity spread over a wide disc. The region $r^2 < 1/3$ is only a
# small part of that disc, so the cell is seldom in it.

# %% [markdown]
# ### Exercise 3
#
# Polarity bias tilts the well, so the stationary density in a field along $x$ is proportional to
# $\exp(-W + \gamma_4 p_x)$, where $p_x$ is the $x$ component of $\mathbf p$. Use this to predict
# the mean velocity along $x$ at $\gamma_4 = 0.4$. Compare it with simulated cells.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
px, py = np.meshgrid(np.linspace(-3, 3, 201), np.linspace(-3, 3, 201))
weight = np.exp(-potential(np.hypot(px, py), cell.delta_w) + 0.4 * px)
print(f"predicted: {cell.v * np.average(px, weights=weight):.3f} µm/min")

tracks = simulate(replace(no_field, gamma4=0.4), steady_field, 1000, seed=seed).tracks
velocity = pd.Series(tracks.net_displacements[:, 0] / 120)
print(f"simulated: {velocity.mean():.3f} ± {velocity.sem():.3f} µm/min")

# %% [markdown]
# The two agree. Notice that $D$ does not enter the prediction. It sets how soon the cells line up
# with the field, and not how well.

# %% [markdown]
# ## Read on
#
# Previous: [Do these cells walk at random?](01_data.ipynb)
#
# Next: [A likelihood made by simulation](03_synthetic_likelihood.ipynb)
