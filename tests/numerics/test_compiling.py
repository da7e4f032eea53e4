import ast
import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.extending import is_jitted

from flmc_theory.numerics import compiling

CALLER = """
from tiny.numerics.compiling import compiled
from tiny.callee import callee
caller = compiled()(lambda: callee())
"""
CALLEE = "from numba import njit\ncallee = njit(lambda: {})"


@pytest.fixture
def package(tmp_path):
    (tmp_path / "tiny/numerics").mkdir(parents=True)
    shutil.copy(compiling.__file__, tmp_path / "tiny/numerics")
    (tmp_path / "tiny/caller.py").write_text(CALLER)
    (tmp_path / "tiny/callee.py").write_text(CALLEE.format(1))
    return tmp_path / "tiny"


def value_and_cache_hits(package, **environment):
    code = "from tiny.caller import caller; print(caller(), sum(caller.stats.cache_hits.values()))"
    environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
    printed = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=package.parent, env=environment)
    return tuple(map(int, printed.split()))


def test_compiled_code_is_kept_until_a_function_that_it_calls_changes_in_another_file(package):
    assert value_and_cache_hits(package) == (1, 0)
    assert value_and_cache_hits(package) == (1, 1)
    (package / "callee.py").write_text(CALLEE.format(2))
    assert value_and_cache_hits(package) == (2, 0)


def test_it_runs_uncached_where_nothing_can_be_written(package):
    blocked = package / "__pycache__"
    blocked.touch()  # not even root can make a folder inside a file
    assert value_and_cache_hits(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (1, 0)


def test_compiled_functions_take_nothing_from_a_file_that_the_cache_does_not_watch():
    root, watched = Path(compiling.__file__).parents[2], compiling.compiled_sources()
    modules = {".".join(path.relative_to(root).with_suffix("").parts): text for path, text in watched.items()}
    for name, text in modules.items():
        assert b"cache=True" not in text or name == compiling.__name__
        functions = [each for each in vars(importlib.import_module(name)).values() if is_jitted(each)]
        used = {used for function in functions for used in function.py_func.__code__.co_names}
        for node in ast.parse(text).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("flmc_theory"):
                taken = used & {alias.asname or alias.name for alias in node.names}
                assert node.module in modules or taken <= {"InputError"}, (name, taken)
