# %% [markdown]
# # 1. Do these cells walk at random?
#
# *Prescott, Zhu, Zhao and Baker (2021), supplement §1.*
#
# Many cells crawl along an electric field, which is called *electrotaxis*. It helps to guide the
# cells that close a wound. The paper asks how the field does this, and answers by fitting a model
# to the tracks of single cells.
#
# Human corneal epithelial cells were filmed for five hours, with one frame every five minutes. In
# the *control* experiment there was no field. In the *field* experiment, a field of 200 mV/mm came
# on along $+x$ after one hour, and reversed two hours later. Each experiment was done twice, and
# the two repeats are called *replicates*.
#
# Before we write down a model, we look at the control cells' steps. How long are they, and how long
# does a cell remember its direction?

# %% [markdown]
# Run All replaces any stored outputs, which come from the `paper` profile, with quick ones. To get
# them back, set `profile = "paper"` and run again. In a clone, this command restores them at once,
# and undoes your edits too: `git restore "notebooks/electrotaxis/01_data.*"`.

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/

# %%
import numpy as np
import pandas as pd

import cellmotility as cm
from cellmotility.reproduce.electrotaxis import DATA_NAME, save_steps
from cellmotility.reproduce.run import Run

run = Run("electrotaxis/01_data", profile, seed, data, out)
rng = np.random.default_rng(seed)
control = {f"replicate {k}": run.dataset(f"corneal/Ctrl-{k}") for k in (1, 2)}
field = {f"replicate {k}": run.dataset(f"corneal/200mV-{k}") for k in (1, 2)}
control["replicate 1"]

# %% [markdown]
# ## The tracks
#
# A *track* is the list of one cell's positions $\mathbf x_0, \mathbf x_1, \dots, \mathbf x_m$, with
# one position for each frame. The figure shows every track, moved so that it starts at the origin.
# The control cells go in all directions. The cells in the field go to the right, and most of them
# turn back when the field reverses.

# %%
sets = {f"control, {name}": tracks for name, tracks in control.items()}
sets |= {f"field, {name}": tracks for name, tracks in field.items()}
figure, axes = cm.plots.panels(1, len(sets), (2.6, 2.8))
for ax, (title, tracks) in zip(axes, sets.items(), strict=True):
    tracks.plot(ax).set_title(title)
cm.plots.same_limits(axes)
counts = pd.DataFrame({"data": list(sets), "cells": [len(tracks) for tracks in sets.values()]})
caption = f"All {len(sets)} sets of tracks, from a common origin. A dot marks the end of a track."
run.save_figure(figure, "tracks", counts, caption, DATA_NAME)

# %% [markdown]
# ## Steps, and the memory of direction
#
# Step number $j$ is the vector $\mathbf x_j - \mathbf x_{j-1}$, for $j = 1, \dots, m$. It has a
# length, and it makes an angle with the $x$ axis. Angles are awkward to average, because 359° lies
# next to 1°. So we work with the sine of the angle, which we call $s_j$. Its mean over the track is
# $\bar s$.
#
# The *autocorrelation* at a *lag* of $k$ frames compares each step with the one $k$ frames later:
#
# $$
# C(k) = \frac{\sum_{j=1}^{m-k} (s_j - \bar s)(s_{j+k} - \bar s)}{\sum_{j=1}^{m} (s_j - \bar s)^2}.
# $$
#
# $C(0)$ is always 1. $C(k)$ is positive if a cell that heads to one side of its mean course tends
# to be heading to the same side $k$ frames later. Here is the calculation for the first control
# cell, with a check that the library gives the same numbers.

# %%
LAGS = np.arange(13)  # in frames, so up to one hour


def autocorrelation(positions):
    """Return C(k) at each lag, for an array with one row (x, y) for each frame."""
    steps = np.diff(positions, axis=0)
    sines = np.sin(np.arctan2(steps[:, 1], steps[:, 0]))
    centred = sines - sines.mean()
    m = len(centred)
    sums = np.array([centred[: m - k] @ centred[k:] for k in LAGS])
    return sums / sums[0]


first_cell = control["replicate 1"][0]
by_hand = autocorrelation(first_cell.positions)
by_library = cm.direction_autocorrelation(first_cell, max_lag="60 min").autocorrelation
assert np.allclose(by_hand, by_library)
by_hand.round(2)

# %% [markdown]
# Three made-up cells show how to read $C$. Each takes 600 steps of length 1.
#
# - The first turns slowly and steadily. Nearby steps point the same way, so $C$ starts near 1 and
#   falls slowly.
# - The second zigzags, up and down in turn, so $C$ alternates in sign.
# - The third holds a straight course, with a small random wobble. Its $C$ is near 0, and not near
#   1! Subtracting $\bar s$ removes the course and leaves only the wobble, which has no memory.
#
# So $C$ measures how slowly a cell's direction *changes*. It cannot see a direction that lasts for
# the whole track.

# %%
j = np.arange(600)
angles = {
    "turns slowly": 0.1 * j,
    "zigzags": 0.5 * (-1) ** j,
    "holds its course": 0.1 * rng.standard_normal(len(j)),
}


def walk(angles):
    """Return the positions of a cell that takes steps of length 1 at these angles."""
    steps = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.vstack([(0, 0), steps.cumsum(axis=0)])


