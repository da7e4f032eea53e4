"""Results on standard output: tables for people, or strict JSON. Users' text is never read as markup."""

import json
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    from flmc_theory.assumptions.audit import Audit
    from flmc_theory.study.record import Study
    from flmc_theory.theorems.bound import Decomposition

VERDICT_STYLES = {"sharp": "green", "violated": "bold red", "inconclusive": "dim", "not-applicable": "dim"}
PIPE_WIDTH = 160


def _console() -> Console:
    width = None if sys.stdout.isatty() else PIPE_WIDTH
    return Console(markup=False, highlight=False, emoji=False, width=width)


def _print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record, indent=1, allow_nan=False))


def _table(headings: list[str], rows: list[list[Any]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        table.add_column(Text(heading), overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell), style=VERDICT_STYLES.get(str(cell), "")) for cell in row))
    return table


def decomposition(result: "Decomposition", as_json: bool) -> None:
    if as_json:
        return _print_json(result.to_dict())
    console = _console()
    run = result.setting.to_dict() | {"q": f"{result.q:.6g}"}
    if result.paths:
        run |= {"paths": result.paths, "seed": result.seed}
    console.print(", ".join(f"{name} = {value}" for name, value in run.items() if value is not None))
    rows = [
        [name, found, found.method, found.kind if math.isfinite(found.value) else ""]
        for name, found in result.estimates.items()
    ]
    console.print(_table(["quantity", "value [interval]", "method", "interval"], rows))
    console.print(repr(result.bound))
    for note in result.notes():
        console.print(note)


def audit(found: "Audit", as_json: bool) -> None:
    if as_json:
        return _print_json(found.to_dict())
    _console().print(repr(found))


def study(finished: "Study", folder: Path, as_json: bool) -> None:
    from flmc_theory.report.summary import headlines
    from flmc_theory.report.tables import short_table

    if as_json:
        _print_json({"folder": str(folder)} | finished.to_dict())
    else:
        console = _console()
        verdicts = short_table(finished.judged)
        console.print(_table(list(verdicts.columns), verdicts.to_numpy().tolist()))
        for headline in headlines(finished.judged, finished.results):
            console.print(headline)
        console.print(f"\nReport: {folder / 'report.html'}", soft_wrap=True)
    for failure in finished.failures:
        print(f"flmc: failed: {failure}", file=sys.stderr)
