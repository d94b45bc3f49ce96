"""Run and tumble, after Partridge et al. 2022.

`runs` cuts tracks into runs, and `model` redraws them. `prediction` sets the model beside the data
and looks beyond them. `ingredients` tests what the model needs.
"""
