import math

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from experiments import catalog, tables
from experiments.__main__ import main


def test_a_misspelt_name_gets_one_line_before_anything_runs(tmp_path, capsys):
    assert main(["paths", "escpe", "--out", str(tmp_path)]) == 2
    assert capsys.readouterr().err == "error: there is no experiment 'escpe'; did you mean escape?\n"
    assert not list(tmp_path.iterdir())


def test_a_quick_run_leaves_the_published_figures_alone(tmp_path, monkeypatch, capsys):
    published = tmp_path / "figures"
    published.mkdir()
    monkeypatch.setattr(catalog, "FIGURES", published)
    monkeypatch.setattr("experiments.__main__.QUICK_FIGURES", tmp_path / "quick")
    assert main(["--quick", "stable-densities", "--out", str(published / ".." / "figures")]) == 2
    assert "would overwrite" in capsys.readouterr().err
    assert main(["--quick", "Stable_Densities"]) == 0
    assert {file.suffix for file in (tmp_path / "quick").iterdir()} == {".csv", ".png", ".pdf"}
    assert not list(published.iterdir())


@pytest.mark.parametrize(
    "name", ["stable-densities", "stable-motion", "paths", "unbounded-drift", "gibbs-map"]
)
def test_published_numbers_are_what_the_code_computes(name, tmp_path):
    catalog.compute(name, tmp_path, quick=False)
    fresh, published = (pd.read_csv(folder / f"{name}.csv") for folder in (tmp_path, catalog.FIGURES))
    pd.testing.assert_frame_equal(fresh, published, rtol=1e-4, atol=1e-5)


def test_every_figure_is_published_with_its_numbers_and_shown_in_the_docs():
    files = list(catalog.FIGURES.iterdir())
    expected = {f"{name}.{kind}" for name in catalog.EXPERIMENTS for kind in ("png", "pdf", "csv")}
    assert expected <= {file.name for file in files}
    assert sum(file.stat().st_size for file in files) < 10e6
    docs = "".join(page.read_text("utf-8") for page in catalog.FIGURES.with_name("docs").glob("*.md"))
    assert [name for name in catalog.EXPERIMENTS if f"figures/{name}.png" not in docs] == []


sizes = st.just(0.0) | st.floats(1e-12, 1e12)


@given(sizes, st.sampled_from([-1, 1]), sizes, sizes)
def test_rounding_never_narrows_an_interval_and_barely_widens_it(size, sign, below, above):
    value = sign * size
    exact = {"value": value, "lower": value - below, "upper": value + above}
    row = tables.rounded(pd.DataFrame([exact])).iloc[0]
    unit = max((below + above) / 100, size / 1e4)
    assert row.lower <= row.value <= row.upper
    assert -1e-6 * unit <= exact["lower"] - row.lower <= 1.001 * unit
    assert -1e-6 * unit <= row.upper - exact["upper"] <= 1.001 * unit
    assert row.value == pytest.approx(value, abs=unit)


def test_rounding_keeps_infinite_and_undefined_estimates():
    table = pd.DataFrame({name: [math.inf, math.nan, 0.0] for name in ("value", "lower", "upper")})
    pd.testing.assert_frame_equal(tables.rounded(table), table)
