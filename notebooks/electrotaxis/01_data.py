# %% [markdown]
# # 1. The data

# %% tags=["parameters"]
profile = "quick"  # or "paper"
seed = 0
data = "auto"  # "measured" refuses stand-ins; "simulated" asks for them
out = None  # None is build/

# %%
from cellmotility.workflow.run import Run

run = Run("electrotaxis/01_data", profile, seed, data, out)
run.dataset("corneal/Ctrl-1")
