"""The three kernels beside their peers: the likelihood, the TAMSD and the filter."""

from bench_likelihood import jax_rows
from bench_progenitors import filter_rows, tamsd_rows


def rows():
    for part in jax_rows, tamsd_rows, filter_rows:
        yield from part()
