"""f and its gradient at any x, from functions that floating point spoils far out.

Along a ray both are sound up to an *edge*. One of them may last to a farther *end*, and up to there the other
follows from it. Past the end both follow ∇f = a + b·r^s. A true overflow and a wall are left as they are.
"""

import math
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import boxcox

from flmc_theory.arrays import Array, Function
from flmc_theory.checks import InputError
from flmc_theory.potentials import tail_model
from flmc_theory.potentials.growth import directions, show_point
from flmc_theory.potentials.trust import Opaque, scattered_points

if TYPE_CHECKING:
    from flmc_theory.formulas import Formula

_RADII = 1.0137 * 2.0 ** np.r_[-4:48:2, 48:497:32]  # not round, since kinks are
_RUNGS = 32  # per doubling of the radius, in the search for an edge
_MARGIN = 0.85  # a function is noisy for a while before it underflows
_HUGE = 1e280


class _Reach(NamedTuple):
    """For each ray."""

    edge: Array
    end: Array
    gradient_lasts: Array


class Survey(NamedTuple):
    rays: Array
    reach: _Reach
    trends: tail_model.Trends
    is_rough: bool  # the gradient swings too fast to be integrated
    gradient_is_whole: bool
    edges: Array  # points (m, d) up to which f and its gradient are used as they are computed
    last_known: Array  # points (m, d) past which f is a guess, because its growth had not settled there


