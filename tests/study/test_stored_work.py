"""One writer to a folder, no verdict from a damaged file, and no stale point."""

import io
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import flmc_theory as ft
from flmc_theory.cli import main
from flmc_theory.study import folder as folders
from flmc_theory.study.jobs import Job

pytestmark = pytest.mark.usefixtures("undrawn")

FORMAT_1 = Path(__file__).parents[1] / "cli/format_1"
SETTING = ft.Setting(ft.potentials.holder_well())
SWEEP = {"vary": "steps", "values": [2, 4]}
QUICK = {"method": "monte-carlo", "paths": 200, "lambda_star": 0.3, "workers": 1}


@pytest.fixture(params=["as released", "saved today"])
def stored(request, tmp_path, undrawn):
    if request.param == "as released":
        return shutil.copytree(FORMAT_1, tmp_path / "out")
    ft.load(FORMAT_1).save(tmp_path / "out")
    return tmp_path / "out"


def snapshot(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def assert_plot_names(file, capsys):
    before = snapshot(file.parent)
    assert main(["plot", str(file.parent)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert file.name in line
    assert snapshot(file.parent) == before


def test_a_folder_is_closed_to_others_until_its_writer_is_killed(tmp_path, computed):
    study = ft.load(FORMAT_1)
    code = "from flmc_theory.study.folder import sole_writer\nwith sole_writer('.'): input('held\\n')"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) as writer:
        assert writer.stdout.readline().strip() == b"held"
        for write in (study.save, study.draw, lambda out: ft.check(SETTING, SWEEP, out=out, **QUICK)):
            with pytest.raises(ft.InputError, match="another flmc is writing"):
                write(tmp_path)
        assert (computed, list(snapshot(tmp_path))) == ([], [folders.LOCK])
        writer.kill()
    study.save(tmp_path)
    assert ft.load(tmp_path).results.equals(study.results)
    assert folders.LOCK not in snapshot(tmp_path)


def test_a_study_holds_its_folder_while_it_computes(tmp_path, monkeypatch):
    refusals, rows = [], Job.rows

    def intruded(job, threads):
        with ThreadPoolExecutor(1) as other:
            refusals.append(str(other.submit(ft.load(FORMAT_1).save, tmp_path).exception()))
        return rows(job, threads)

    monkeypatch.setattr(Job, "rows", intruded)
    assert ft.check(SETTING, SWEEP, out=tmp_path, **QUICK).failures == []
    assert ["another flmc" in refusal for refusal in refusals] == [True, True]


def test_verdicts_are_not_drawn_beside_another_studys_results(stored):
    study = ft.load(stored)
    with pytest.raises(ft.InputError, match="another study's results"):
        replace(study, results=study.results.assign(value=1.0)).draw(stored)


def test_a_table_cut_short_anywhere_is_named(stored, capsys):
    file = stored / "results.csv"
    whole = file.read_bytes()
    row_ends = [place + 1 for place, byte in enumerate(whole[:-1]) if byte == ord("\n")]
    for end in [*row_ends[::9], *row_ends[-3:], 0, 30, row_ends[5] + 70, len(whole) - 20]:
        file.write_bytes(whole[:end])
        assert_plot_names(file, capsys)


def test_a_released_table_that_lost_just_its_last_simulation_is_named(tmp_path):
    study = ft.load(shutil.copytree(FORMAT_1, tmp_path / "out"))
    both = pd.concat([study.results, study.results.assign(method="monte-carlo")])
    (tmp_path / "out/study.json").write_text(json.dumps(study.about | {"method": "auto"}))
    both.to_csv(tmp_path / "out/results.csv", index=False)
    assert len(ft.load(tmp_path / "out").results) == 72
    both[:-9].to_csv(tmp_path / "out/results.csv", index=False)
    with pytest.raises(ft.InputError, match=r"results\.csv .* eta = 0\.0125"):
        ft.load(tmp_path / "out")


@pytest.mark.parametrize("column", ["value", "eta", "B1"])
def test_text_among_numbers_is_named(stored, column, capsys):
    table = pd.read_csv(stored / "results.csv", dtype=str)
    table.loc[7, column] = "#VALUE!"
    table.to_csv(stored / "results.csv", index=False)
    assert_plot_names(stored / "results.csv", capsys)


def test_a_study_json_that_lacks_a_key_is_named(stored, capsys):
    file = stored / "study.json"
    about = json.loads(file.read_bytes())
    without = [{key: about[key] for key in about if key != lost} for lost in about if lost != "tables"]
    sweep = {key: value for key, value in about["sweeps"][0].items() if key != "claims"}
    for damaged in [
        *without,
        about | {"sweeps": [sweep]},
        about | {"sweeps": [3]},
        about | {"audit": "x"},
        [],
    ]:
        file.write_text(json.dumps(damaged))
        assert_plot_names(file, capsys)


@pytest.mark.parametrize("style", [{}, {"float_format": "%.15g", "encoding": "utf-8-sig", "quoting": 1}])
def test_a_table_that_was_only_saved_again_opens(stored, style):
    before = ft.load(stored)
    pd.read_csv(stored / "results.csv").assign(note="mine").to_csv(stored / "results.csv", **style)
    assert ft.load(stored).verdicts["verdict"].equals(before.verdicts["verdict"])
    assert main(["plot", str(stored)]) == 0


def test_a_save_that_stopped_between_its_files_is_not_judged(stored, monkeypatch):
    study, write = ft.load(stored), folders._write_atomically
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(
            folders,
            "_write_atomically",
            lambda file, data: 1 / 0 if file.suffix == ".csv" else write(file, data),
        )
        replace(study, results=study.results.assign(seed=1), about=study.about | {"seed": 1}).save(stored)
    with pytest.raises(ft.InputError, match=r"results\.csv .* run that study again"):
        ft.load(stored)


def test_fitted_figures_go_beside_the_full_ones(stored, monkeypatch):
    names = ("terms.pdf", "report.html", "verdicts.tex")
    monkeypatch.setattr(
        "flmc_theory.report.page.render", lambda *tables, **page: dict.fromkeys(names, repr(page).encode())
    )
    main(["plot", str(stored)])
    before = snapshot(stored)
    main(["plot", str(stored), "--panel", "eta at fixed time", "--width", "3.25"])
    changed = {name for name, content in snapshot(stored).items() if content != before.get(name)}
    assert changed == {"terms-3.25in-eta-at-fixed-time.pdf", folders.MANIFEST}


@pytest.mark.parametrize(
    "reading",
    [
        "np.memmap(folder / 'data', 'u1')[0]",
        "np.fromregex(folder / 'data', '(.)', [('a', 'i')])['a'][0]",
        "pd.read_table(folder / 'data', header=None).iloc[0, 0]",
        "mapped[0]",
        "renamed(path, 'u1')[0]",
    ],
)
def test_a_changed_data_file_is_never_taken_for_the_old_one(tmp_path, reading):
    file = tmp_path / "data"
    file.write_bytes(b"1")
    names = {"np": np, "pd": pd, "folder": tmp_path, "path": str(file), "renamed": np.memmap}
    names["mapped"] = np.memmap(file, "u1")
    # The data matter only beyond x = 1000, where the fingerprint takes no values of f.
    potential = ft.Potential.separable(
        eval(f"lambda x: x**2 + (x > 1000) * {reading}", names), lambda x: 2 * x
    )
    before = potential.fingerprint
    with file.open("r+b") as stream:
        stream.write(b"2")
    assert before is None or potential.fingerprint != before


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
@pytest.mark.parametrize(
    ("command", "spelled"),
    [("audit", "gamma"), ("check --help", "beta"), ("plot {}", "eta"), ("audit --alpha β", "'beta'")],
)
def test_output_is_printed_in_any_encoding(tmp_path, monkeypatch, encoding, command, spelled):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    monkeypatch.setattr(sys, "stderr", stream)
    old = shutil.copytree(FORMAT_1, tmp_path / "old")
    assert main([word.format(old) for word in command.split()]) == (2 if "β" in command else 0)
    printed = stream.buffer.getvalue().decode(encoding)
    assert spelled in printed
    assert "\\u" not in printed


@pytest.mark.parametrize(
    "text",
    [
        "[setting]\nq = 25",
        "[sweep]\nvary = 'q'\nvalues = [2, 25]",
        "[sweep]\nvary = 'steps'\nvalues = [2]\nsetting = {q = 25}",
    ],
)
def test_an_order_above_20_is_refused_before_any_work(tmp_path, computed, text):
    (tmp_path / "study.toml").write_text(text)
    for refused in (
        lambda: ft.check(tmp_path / "study.toml", out=tmp_path / "out"),
        lambda: ft.bound(SETTING, 25),
    ):
        with pytest.raises(ft.InputError, match="q must be from 1 to 20; got 25"):
            refused()
    assert (computed, (tmp_path / "out").exists()) == ([], False)
