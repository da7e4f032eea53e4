import shutil
from pathlib import Path

import pytest

import flmc_theory
from flmc_theory.study.provenance import numerical_code


@pytest.mark.parametrize(
    ("file", "old", "new", "kept"),
    [
        ("samplers/fla.py", "x - step", "x + step", False),
        ("study/jobs.py", "(1, 100)", "(1, 99)", False),
        ("samplers/fla.py", "The fractional", "A fractional", True),
        ("quantities/catalog.py", "error from the step size", "the price of a step", True),
        ("judging/thresholds.py", "1e-3", "2e-3", True),
    ],
)
def test_stored_points_outlive_all_edits_but_those_to_what_computes_them(
    file, old, new, kept, tmp_path, monkeypatch
):
    before, copy = numerical_code(), tmp_path / "flmc_theory"
    shutil.copytree(Path(flmc_theory.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    source = (copy / file).read_text(encoding="utf-8")
    assert old in source
    (copy / file).write_text(source.replace(old, new), encoding="utf-8")
    monkeypatch.setattr(flmc_theory, "__file__", str(copy / "__init__.py"))
    assert (numerical_code.__wrapped__() == before) is kept
