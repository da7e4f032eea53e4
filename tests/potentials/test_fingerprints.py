"""A script is recognised in another process, and no change to it is missed."""

import json
import os
import subprocess
import sys

import pytest

from flmc_theory import Potential
from flmc_theory.potentials.loading import load_potential

# Each number matters only beyond x = 1000, where the fingerprint takes no values of f.
SCRIPT = """
import abc, enum, functools, sys
import numba, numpy as np, pandas as pd
from scipy.special import erf
import flmc_theory as ft
import helper
from kit import deep

GLOBAL, NAMES, TABLE = 1.01, {"a", "b", "c", "dd"}, pd.DataFrame({"a": [1.02], "b": ["text"]})
RANDOM = np.random.default_rng(103).random(3)

class Kind(enum.Enum):
    LOW = 1.04

class Base(abc.ABC):
    def size(self):
        return 1.05

class Model(Base):
    def __init__(self):
        self.height, self.cycle = 1.06, self.size
    def size(self):
        return super().size() * self.height * self.late
    @functools.cached_property
    def late(self):
        return 1.07

class Scaled:
    def __init__(self, function, factor):
        functools.update_wrapper(self, function)
        self.factor = factor
    def __call__(self):
        return self.factor * self.__wrapped__()

@functools.cache
def cached(n=1.08):
    return n

def closure(value):
    return lambda: value

model, closed, scaled = Model(), closure(1.09), Scaled(lambda: 1, 1.11)
jitted = numba.njit(lambda: 1.12)

def v(x):
    import math
    numbers = [GLOBAL, len(NAMES), TABLE["a"][0], RANDOM[0], Kind.LOW.value, model.cycle(), cached()]
    numbers += [closed(), scaled(), jitted.py_func(), helper.HEIGHT, deep.size()]
    numbers += [erf(1), np.linalg.norm([1.0])]
    return x**2 + (x > 1000) * math.prod(numbers)

well = ft.Potential.separable(v, lambda x: 2 * x, dim=2)
"""
FILES = {"model.py": SCRIPT, "helper.py": "HEIGHT = 1.13", "kit/deep.py": "def size(): return 1.14"}


def write(folder, before="", after=""):
    (folder / "kit").mkdir(exist_ok=True)
    for name, text in FILES.items():
        (folder / name).write_text(text.replace(before, after))


def fingerprint(folder):
    return load_potential(potential="model.py:well", folder=folder).fingerprint


@pytest.mark.parametrize("number", ["103", '"dd"', *(f"1.{n:02}" for n in range(1, 15) if n not in (3, 10))])
def test_no_change_is_missed(tmp_path, number):
    write(tmp_path)
    before = fingerprint(tmp_path)
    write(tmp_path, number, number.replace("1", "2").replace("dd", "ee"))
    assert None is not before != fingerprint(tmp_path) is not None


def test_a_script_and_a_file_are_recognised_in_other_processes_and_after_use(tmp_path):
    write(tmp_path)
    with (tmp_path / "model.py").open("a") as script:
        script.write(
            "if __name__ == '__main__':\n"
            "    import json\n"
            "    first, _ = well.fingerprint, well.f_star\n"
            "    print(json.dumps([first, well.fingerprint]))\n"
        )
    runs = [
        subprocess.check_output(
            [sys.executable, "-B", "model.py"], cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    ]
    (only,) = {each for run in runs for each in json.loads(run)}
    assert only is not None
    assert fingerprint(tmp_path) == fingerprint(tmp_path)


def test_a_function_that_imports_the_users_module_at_each_call_is_not_recognised(tmp_path, monkeypatch):
    (tmp_path / "my_walls.py").write_text("def v(x):\n    return x**2\n")
    monkeypatch.syspath_prepend(tmp_path)

    def v(x):
        if x.max() > 1000:
            import my_walls

            return my_walls.v(x)
        return x**2

    assert Potential.separable(v, lambda x: 2 * x).fingerprint is None
