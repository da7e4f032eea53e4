import csv
import io
import math
import struct

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flmc_theory.study import tables


def cells(rows):
    return list(csv.DictReader(io.StringIO(tables.to_csv(pd.DataFrame(rows)).decode(), newline="")))


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=30))
def test_floats_keep_every_bit(values):
    table = tables.from_rows([{"value": value} for value in values])
    for read in (table, tables.from_csv(tables.to_csv(table))):
        assert [struct.pack("d", each) for each in read["value"]] == [
            struct.pack("d", each) for each in values
        ]


@given(st.text(st.sampled_from("=+-@'\" ,;\t\r\n1e.aη"), min_size=1))
def test_text_comes_back_as_it_was(text):
    assert tables.from_rows([{"sweep": text, "point": 0}])["sweep"].tolist() == [text]


@pytest.mark.parametrize("text", ["NA", "null", "nan", "1", "007", "True", "None"])
def test_text_that_looks_like_something_else_stays_text(text):
    assert tables.from_rows([{"sweep": text}])["sweep"].tolist() == [text]


@pytest.mark.parametrize("text", ["=1+1", "+eta", "-log(eta)", "@SUM(A1)", "\t=1", " =1", "-1+2"])
def test_a_spreadsheet_gets_no_formula(text):
    assert cells([{"sweep": text}]) == [{"sweep": f"'{text}"}]


def test_numbers_stay_numbers_for_other_readers():
    rows = [{"x0": "-1.5", "steps": 40, "paths": None}, {"x0": "-1e-07", "steps": math.inf, "paths": 100}]
    assert cells(rows) == [
        {"x0": "-1.5", "steps": "40", "paths": ""},
        {"x0": "-1e-07", "steps": "inf", "paths": "100"},
    ]
