"""Mixtures of Student laws fitted to particles: the reference from which annealing starts."""

import numpy as np
from scipy.special import softmax

from flmc_theory.arrays import Array

FREEDOM = 5.0
_CORE = 10  # in median offsets
_FULL_COVARIANCE_UP_TO = 50


def times(points: Array, matrix: Array) -> Array:
    """points @ matrix, where a vector stands for a diagonal matrix."""
    return points @ matrix if matrix.ndim == 2 else points * matrix


class Mixture:
    """Student laws: component i is centres[i] + (standard vector) @ roots[i]."""

    def __init__(self, shares: Array, centres: list[Array], roots: list[Array], freedom: float) -> None:
        self.shares, self.centres, self.roots, self.freedom = shares / shares.sum(), centres, roots, freedom
        self._inverses = [np.linalg.inv(root) if root.ndim == 2 else 1 / root for root in roots]
        log_volumes = [np.log(np.diag(root) if root.ndim == 2 else root).sum() for root in roots]
        self._power = (freedom + len(centres[0])) / 2
        self._offsets = np.log(self.shares) - log_volumes

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        x = rng.standard_normal((count, len(self.centres[0])))
        x /= np.sqrt(rng.chisquare(self.freedom, (count, 1)) / self.freedom)
        chosen = rng.choice(len(self.shares), count, p=self.shares)
        for index, (centre, root) in enumerate(zip(self.centres, self.roots, strict=True)):
            x[chosen == index] = centre + times(x[chosen == index], root)
        return x

    def _components(self, x: Array) -> tuple[list[Array], Array, Array]:
        """For each: the standardised points, freedom + their squared length, and its log density."""
        z = [times(x - centre, inverse) for centre, inverse in zip(self.centres, self._inverses, strict=True)]
        spreads = self.freedom + np.array([np.einsum("nd,nd->n", one, one) for one in z])
        return z, spreads, self._offsets[:, None] - self._power * np.log(spreads)

    def log_density(self, x: Array) -> Array:
        """Up to a constant."""
        logs = self._components(x)[2]
        top = logs.max(axis=0)
        return top + np.log(np.exp(logs - top).sum(axis=0))

    def score(self, x: Array) -> Array:
        """The gradient of `log_density`."""
        z, spreads, logs = self._components(x)
        pulls = -2 * self._power * softmax(logs, axis=0) / spreads
        slopes = [times(one, inverse.T) for one, inverse in zip(z, self._inverses, strict=True)]
        return np.einsum("kn,knd->nd", pulls, slopes)


def remoteness(x: Array) -> Array:
    """Each point's largest offset from the median, in units of that coordinate's median offset."""
    offsets = np.abs(x - np.median(x, axis=0))
    return (offsets / (np.median(offsets, axis=0) + 1e-300)).max(axis=1)


def cores(x: Array, wells: Array) -> Array:
    """Without the remote particles of each well, a few of which would decide a covariance."""
    parts = [(part, remoteness(part)) for part in _by_well(x, wells)]
    return np.concatenate([part[far <= max(_CORE, np.median(far))] for part, far in parts])


def _root(offsets: Array) -> Array:
    """R with RᵀR the covariance of `offsets` about 0."""
    variances = (offsets**2).mean(axis=0) + 1e-300
    if offsets.shape[1] > _FULL_COVARIANCE_UP_TO:
        return np.sqrt(variances)
    covariance = offsets.T @ offsets / len(offsets)
    return np.linalg.cholesky(covariance + 1e-9 * np.diag(variances)).T


def _by_well(x: Array, wells: Array) -> list[Array]:
    """The particles nearest to each well that has any."""
    nearest = np.argmin([((x - well) ** 2).sum(axis=1) for well in wells], axis=0)
    return [x[nearest == index] for index in np.unique(nearest)]


def root_within_wells(x: Array, wells: Array) -> Array:
    return _root(np.concatenate([part - part.mean(axis=0) for part in _by_well(x, wells)]))


def fewest_per_piece(x: Array) -> int:
    return 10 + min(x.shape[1], _FULL_COVARIANCE_UP_TO) ** 2


def fitted_reference(x: Array, wells: Array, pieces: int, wide: Mixture, rng: np.random.Generator) -> Mixture:
    """A Student law on each of about `pieces` clusters per well, with a tenth of the mass left to `wide`."""
    parts = _by_well(x, wells)
    if pieces > 1:
        middle = np.median(x, axis=0)
        units = np.median(np.abs(x - middle), axis=0)
        z = np.arcsinh((x - middle) / units)  # so that a few remote particles do not take all the pieces
        centres = rng.choice(z, pieces * len(wells), replace=False)
        for _ in range(20):  # k-means
            parts = _by_well(z, centres)
            centres = np.array([part.mean(axis=0) for part in parts])
        parts = [middle + units * np.sinh(part) for part in parts]
    parts = [part for part in parts if len(part) > 10 + 2 * min(x.shape[1], _FULL_COVARIANCE_UP_TO)] or [x]
    shares = np.r_[[len(part) for part in parts], 0.1 * len(x) * wide.shares]
    means = [part.mean(axis=0) for part in parts]
    roots = [_root(part - mean) for part, mean in zip(parts, means, strict=True)]
    return Mixture(shares, means + wide.centres, roots + wide.roots, wide.freedom)
