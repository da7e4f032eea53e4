"""A seeded slice of the zoo, and controls which show that it can fail."""

import random

import pytest

from experiments.validation import zoo
from experiments.validation.zoo_potentials import FRESH, KNOWN, Entry

LINES = [entry for entry in KNOWN + FRESH if entry.dim == 1]
NORMAL = Entry("normal", "x^2/2", "x*x/2")


@pytest.mark.parametrize("entry", random.Random(0).sample(LINES, 1), ids=lambda entry: entry.name)
def test_every_form_is_right(entry):
    assert [found for found in zoo.examine(entry) if found[1] != "right"] == []


@pytest.mark.parametrize(("truth", "fault"), [((0, 0.25001), "gibbs"), ((1e-6, 0.25), "f*")])
def test_a_small_error_is_caught(monkeypatch, truth, fault):
    assert zoo.by_quadrature(NORMAL) == pytest.approx((0, 1 / (2 * zoo.BETA)), abs=1e-10)
    monkeypatch.setattr(zoo, "by_quadrature", lambda _: truth)
    _, outcome, why = next(zoo.examine(NORMAL))
    assert (outcome, why.split()[0]) == ("wrong", fault)
    assert ";" not in why
