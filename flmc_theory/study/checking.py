"""The main job: run a study."""

import json
import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import fields
from pathlib import Path
from typing import Any

from flmc_theory.assumptions.audit import audit
from flmc_theory.checks import InputError
from flmc_theory.estimate import Estimate, strict_json
from flmc_theory.setting import Setting
from flmc_theory.study import planning, tables
from flmc_theory.study.defaults import default_sweeps, with_affordable_paths
from flmc_theory.study.folder import FORMAT_VERSION, sole_writer
from flmc_theory.study.jobs import Job, Outcome, Rows
from flmc_theory.study.options import POTENTIAL_KEYS, Run, overridden, read_options, setting_of
from flmc_theory.study.progress import Reporter
from flmc_theory.study.provenance import versions
from flmc_theory.study.record import OUTPUTS, Study
from flmc_theory.study.running import outcomes_of
from flmc_theory.study.study_file import read_study_file
from flmc_theory.study.sweeps import Sweep, as_sweeps
from flmc_theory.theorems.bound import with_bound


def check(
    setting: Setting | str | os.PathLike[str] | None = None,
    sweeps: Any = None,
    *,
    out: str | os.PathLike[str] | None = None,
    q: float | None = None,
    lambda_star: float | None = None,
    method: str | None = None,
    paths: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool | None = None,
) -> Study:
    """Sweep a setting, measure each point and judge the bounds: all that `flmc check` does.

    `setting` is a Setting or the path of a study file, whose values the other arguments override. `sweeps`
    are Sweep objects, dicts of the same keys, or a study file to take them from; the default is to sweep η,
    k, β and d. With `out`, each point is stored as it finishes, a later call reuses it, and the study is
    saved there. A point that fails does not raise: see `Study.failures`.
    """
    given = read_options(
        {"q": q, "lambda_star": lambda_star, "method": method, "paths": paths, "seed": seed}
        | {"workers": workers, "scheduler": scheduler, "out": out and Path(out)}
    )
    if isinstance(sweeps, str | os.PathLike):
        sweeps = read_study_file(Path(sweeps))[1]
    if isinstance(setting, str | os.PathLike):
        from_file, listed = read_study_file(Path(setting))
        given, sweeps = overridden(from_file, given), listed if sweeps is None else sweeps
    elif not isinstance(setting, Setting | None):
        raise InputError(f"setting must be a Setting or the path of a study file; got {setting!r}")
    base = setting if isinstance(setting, Setting) else setting_of(given)
    return run_study(base, None if sweeps is None else as_sweeps(sweeps), given, Reporter(progress))


def run_study(
    base: Setting,
    sweeps: list[Sweep] | None,
    options: Mapping[str, Any],
    reporter: Reporter,
    command: str | None = None,
) -> Study:
    run, resize = Run.of(options), planning.resizer(base.potential)
    base.potential.search_from(base.start[None])
    audit(base.potential, base.alpha, base.beta)  # it refuses given constants that do not hold
    notices: list[str] = []  # held back, so that a refusal is the only line
    if sweeps is None:
        sweeps = as_sweeps(default_sweeps(base, resize, run.method, notices.append))
        run = with_affordable_paths(run, base, notices.append)
    points = planning.plan(base, sweeps, run, resize)
    comparison = planning.marginals_job(base, run)
    jobs = [job for point in points for job in point.jobs] + ([comparison] if comparison else [])
    source = {key: options[key] for key in POTENTIAL_KEYS if key in options}
    about = {
        "format_version": FORMAT_VERSION,
        "versions": versions(),
        "command": command,
        "potential": source or {"potential": base.potential.name},
        "setting": base.to_dict(),
        "method": run.method,
        "paths": run.paths_for(base),
        "seed": run.seed,
        "q": run.q,
        "lambda_star": run.lambda_star,
        "audit": None,  # once f* can fall no further
        "sweeps": [sweep.to_dict() for sweep in sweeps],
    }
    with sole_writer(options["out"]) if "out" in options else nullcontext() as folder:
        if folder:
            folder.claim(OUTPUTS)
        for notice in notices:
            reporter.say(notice)
        outcomes = outcomes_of(jobs, run, folder, reporter)
        about["audit"] = audit(base.potential, base.alpha, base.beta).to_dict()
        marginals = outcomes[comparison] if comparison else None
        if isinstance(marginals, str):
            about["marginals_error"], marginals = marginals, None
        study = Study(
            tables.from_rows(_in_column_order([row for point in points for row in _rows(point, outcomes)])),
            json.loads(json.dumps(strict_json(about), default=str)),
            tables.from_rows(marginals) if marginals else None,
        )
        if folder:
            reporter.announce_kept(study.save(folder.path))
    return study


def _rows(point: planning.Point, outcomes: Mapping[Job, Outcome]) -> Rows:
    rows: Rows = []
    for job in point.jobs:
        outcome = outcomes[job]
        if isinstance(outcome, str):
            rows.append(_failed_row(job, outcome))
        # Where the grid could not represent a law, "auto" has already given the Monte Carlo rows.
        elif not any(row["quantity"] and row["method"] == outcome[0]["method"] for row in rows):
            rows += map(with_bound, outcome)
    return [point.place | row for row in rows]


def _failed_row(job: Job, error: str) -> dict[str, Any]:
    x0 = job.setting.x0
    run = {"x0": ",".join(map(repr, x0)) if isinstance(x0, tuple) else repr(x0), "q": job.q, "seed": job.seed}
    empty = dict.fromkeys(["quantity", *(field.name for field in fields(Estimate))])
    return job.setting.to_dict() | run | {"paths": job.paths} | empty | {"method": job.method, "error": error}


def _in_column_order(rows: Rows) -> Rows:
    """Every row with every column, in an order that does not depend on which points failed."""
    columns = dict.fromkeys(
        key for row in sorted(rows, key=len, reverse=True) for key in row if key != "error"
    )
    return [columns | {"error": None} | row for row in rows]
