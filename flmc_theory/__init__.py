"""Check the theory of Fractional Langevin Monte Carlo against computation."""

from flmc_theory import lazy

__version__ = "0.1.0"

# Loaded on first use, so that `flmc --help` imports nothing heavy.
_MODULES = ("stable", "potentials", "plots")
_HOMES = {
    "InputError": "checks",
    "Estimate": "estimate",
    "Potential": "potentials.potential",
    "Setting": "setting",
    "Law": "processes.law",
    "fractional_drift": "processes.drift",
    "simulate": "processes.simulation",
    "exact_law": "grid.laws",
    "spectral_gap": "grid.gap",
    "wasserstein": "theory.distance",
    "audit": "theory.assumptions",
    "bound": "theorems.bound",
    "decompose": "theorems.bound",
    "check": "study.checking",
    "load": "study.record",
    "Sweep": "study.sweeps",
}
__all__ = [*_MODULES, *_HOMES]
__getattr__ = lazy.loader(__name__, _MODULES, _HOMES)


def __dir__() -> list[str]:
    return __all__
