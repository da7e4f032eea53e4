"""The downstream folders keep their order, and the paper's names stay where they are declared."""

import ast
import re
from pathlib import Path

import pytest

import flmc_theory
from flmc_theory.report.reasons import REASONS

ROOT = Path(flmc_theory.__file__).parent
ORDER = ("theorems", "judging", "plots", "report", "study", "cli")
SOURCES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in ROOT.rglob("*")
    if path.suffix in (".py", ".jinja")
}


def rank(module):
    folder = re.split("[./]", module)[0]
    return ORDER.index(folder) if folder in ORDER else -1


def test_no_import_runs_upward():
    upward = [
        (name, module)
        for name, source in SOURCES.items()
        if name.endswith(".py") and name not in ("__init__.py", "__main__.py")
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("flmc_theory")
        for module in (f"{node.module}.{each.name}".removeprefix("flmc_theory.") for each in node.names)
        if rank(module) > rank(name)
    ]
    assert upward == []


def test_the_parts_of_the_bound_are_named_in_three_files_at_most():
    assert len([name for name, source in SOURCES.items() if re.search(r"\bB_?[1-5]\b", source)]) <= 3


@pytest.mark.parametrize("word", ["discretization", "mixing", '"drift"', '"total"', "X1", "X2", "X3", '"pi"'])
def test_judging_drawing_and_reporting_name_no_quantity_or_process(word):
    assert [name for name, source in SOURCES.items() if 1 <= rank(name) <= 3 and word in source] == []


def test_every_reason_that_judging_can_give_has_a_sentence_and_no_other_does():
    source = SOURCES["judging/rules.py"] + SOURCES["judging/verdicts.py"]
    calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    given = [ast.unparse(call.args[0]) for call in calls if getattr(call.func, "id", "") == "because"]
    assert {kind for text in given for kind in re.findall(r"(?:^|else )'([a-z-]+)'", text)} <= set(REASONS)
    assert [kind for kind in REASONS if f'"{kind}"' not in source] == []
