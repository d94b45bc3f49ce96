"""Bayesian inference for any prior and any likelihood. Nothing here knows about cells."""
