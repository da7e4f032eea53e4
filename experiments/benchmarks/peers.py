"""The alternatives, written as well as we know how, all in float64."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy.stats import levy_stable

import flmc_theory as ft
from flmc_theory.arrays import Array
from flmc_theory.setting import Setting

BLOCK = 16_384  # values that stay in cache


def well_gradient(x: Any, xp: Any = np) -> Any:
    """`holder-well` with its default parameters."""
    offset = x - 0.3
    return x * (1 + x * x) ** -0.4 - 2 * offset * xp.exp(-0.5 * offset * offset)


def user_well(dim: int) -> Any:
    """The same potential as a user's NumPy functions, not declared separable."""
    return ft.Potential(ft.potentials.holder_well(dim).f, well_gradient, dim=dim)


def chambers_mallows_stuck(angle: Any, wait: Any, alpha: float, xp: Any = np) -> Any:
    logs = (1 - alpha) * xp.log(xp.cos((1 - alpha) * angle) / wait) - xp.log(xp.cos(angle))
    return xp.sin(alpha * angle) * xp.exp(logs / alpha)


def _numpy_block(rng: np.random.Generator, alpha: float, size: int) -> Array:
    return chambers_mallows_stuck(
        rng.uniform(-np.pi / 2, np.pi / 2, size), rng.standard_exponential(size), alpha
    )


def _scipy_block(rng: np.random.Generator, alpha: float, size: int) -> Array:
    return levy_stable.rvs(alpha, 0, size=size, random_state=rng)


def _draws(block: Callable[..., Array], alpha: float, size: int) -> Array:
    rng, out = np.random.default_rng(0), np.empty(size)
    for low in range(0, size, BLOCK):
        out[low : low + BLOCK] = block(rng, alpha, min(BLOCK, size - low))
    return out


def _fla(block: Callable[..., Array], setting: Setting, paths: int) -> Array:
    rng, out = np.random.default_rng(0), np.zeros(paths * setting.dim)
    size, scale = setting.eta * setting.c, setting.noise_scale(setting.eta)
    for low in range(0, len(out), BLOCK):
        x = out[low : low + BLOCK]
        together = BLOCK // len(x)  # with few paths, draw many steps' noise at once
        for step in range(0, setting.steps, together):
            count = min(together, setting.steps - step)
            for noise in scale * block(rng, setting.alpha, count * len(x)).reshape(count, -1):
                x += noise - size * well_gradient(x)
    return out


@cache
def _jax() -> tuple[Any, Any, Any]:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def draws(key: Any, alpha: float, size: int) -> Any:
        first, second = jax.random.split(key)
        angle = jax.random.uniform(first, (size,), minval=-np.pi / 2, maxval=np.pi / 2)
        return chambers_mallows_stuck(angle, jax.random.exponential(second, (size,)), alpha, jnp)

    def fla(key: Any, alpha: float, size: float, scale: float, lanes: int, steps: int) -> Any:
        def step(x: Any, key: Any) -> tuple[Any, None]:
            return x - size * well_gradient(x, jnp) + scale * draws(key, alpha, lanes), None

        return jax.lax.scan(step, jnp.zeros(lanes), jax.random.split(key, steps))[0]

    return jax.random.key(0), jax.jit(draws, static_argnums=2), jax.jit(fla, static_argnums=(4, 5))


def _jax_fla(setting: Setting, paths: int) -> Any:
    key, _, fla = _jax()
    size, scale = setting.eta * setting.c, setting.noise_scale(setting.eta)
    return fla(key, setting.alpha, size, scale, paths * setting.dim, setting.steps).block_until_ready()


DRAWS: dict[str, Callable[[float, int], Any]] = {
    "SciPy": lambda alpha, size: _draws(_scipy_block, alpha, size),
    "NumPy": lambda alpha, size: _draws(_numpy_block, alpha, size),
    "JAX": lambda alpha, size: _jax()[1](_jax()[0], alpha, size).block_until_ready(),
}
FLA: dict[str, Callable[[Setting, int], Any]] = {
    "SciPy": lambda setting, paths: _fla(_scipy_block, setting, paths),
    "NumPy": lambda setting, paths: _fla(_numpy_block, setting, paths),
    "JAX": _jax_fla,
}
