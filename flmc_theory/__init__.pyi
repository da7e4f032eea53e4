from . import plots, potentials, stable
from .assumptions.audit import audit
from .checks import InputError
from .estimate import Estimate
from .grid.gap import spectral_gap
from .grid.laws import exact_law
from .measuring.distance import wasserstein
from .montecarlo.law import Law
from .montecarlo.simulation import simulate
from .potentials.potential import Potential
from .processes.fractional_drift import fractional_drift
from .setting import Setting
from .study.checking import check
from .study.record import load
from .study.sweeps import Sweep
from .theorems.bound import bound, decompose

__version__: str
__all__ = [
    "Estimate",
    "InputError",
    "Law",
    "Potential",
    "Setting",
    "Sweep",
    "audit",
    "bound",
    "check",
    "decompose",
    "exact_law",
    "fractional_drift",
    "load",
    "plots",
    "potentials",
    "simulate",
    "spectral_gap",
    "stable",
    "wasserstein",
]
