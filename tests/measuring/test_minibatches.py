"""f_i = (x − a_i)²/2 at α = 2, where a batch's error is independent noise of known variance."""

from dataclasses import replace

import numpy as np
import pytest

import flmc_theory as ft
from tests.laws import agrees

CENTRES = np.linspace(-3, 3, 8)
SUM = ft.Potential.finite_sum(
    lambda x: ((x - CENTRES) ** 2).mean(axis=1) / 2,
    lambda x, rows: x - CENTRES[rows].mean(axis=1, keepdims=True),
    summands=8,
)
FULL = ft.Setting(SUM, alpha=2, beta=2.0, eta=0.2, steps=10, x0=1.0)


@pytest.mark.parametrize("method", ["grid", "monte-carlo"])
def test_a_batch_of_all_the_data_is_the_full_gradient(method):
    whole = replace(FULL, batch_size=8)
    assert np.array_equal(ft.simulate(whole, paths=500).points, ft.simulate(FULL, paths=500).points)
    terms = ft.decompose(whole, method=method, paths=500).terms
    assert terms.pop("minibatch").upper == 0
    assert terms == ft.decompose(FULL, method=method, paths=500).terms


def test_the_extra_error_is_that_of_batches_without_replacement():
    result = ft.decompose(replace(FULL, batch_size=4), paths=40_000)
    gain = 0.2**2 * (1 - 0.8**20) / (1 - 0.8**2) / 2
    without, with_replacement = CENTRES.var(ddof=1) * (1 / 4 - 1 / 8), CENTRES.var() / 4
    for found, factor in ((result.gradient_noise, 1), (result.terms["minibatch"], gain)):
        assert agrees(found, factor * without)
        assert not agrees(found, factor * with_replacement)