class Continuation:
    def __init__(self, source: "Formula | Opaque") -> None:
        self.source = source

    def is_untouched(self, x: Array) -> Array:
        """Whether each point (..., d) lies nearer than every edge."""
        edge = math.inf if self.survey is None else self.survey.reach.edge.min()
        return np.hypot.reduce(np.abs(x - self.source.centre), axis=-1) < 0.9 * edge

    def f(self, x: Array) -> Array:
        if self.survey is None:
            return self.source.f(x)
        with np.errstate(all="ignore"):
            value, rows, rays, radii, reach = self._split(x, self.source.f, self.survey)
            if len(rows):
                value[rows] = self._far_value(rays, radii, reach, self.survey)
        return value

    def grad(self, x: Array) -> Array:
        survey = self.survey
        if survey is None or survey.gradient_is_whole:
            return self.source.grad(x)
        with np.errstate(all="ignore"):
            slope, rows, rays, radii, reach = self._split(x, self.source.grad, survey)
            within = radii <= reach.end
            slope[rows[within]] = self._slope(rays[within], radii[within], reach.gradient_lasts[within])
            if not within.all():
                rays, radii, reach = rays[~within], radii[~within], _pick(reach, ~within)
                a, b, s = tail_model.fit(self._along(rays, reach), survey.trends)
                slope[rows[~within]] = a + np.where(b == 0, 0, b * ((radii / reach.end) ** s)[:, None])
        return slope

    def _at(self, rays: Array, radii: Array) -> Array:
        return self.source.centre + radii[:, None] * rays

    def _split(
        self, x: Array, function: Function, survey: Survey
    ) -> tuple[Array, Array, Array, Array, _Reach]:
        """`function` where it can be used, and the other rows with their rays, radii and reach."""
        offset = x - self.source.centre
        if x.shape[1] == 1:
            edge_right, edge_left = survey.reach.edge
            rows = np.flatnonzero((offset > edge_right) | (offset < -edge_left))
            rows = rows[np.isfinite(offset[rows, 0])]
            safe = x.astype(float)
            safe[rows] = self.source.centre  # where the math module does not raise, row by row
            result = function(safe)
            side = (offset[rows, 0] < 0).astype(int)
            return result, rows, survey.rays[side], np.abs(offset[rows, 0]), _pick(survey.reach, side)
        result = function(x)
        # No ray of the survey need be the worst, hence the factor and the look at the result.
        near = np.einsum("ij,ij->i", offset, offset) < (survey.reach.edge.min() / 2) ** 2
        rows = np.flatnonzero(~(near & np.isfinite(result).reshape(len(x), -1).all(axis=1)))
        rows = rows[np.isfinite(x[rows]).all(axis=1) & offset[rows].any(axis=1)]
        if len(rows):
            rows = rows[~self.source.is_sound(x[rows])]
        radii = np.hypot.reduce(offset[rows], axis=1)
        rays = offset[rows] / radii[:, None]
        reach = self._reach(rays, radii)
        mended = np.isfinite(reach.edge)
        return result, rows[mended], rays[mended], radii[mended], _pick(reach, mended)

    def _far_value(self, rays: Array, radii: Array, reach: _Reach, survey: Survey) -> Array:
        reach = _anchored(reach, survey.is_rough)
        value = self._value(rays, np.minimum(radii, reach.end), reach)
        far = radii > reach.end
        if far.any():
            rays, end, t = rays[far], reach.end[far], (radii / reach.end)[far]
            a, b, s = tail_model.fit(self._along(rays, _pick(reach, far)), survey.trends)
            a, b = (np.einsum("ij,ij->i", part, rays) for part in (a, b))
            value[far] += end * (a * (t - 1) + np.where(b == 0, 0, b * boxcox(t, s + 1)))
        return value

    def _value(self, rays: Array, radii: Array, reach: _Reach) -> Array:
        """f up to the end."""
        start = np.where(reach.gradient_lasts, np.minimum(reach.edge, radii), radii)
        return self.source.f(self._at(rays, start)) + self._rise(rays, start, radii)

    def _rise(self, rays: Array, start: Array, stop: Array) -> Array:
        def slope(rows: Array, radii: Array) -> Array:
            return np.einsum("ij,ij->i", self.source.grad(self._at(rays[rows], radii)), rays[rows])

        return tail_model.integral(slope, start, stop)

    def _slope(self, rays: Array, radii: Array, gradient_lasts: Array) -> Array:
        """The gradient up to the end."""
        x, slope = self._at(rays, radii), np.empty(rays.shape)
        if gradient_lasts.any():
            slope[gradient_lasts] = self.source.grad(x[gradient_lasts])
        if not gradient_lasts.all():
            slope[~gradient_lasts] = tail_model.differences(self.source.f, x[~gradient_lasts])
        return slope

    def _along(self, rays: Array, reach: _Reach) -> tail_model.Approach:
        return tail_model.Approach(
            rays,
            reach.end,
            lambda share: self._value(rays, share * reach.end, reach),
            lambda share: self._slope(rays, share * reach.end, reach.gradient_lasts),
        )

    def _reach(self, rays: Array, unsound: Array, farthest: Array | None = None) -> _Reach:
        """From a radius at which each ray is unsound. No end is sought past `farthest`, or else past it."""
        if not len(rays):
            return _Reach(unsound, unsound, unsound > 0)
        source = self.source
        edge = self._last(source.is_sound, rays, np.full(len(rays), 2.0**-20), unsound) * 2 ** (-1 / _RUNGS)
        for _ in range(4):  # a difference on its last digit is 0 at one point and not at the next
            behind = source.centre + np.linspace(0.5, 1, 8)[:, None, None] * edge[:, None] * rays
            whole = np.isfinite(source.f(behind.reshape(-1, rays.shape[1]))).reshape(8, -1).all(axis=0)
            if whole.all():
                break
            edge = np.where(whole, edge, edge / 2)
        top = (unsound if farthest is None else farthest) / _MARGIN
        of_f = self._last(source.has_value, rays, edge, top)
        of_gradient = self._last(source.has_gradient, rays, edge, top)
        # Differences of an f that is about to fail too would be noise.
        f_lasts = (of_f > of_gradient) & ((of_f == top) | (of_f > 4 * of_gradient))
        last = np.where(f_lasts, of_f, of_gradient)
        # What fails soon after the edge, as σ′/(1 − σ) does, is noisy all the way there.
        outlasts = (last == top) | (last > 4 * edge)
        end = np.where(outlasts, np.maximum(edge, _MARGIN * last * (1 + 1e-12)), edge)
        overflows = ~(np.abs(source.f(self._at(rays, edge))) < _HUGE)
        return _Reach(np.where(overflows, np.inf, edge), end, ~f_lasts | (end == edge))

    def _last(self, holds: Function, rays: Array, low: Array, high: Array, rungs: float = _RUNGS) -> Array:
        """`high` where the test holds there, and else the last rung from `low` on at which it does."""
        passes = holds(self._at(rays, high))
        below, above = np.floor(rungs * np.log2(low)), np.ceil(rungs * np.log2(np.minimum(high, 1e300)))
        while len(rows := np.flatnonzero(~passes & (above - below > 1))):
            middle = (below[rows] + above[rows]) // 2
            held = holds(self._at(rays[rows], 2 ** (middle / rungs)))
            below[rows[held]], above[rows[~held]] = middle[held], middle[~held]
        return np.where(passes, high, 2 ** (below / rungs))

    @cached_property
    @np.errstate(all="ignore")
    def survey(self) -> Survey | None:
        """What fixed rays meet, or None if there is nothing to continue."""
        source = self.source
        dim = len(source.centre)
        rays = np.vstack([directions(dim, most=8), -directions(dim, most=8)])
        points = source.centre + rays[:, None] * _RADII[:, None]
        fails = ~source.is_sound(points.reshape(-1, dim)).reshape(len(rays), -1)
        fails[:, :-1] &= fails[:, 1:]  # one failure alone is a kink or a pole
        failing = fails.any(axis=1)
        if not failing.any():
            return None
        unsound = _RADII[fails.argmax(axis=1)]
        reach = self._reach(rays, unsound, np.full(len(rays), _RADII[-1]))
        failing &= np.isfinite(reach.edge)
        brink = self._last(source.is_sound, rays, np.minimum(reach.edge, unsound), unsound, 2**20)
        spoilt = failing.copy()
        spoilt[failing] = [source.fails_by_rounding(x[None]) for x in self._at(rays, brink)[failing]]
        if not spoilt.any() or (dim > 1 and (failing & ~spoilt).any()):
            return None
        reach = reach._replace(edge=np.where(spoilt, reach.edge, np.inf))
        self._require_no_gap()
        lost, limits = rays[spoilt], _pick(reach, spoilt)
        is_rough = self._is_rough(lost, limits)
        trends, is_known = tail_model.trends(self._along(lost, _anchored(limits, is_rough)))
        gradient_is_whole = bool((limits.gradient_lasts & (limits.end > _RADII[-2])).all())
        edges, ends = self._at(lost, limits.edge), self._at(lost, limits.edge if is_rough else limits.end)
        return Survey(rays, reach, trends, is_rough, gradient_is_whole, edges, ends[~is_known])

    def _is_rough(self, rays: Array, reach: _Reach) -> bool:
        top = np.where(reach.gradient_lasts, np.minimum(reach.end, 64 * reach.edge), reach.edge)
        middle = reach.edge**0.7 * top**0.3
        whole = self._rise(rays, reach.edge, top)
        in_two = self._rise(rays, reach.edge, middle) + self._rise(rays, middle, top)
        return bool(np.mean(np.abs(in_two - whole) > 1e-3 * np.abs(whole) + 1e-9) >= 0.5)

    def _require_no_gap(self) -> None:
        """No continuation can bridge a stretch between two places where the functions work."""
        source = self.source
        x = scattered_points(len(source.centre))
        x = x[source.has_value(x)]
        x = x[:: max(1, len(x) // 200)][::-1]
        if len(x):
            x = x[source.is_sound(x)]
        for share in np.linspace(0.03, 0.97, 19) if len(x) else []:
            between = source.centre + share * (x - source.centre)
            lost = np.flatnonzero(~(source.has_value(between) | source.has_gradient(between)))
            if len(lost):
                raise InputError(
                    f"f overflows or underflows at x = {show_point(between[lost[0]])}, between "
                    f"{show_point(source.centre)} and {show_point(x[lost[0]])} where it does not; "
                    "compute it in logarithms, as with scipy.special.logsumexp, or give it as a formula"
                )


def _anchored(reach: _Reach, is_rough: bool) -> _Reach:
    """A rough gradient cannot carry f past the edge."""
    return reach._replace(end=np.where(reach.gradient_lasts & is_rough, reach.edge, reach.end))


def _pick(reach: _Reach, rows: Array) -> _Reach:
    return _Reach(*(column[rows] for column in reach))
