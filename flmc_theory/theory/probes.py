"""Where the searches for the assumptions' constants look, and what they hand back."""

from dataclasses import dataclass

import numpy as np

from flmc_theory.arrays import Array
from flmc_theory.potentials.potential import Potential
from flmc_theory.potentials.rays import directions

FARTHEST = 1e60


@dataclass(frozen=True)
class Witness:
    """The points at which an inequality breaks, or is tightest."""

    sentence: str
    points: list[list[float]]


def probe_points(potential: Potential) -> Array:
    """Points (lines, positions, d) along lines through the origin and the deepest wells, at every scale."""
    dim = potential.dim
    count = 4000 if dim == 1 else 60
    near = np.geomspace(1e-3, 1e4, count)
    far = np.geomspace(1e4, FARTHEST, 1121 if dim == 1 else 29)
    radii = np.concatenate([np.geomspace(1e-8, 1e-3, count // 12), near[1:-1], far])
    steps = np.concatenate([-radii[::-1], [0], radii])
    centres = np.vstack([np.zeros(dim), potential.minima[: 8 if dim == 1 else 2]])
    lines = directions(dim, most=max(2, min(24, 3000 // dim)))
    return (centres[:, None, None] + steps[:, None] * lines[:, None]).reshape(-1, len(steps), dim)


def norm(x: Array) -> Array:
    """Euclidean length along the last axis, free of overflow."""
    if x.shape[-1] == 1:
        return np.abs(x[..., 0])
    largest = np.abs(x).max(axis=-1, keepdims=True)
    return largest[..., 0] * np.linalg.norm(x / np.where(largest > 0, largest, 1), axis=-1)
