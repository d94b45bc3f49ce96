"""Run and tumble: `runs` cuts up tracks, `model` redraws the runs, `prediction` looks beyond."""
