"""Run and tumble: `runs` cuts up tracks, `model` redraws runs, `prediction` looks beyond."""
