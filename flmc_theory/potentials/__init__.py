"""The functions f that FLA minimises."""

from flmc_theory.potentials.builtin import double_well, holder_well, power, quadratic
from flmc_theory.potentials.potential import Potential

__all__ = ["Potential", "double_well", "holder_well", "power", "quadratic"]
