import json
import math

from hypothesis import given
from hypothesis import strategies as st

import flmc_theory as ft


@given(st.floats(-1e6, 1e6), st.floats(1e-12, 10))
def test_a_printed_interval_holds_the_computed_one(value, error):
    estimate = ft.Estimate.around(value, error, "grid", "numerical")
    low, high = json.loads(str(estimate).partition(" ")[2])
    rounding = 1e-14 * (abs(value) + error)
    assert low - rounding <= estimate.lower <= estimate.upper <= high + rounding


def test_json_is_strict():
    estimate = ft.Estimate(math.nan, -math.inf, math.inf, "grid", "numerical", "why")
    stored = json.loads(json.dumps(estimate.to_dict(), allow_nan=False))
    assert (stored["value"], stored["lower"], stored["upper"]) == (None, "-inf", "inf")
