"""The symmetric stable law with characteristic function exp(−|ω|^α), for α in (1, 2]."""

from flmc_theory.stable.distribution import cdf, isf, noise_scale, pdf, ppf, sf, tail_constant
from flmc_theory.stable.sampler import rvs

__all__ = ["cdf", "isf", "noise_scale", "pdf", "ppf", "rvs", "sf", "tail_constant"]
