import math
import re
import shutil
import subprocess

import pytest

from flmc_theory.judging.verdicts import judge
from flmc_theory.report.page import render
from flmc_theory.report.summary import headlines
from flmc_theory.report.tables import short_table
from flmc_theory.theorems.claims import parse_claims
from tests.synthetic import ETAS, SETTING, study_table, table

AWKWARD = '<script>alert(1)</script> $\\frac{ 50% & #1_a^b ~ \\input{missing} "Şimşekli" '
AWKWARD += "η 重量 Привет ą þ « | [x]\n*"
LONG = "M*sqrt(η)*exp(-lambda*t/β)*(1 + log(1 + k))/(m*batch_size + b*d)"


@pytest.fixture(scope="module")
def files():
    results = study_table().replace({"sweep": {"eta": AWKWARD}})
    verdicts = judge(
        results, {AWKWARD: parse_claims({"discretization": ["eta^2", "eta", "d^2*eta^0.5", LONG]})}
    )
    about = {"setting": SETTING | {"potential": AWKWARD}, "seed": 4711, "command": AWKWARD}
    about |= {"versions": {"numpy": "2.1.3"}, "sweeps": [{"name": AWKWARD, "values": [0.1]}]}
    return render(results, verdicts, about, panels=[AWKWARD])


def test_the_report_is_one_page_with_verdicts_first_and_its_seed_and_versions(files):
    page = files["report.html"].decode()
    assert {"terms.png", "terms.pdf", "distances.png", "distances.pdf", "verdicts.tex"} <= set(files)
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)"', page))
    parts = ["“eta^2” is violated", "<img", "<h2>Assumptions", "k<sup>1+r</sup>", "<td>4711", "numpy = 2.1.3"]
    assert sorted(parts, key=page.index) == parts


def test_users_text_stays_text_in_the_page(files):
    page = files["report.html"].decode()
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)" in page
    assert "“d^2*eta^0.5” holds but is loose" in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_table_compiles_with_users_text_in_it(files, tmp_path):
    (tmp_path / "verdicts.tex").write_bytes(files["verdicts.tex"])
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{verdicts}\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout
    assert "Overfull" not in run.stdout


def test_the_latex_table_has_the_verdicts_and_no_live_commands(files):
    text = files["verdicts.tex"].decode("ascii")
    assert r"\input" not in text
    assert r"\c{S}im\c{s}ekli" in text
    assert re.search(r"eta\{\\textasciicircum\}2.*\$1\.000\$.*\$2\.00\$.*violated", text)


def test_headlines_say_what_holds_in_a_few_sentences():
    results = study_table().query("sweep == 'eta'")
    lines = headlines(judge(results, {}), results)
    assert len(lines) <= 8
    for words in (
        "theorem holds for total",
        "C can be 0",
        "falls like η^1.00",
        "unconfirmed",
        "not under test",
    ):
        assert words in " ".join(lines)


def test_headlines_never_say_that_an_inapplicable_theorem_holds():
    results = table({"total": math.inf, "gibbs": 0.4}, M=math.nan, failed_assumption="no Hölder gradient")
    text = " ".join(headlines(judge(results, {}), results))
    assert "do not apply here. No Hölder gradient." in text
    assert "total is infinite" in text
    assert "holds" not in text


def test_the_short_table_has_a_column_per_sweep():
    verdicts = judge(table({"discretization": ETAS}), {"eta": parse_claims({"discretization": "eta^2"})})
    assert short_table(verdicts).to_dict("list") == {
        "quantity": ["discretization"] * 2,
        "bound": ["B1 + B2", "eta^2"],
        "η → 0 at fixed time": ["loose, η^1.00", "violated, η^1.00"],
    }
