# %% [markdown]
# # Start here
#
# These notebooks work through two papers on how cells move, and then turn their methods on your own
# tracks. You need to know some Python and NumPy, and what a mean, a variance and a Gaussian
# distribution are. You need not have read the papers.
#
# Each notebook runs on its own, and builds only on those before it. It asks a question, and gives
# the equations with the paper's numbers. It builds the method in a few lines of NumPy, and checks
# that the library agrees. Then it draws the paper's figures, and sets what we found beside what the
# paper found.
#
# Each ends with exercises. In JupyterLab their solutions are folded away: click the line under the
# heading *Solution* to open one. Some figures have sliders, which appear when you run their cell.
#
# Lengths are in µm and times in minutes everywhere.

# %% tags=["parameters"]
seed = 0

# %% [markdown]
# ## The library in a minute
#
# We simulate cells from the model of the first paper, and measure them as the second paper would.
# In that model, `v` sets a cell's speed, `delta_w` how steady the speed is, and `D` how fast the
# cell turns.
#
# To run a cell of this notebook, click on it and press Shift+Enter. To run them all, choose *Run
# All Cells* in the *Run* menu.

# %%
import matplotlib.pyplot as plt

import cellmotility as cm

parameters = cm.electrotaxis.Parameters(v=1, delta_w=0.5, D=0.02)
tracks = cm.electrotaxis.simulate(parameters, cells=200, seed=seed).tracks
tracks

# %% [markdown]
# How far does a cell get in a given time, which is called the *lag*? Square that distance, and
# average it along the track. This *time-averaged mean square displacement* (TAMSD) grows as
# $\text{lag}^\alpha$. A random walk has the exponent $\alpha = 1$, and a straight line has
# $\alpha = 2$. These cells keep their direction for a while, so they lie between.

# %%
msd = cm.tamsd(tracks, max_lag=60)
fit = msd.fit(seed=seed)
print("α =", fit.alpha)

# %% [markdown]
# Every result can draw itself. Here are the simulated tracks from a common origin, and their
# TAMSDs on log axes, where $\alpha$ is the slope. Try a larger `D` above. The cells then turn
# sooner, and $\alpha$ falls.

# %%
figure, (left, right) = cm.plots.panels(1, 2)
tracks.plot(left)
msd.plot(right, fit=fit)
figure.suptitle("Simulated cells")
plt.show()

# %% [markdown]
# ## How does an electric field steer a cell?
#
# Prescott, Zhu, Zhao and Baker (2021), *Quantifying the impact of electric fields on single-cell
# motility*, on the authors' measured tracks.
#
# 1. [The data](electrotaxis/01_data.ipynb)
# 2. [The model](electrotaxis/02_model.ipynb)
# 3. [The synthetic likelihood](electrotaxis/03_synthetic_likelihood.ipynb)
# 4. [Sequential Monte Carlo](electrotaxis/04_smc.ipynb)
# 5. [Validating the control model](electrotaxis/05_control_validation.ipynb)
# 6. [Choosing among 16 models](electrotaxis/06_model_choice.ipynb)
# 7. [Validating it as the field reverses](electrotaxis/07_field_validation.ipynb)
# 8. [What the data really determine](electrotaxis/08_converged_posterior.ipynb)
# 9. [The whole track](electrotaxis/09_whole_track.ipynb)
#
# ## Why do cells spread faster than diffusion?
#
# Partridge et al. (2022), *Heterogeneous run-and-tumble motion accounts for transient non-Gaussian
# super-diffusion in haematopoietic multi-potent progenitor cells*. The notebooks run its methods on
# measured T cells, not on the authors' tracks.
#
# 1. [Do the cells spread faster than diffusion?](progenitors/01_tamsd.ipynb)
# 2. [Are the displacements Gaussian, and do they scale?](progenitors/02_displacement_laws.ipynb)
# 3. [Is z different, and are there two kinds of cell?](progenitors/03_confinement.ipynb)
# 4. [Building the run-and-tumble model](progenitors/04_run_and_tumble.ipynb)
# 5. [What does the model predict, and what does it need?](progenitors/05_predictions.ipynb)
# 6. [How does one cell change over time?](progenitors/06_superstatistics.ipynb)
#
# ## Your own tracks
#
# Each of these is also one command, which writes a report.
#
# 1. [How do my cells move?](your_data/01_report.ipynb)
# 2. [Do my conditions differ?](your_data/02_compare.ipynb)
# 3. [How does the field steer my cells?](your_data/03_electrotaxis.ipynb)
#
# ## Running them
#
# In a clone, the stored outputs come from the `paper` profile. A notebook that you run yourself
# starts in the `quick` profile, which takes seconds and gives rougher numbers: its first code cell
# has the switch. Long results are cached, and figures go to `build/figures/`.
#
# Run All replaces a notebook's stored outputs with quick ones. To get them back, set
# `profile = "paper"` and run again. In a clone, `git restore notebooks` restores them at once, and
# undoes your edits too.
#
# Each notebook is paired with a script of the same name, and saving updates both.
#
# If the measured files cannot be downloaded, the notebooks say so and carry on with simulated
# stand-ins, named as such on every figure and table. The prose describes the measured data.

# %% [markdown]
# Next: [Do these cells walk at random?](electrotaxis/01_data.ipynb)
