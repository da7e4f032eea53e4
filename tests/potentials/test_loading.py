import subprocess
import sys
import threading

import cloudpickle
import numpy as np
import pytest

from flmc_theory import InputError, Potential, potentials
from flmc_theory.potentials.loading import load_potential

# Each number matters only beyond x = 1000, where the fingerprint takes no values of f.
MODEL = """
from dataclasses import dataclass
from pathlib import Path
import numpy as np
import flmc_theory as ft
import walls

GLOBAL = 1.0
DATA = np.loadtxt(Path(__file__).with_name("numbers.txt"))

@dataclass
class Wall:
    height: float
    def __call__(self, x):
        return self.height * (x > 1000) * (x.size in {1, 2, 3} or "a" in {"a", "b"})

def build(dim, extra=1.0):
    wall = Wall(1.0)
    return ft.Potential.separable(
        lambda x: x**2 + wall(x) * GLOBAL * DATA[0] * extra * walls.size() + (x > 2000), lambda x: 2 * x, dim
    )

ready = build(2)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "walls.py").write_text("def size():\n    return 1.0\n")
    (tmp_path / "numbers.txt").write_text("1.0 2.0")
    return tmp_path


def test_names_parameters_and_dimension_reach_the_built_in():
    loaded = load_potential(potential="Holder_Well", dim=3, params={"Gamma": 0.1})
    assert loaded.fingerprint == potentials.holder_well(3, gamma=0.1).fingerprint
    assert load_potential().fingerprint == potentials.holder_well().fingerprint


def test_parameters_fill_a_formula():
    assert load_potential(formula="a*x^2", dim=2, params={"a": 3}).f(np.ones((1, 2))) == 6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"potential": "holder-wel"}, "did you mean 'holder-well'"),
        ({"params": {"gama": 1}}, "did you mean 'gamma'"),
        ({"potential": "quadratic", "params": {"a": 1}}, "no parameters"),
        ({"potential": "power", "formula": "x^2"}, "one of"),
        ({"formula": "x^2", "params": {"a": 1}}, "'a' must be a name in the formula"),
        ({"formula": "x1^2 + x2^2", "dim": 1}, "dim must be 2"),
        ({"formula": "x^2 + x1^2"}, "not both"),
        ({"formula": "x^1.2"}, "needs abs"),
        ({"data": "a.csv"}, "target"),
        ({"potential": "model.py"}, "FILE.py:OBJECT"),
        ({"potential": "absent.py:f"}, "does not exist"),
        ({"potential": "model.py:absent"}, "its potentials are ready"),
        ({"potential": "model.py:GLOBAL"}, "got float"),
        ({"potential": "model.py:build", "params": {"wrong": 1}}, "wrong"),
    ],
)
def test_bad_options_are_named(options, cause, folder):
    with pytest.raises(InputError, match=cause):
        load_potential(**options, folder=folder)


def test_an_error_in_the_file_comes_with_its_line(tmp_path):
    (tmp_path / "broken.py").write_text("x = 1\ny = x / 0\n")
    with pytest.raises(InputError, match="ZeroDivisionError at line 2"):
        load_potential(potential="broken.py:y", folder=tmp_path)


@pytest.mark.parametrize(
    ("file", "before", "after"),
    [
        ("model.py", "x > 2000", "x > 3000"),
        ("model.py", "x > 1000", "x > 1001"),
        ("model.py", "GLOBAL = 1.0", "GLOBAL = 2.0"),
        ("model.py", "Wall(1.0)", "Wall(2.0)"),
        ("model.py", "extra=1.0", "extra=2.0"),
        ("walls.py", "1.0", "2.0"),
        ("numbers.txt", "1.0", "3.0"),
    ],
)
def test_any_edit_changes_the_fingerprint(folder, file, before, after):
    def fingerprint():
        return load_potential(potential="model.py:build", folder=folder).with_dim(3).fingerprint

    original = fingerprint()
    assert original == fingerprint()
    (folder / file).write_text((folder / file).read_text().replace(before, after))
    assert fingerprint() not in (original, None)


def test_fingerprints_tell_our_own_potentials_apart():
    y = np.arange(5.0)
    different = [
        *(potentials.holder_well(dim, shift=shift) for dim in (1, 2) for shift in (0.3, 0.3 + 1e-12)),
        *(potentials.power(2, scale=scale) for scale in (1, 2)),
        *(Potential.from_formula("a*x1^2 + x2^4", params={"a": a}) for a in (1, 1 + 1e-15)),
        *(potentials.robust_regression(y**2, y + [0, 0, 0, 0, nudge]) for nudge in (0, 1e-12)),  # noqa: RUF005
    ]
    assert len({potential.fingerprint for potential in different} - {None}) == len(different)


def test_what_cannot_be_read_has_no_fingerprint(tmp_path):
    lock, file = threading.Lock(), tmp_path / "scale.txt"
    file.write_text("1")
    assert Potential.separable(lambda x: x**2 + lock.locked(), lambda x: 2 * x).fingerprint is None
    assert Potential.separable(lambda x: x**2 + np.loadtxt(file), lambda x: 2 * x).fingerprint is None


def test_a_worker_without_the_files_gets_the_same_potential(folder):
    potential = load_potential(potential="model.py:build", dim=2, folder=folder)
    payload, fingerprint = cloudpickle.dumps(potential), potential.fingerprint
    for file in ("model.py", "walls.py", "numbers.txt"):
        (folder / file).unlink()
    script = (
        "import pickle, sys, numpy; p = pickle.load(sys.stdin.buffer);"
        "print(p.with_dim(3).f(numpy.ones((1, 3)))[0], p.fingerprint)"
    )
    worker = subprocess.run([sys.executable, "-c", script], input=payload, capture_output=True, check=True)
    assert worker.stdout.decode().split() == ["3.0", fingerprint]
