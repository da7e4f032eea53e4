"""Random bits addressed by (stream, counter), so a draw does not depend on who computes it, or when."""

from typing import Any

import numpy as np
from numba import njit, uint64

from flmc_theory import checks
from flmc_theory.arrays import Array
from flmc_theory.numerics.compiling import compiled


def seed_words(seed: int, *purpose: int) -> Array:
    """Two 64-bit words, unrelated to those of any other seed or purpose."""
    sequence = np.random.SeedSequence(checks.whole("seed", seed, at_least=0), spawn_key=purpose)
    return sequence.generate_state(2, np.uint64)


@njit(inline="always")
def scramble(word: Any) -> Any:
    """SplitMix64's output function."""
    word = (word ^ (word >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> uint64(27))) * uint64(0x94D049BB133111EB)
    return word ^ (word >> uint64(31))


@njit(inline="always")
def key_of(seed_word: Any, index: int) -> Any:
    """The index-th output of SplitMix64."""
    return scramble(seed_word + uint64(index) * uint64(0x9E3779B97F4A7C15))


@njit(inline="always")
def signed_level(bits: Any) -> float:
    """Uniform on (−1, 1), never 0, and finer than 53 bits near 0, where the tails are."""
    return float(np.int64(bits | uint64(1))) * 2.0**-63


@compiled()
def keys_of(seed_word: Any, indices: Array) -> Array:
    return np.array([key_of(seed_word, index) for index in indices])


@compiled()
def signed_levels(stream_keys: Array, counter_keys: Any) -> Array:
    return np.array([signed_level(scramble(word)) for word in stream_keys + counter_keys])
