"""The algorithms. To add one, write its file and list it here."""

from flmc_theory.samplers import fla, tamed

SAMPLERS = {
    "fla": fla.SAMPLER,
    "tamed": tamed.SAMPLER,
}
