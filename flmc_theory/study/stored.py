"""A study's numbers as files, and back. A file that is not whole is named, and never judged."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from flmc_theory.assumptions.facts import Facts
from flmc_theory.checks import InputError, refusing
from flmc_theory.study import tables
from flmc_theory.study.folder import Folder, check_format
from flmc_theory.study.sweeps import as_sweeps

ABOUT, RESULTS, MARGINALS = "study.json", "results.csv", "marginals.csv"
KINDS_IN_ABOUT = {"setting": dict, "sweeps": list, "audit": dict, "versions": dict, "potential": dict}
RUN_IN_ABOUT = ("command", "method", "paths", "seed", "q", "lambda_star")
NUMBER_COLUMNS = {
    RESULTS: ("point", "value", "lower", "upper", "dim", "alpha", "beta", "eta", "steps", "batch_size", "q"),
    MARGINALS: ("level", "value"),
}
TEXT_COLUMNS = {
    RESULTS: ("sweep", "vary", "hold", "quantity", "method", "error"),
    MARGINALS: ("coordinate", "process"),
}


def study_files(
    results: pd.DataFrame, about: dict[str, Any], marginals: pd.DataFrame | None
) -> dict[str, bytes]:
    frames = {RESULTS: results} | ({} if marginals is None else {MARGINALS: marginals})
    shapes = {name: {"rows": len(frame), "columns": list(frame)} for name, frame in frames.items()}
    text = json.dumps(about | {"tables": shapes}, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    files = {ABOUT: text.encode(errors="backslashreplace")}
    return files | {name: tables.to_csv(frame) for name, frame in frames.items()}


def read_study(folder: Folder) -> tuple[pd.DataFrame, dict[str, Any], pd.DataFrame | None]:
    """A file that is byte for byte as we wrote it is whole. Any other may just have been saved again."""
    file = folder.path / ABOUT
    if not file.is_file():
        raise InputError(
            f"{folder.path} holds no finished study: it has no {ABOUT}. Run flmc check --out {folder.path}"
        )
    with _naming(file):
        content = file.read_bytes()
        about = json.loads(content, object_hook=partial(_Record, file))
        check_format(about, file)
        if not folder.has_written(ABOUT, content):
            _check_about(about)
            with refusing(f"{file} is damaged:"):
                as_sweeps(about["sweeps"])
        shapes = about.pop("tables", {})
    frames = {}
    for name in [RESULTS] + [MARGINALS] * (folder.path / MARGINALS).exists():
        with _naming(folder.path / name):
            content = (folder.path / name).read_bytes()
            if folder.was_replacing(name, content):
                raise ValueError("a run is replacing it, or was stopped while doing so; run that study again")
            frames[name] = table = tables.from_csv(content)
            if not folder.has_written(name, content):
                _check_table(name, table, shapes.get(name, {}))
                if name == RESULTS and name not in shapes:
                    _check_every_point_is_there(table, about)
    return frames[RESULTS], about, frames.get(MARGINALS)


class _Record(dict[str, Any]):
    """A table of study.json, at any depth. Whoever misses a key in it learns which file lacks it."""

    def __init__(self, file: Path, items: dict[str, Any]) -> None:
        super().__init__(items)
        self._file = file

    def __missing__(self, key: str) -> Any:
        raise InputError(f"{self._file} is damaged: it has no {key}")


@contextmanager
def _naming(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError:  # it already names its file
        raise
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{file} is damaged: {error}") from None


def _check_about(about: dict[str, Any]) -> None:
    for key, kind in (KINDS_IN_ABOUT | dict.fromkeys(RUN_IN_ABOUT, object)).items():
        if not isinstance(about[key], kind):
            raise ValueError(f"its {key} must be a {kind.__name__}; got {about[key]!r}")


def _check_table(name: str, table: pd.DataFrame, shape: dict[str, Any]) -> None:
    needed = dict.fromkeys([*TEXT_COLUMNS[name], *NUMBER_COLUMNS[name], *shape.get("columns", ())])
    if missing := [column for column in needed if column not in table]:
        raise ValueError(f"it lacks the columns {', '.join(missing[:8])}; it must be comma-separated")
    if len(table) != shape.get("rows", len(table)):
        raise ValueError(f"it has {len(table)} rows, and {shape['rows']} were written")
    for column in table:
        cells = table[column].dropna()
        texts = cells[[isinstance(cell, str) for cell in cells]]
        numeric = column in NUMBER_COLUMNS[name] or Facts.__annotations__.get(column) is float
        if len(texts) and (numeric or len(texts) < len(cells)):
            raise ValueError(f"row {texts.index[0] + 2} has the text {texts.iloc[0][:40]!r} under {column}")


def _check_every_point_is_there(results: pd.DataFrame, about: dict[str, Any]) -> None:
    """For a study.json that counts no rows. A point then had nine quantities by each route, or an error."""
    rows = results.assign(count=results["error"].notna() * 8 + 1).groupby(["sweep", "point"])
    found = dict(iter(rows))
    for sweep in about["sweeps"]:
        for position, value in enumerate(sweep["values"]):
            point = found.get((sweep["name"], position))
            if point is not None:
                by_route = point.groupby("method")["count"].sum()
                simulated = about["method"] == "auto" and point.eval("steps <= 3000 and beta <= 100").all()
                if by_route.min() >= 9 and ("monte-carlo" in by_route or not simulated):
                    continue
            raise ValueError(f"it lacks rows of sweep {sweep['name']!r} at {sweep['vary']} = {value}")