made_up = {name: autocorrelation(walk(each)) for name, each in angles.items()}
pd.DataFrame(made_up).rename_axis("lag (frames)").head(5).T.round(2)

# %% [markdown]
# ## Figure S1: the steps of the control cells
#
# Each curve is one cell. The upper panels show the distribution of its step lengths, smoothed by a
# *kernel density estimate*, which puts a small Gaussian bump on each value and adds the bumps up.
# Most curves peak well above zero, and yet reach down to it. So a cell has a preferred speed, and
# now and then it stalls.
#
# The lower panels show $C$. Single cells are noisy, so the table gives the mean over all of them.
# It drops sharply in the first frame, and then fades to zero within the hour.

# %%
memory = save_steps(run, control, "fig_s1", "each control cell", DATA_NAME)
mean_memory = memory.groupby("lag").autocorrelation.mean().rename_axis("lag (min)")
mean_memory.round(2).to_frame("mean C").T

# %% [markdown]
# ## What the paper found, and what we found
#
# A model of these cells needs a preferred speed, occasional stalls, and a direction that wanders.
# The [next notebook](02_model.ipynb) builds one from these three facts. The paper does not discuss
# the sharp first drop of $C$, which Exercise 3 explores.

# %%
steps = np.vstack([tracks.displacements(1)[0] for tracks in control.values()])
lengths = np.linalg.norm(steps, axis=1)
median = np.median(lengths)
stalled = np.mean(lengths < median / 4)
run.findings(
    {
        "Do the cells have a preferred speed?": (
            "Yes. A polarised cell travels at a positive speed.",
            f"The median step is {median:.1f} µm in five minutes.",
        ),
        "Do they stall?": (
            "Yes, for short periods.",
            f"{stalled:.0%} of the steps are shorter than a quarter of the median.",
        ),
        "Does their direction wander?": (
            "Yes. The autocorrelation decays as the lag grows.",
            f"The mean C is {mean_memory[5]:.2f} at 5 min, {mean_memory[30]:.2f} at 30 min and "
            f"{mean_memory[60]:.2f} at 60 min.",
        ),
    }
)

# %% [markdown]
# ## Exercises
#
# ### Exercise 1
#
# How large could the mean $C$ be by chance? Shuffle the order of each control cell's steps, which
# destroys any memory, and compute the mean $C$ again. The array `cells` below holds the tracks,
# with the shape (cell, frame, axis).

# %%
cells = np.array([each[k].positions for each in control.values() for k in range(len(each))])
cells.shape

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
shuffled = []
for positions in cells:
    mixed_steps = rng.permutation(np.diff(positions, axis=0))
    shuffled.append(autocorrelation(np.vstack([(0, 0), mixed_steps.cumsum(axis=0)])))
means = {"in order": mean_memory.to_numpy(), "shuffled": np.mean(shuffled, axis=0)}
pd.DataFrame(means, mean_memory.index).T.round(2)

# %% [markdown]
# The shuffled values lie within a few hundredths of zero, so the memory at short lags is real. They
# are slightly negative on average, by about $1/m$, because the deviations from $\bar s$ must add up
# to zero.

# %% [markdown]
# ### Exercise 2
#
# Another measure of memory is the mean cosine of the angle between two steps that are $k$ frames
# apart. It subtracts no mean. Compute it for the made-up cell that holds its course, and for the
# control cells. Does $C$ overstate or understate how long real cells keep their direction?

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
tracks_to_compare = {"holds its course": [walk(angles["holds its course"])], "control": cells}
cosines = {}
for name, positions in tracks_to_compare.items():
    moves = np.diff(positions, axis=1)
    heading = np.arctan2(moves[..., 1], moves[..., 0])
    m = heading.shape[1]
    cosines[name] = [np.cos(heading[:, k:] - heading[:, : m - k]).mean() for k in LAGS]
pd.DataFrame(cosines, mean_memory.index).T.round(2)

# %% [markdown]
# The straight cell now scores nearly 1 at every lag. The control cells are still well above zero
# after an hour, when $C$ has gone. So $C$ understates their memory, because five hours are too
# short for $\bar s$ to average out.

# %% [markdown]
# ### Exercise 3
#
# No position is measured exactly. Add independent Gaussian errors, with a standard deviation of 0.4
# steps, to the positions of the cell that turns slowly. What happens to $C$? Average over 20 tries.

# %% [markdown] jp-MarkdownHeadingCollapsed=true
# #### Solution

# %%
smooth = walk(angles["turns slowly"])
tries = [autocorrelation(smooth + 0.4 * rng.standard_normal(smooth.shape)) for _ in range(20)]
means = {"exact": autocorrelation(smooth), "with errors": np.mean(tries, axis=0)}
pd.DataFrame(means).rename_axis("lag (frames)").head(7).T.round(2)

# %% [markdown]
# $C$ now drops sharply in the first frame and slowly after that, as it does for the real cells. But
# errors of measurement also make $C(1)$ dip below $C(2)$, since an error that tilts one step
# upwards tilts the next one downwards. The real cells show no such dip. So at least part of their
# first drop is real, quick motion of the cell's centre, which we call *jitter*.

# %% [markdown]
# ## Read on
#
# Previous: [Start here](../00_start_here.ipynb)
#
# Next: [A model of a cell in a field](02_model.ipynb)
