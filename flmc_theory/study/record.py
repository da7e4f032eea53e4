"""A finished study, in memory and on disk."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from flmc_theory import checks, plots
from flmc_theory.checks import InputError
from flmc_theory.estimate import strict_json
from flmc_theory.plots.summary import headlines
from flmc_theory.study import tables
from flmc_theory.study.folder import Folder, check_format
from flmc_theory.theory.claims import parse_claims
from flmc_theory.theory.verdicts import judge

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ABOUT, RESULTS, VERDICTS, MARGINALS = "study.json", "results.csv", "verdicts.csv", "marginals.csv"
FIGURES = ("terms", "distances", "gibbs", "marginals")
DRAWN = ("report.html", "verdicts.tex", *(f"{name}.{kind}" for name in FIGURES for kind in ("png", "pdf")))
OUTPUTS = (ABOUT, RESULTS, VERDICTS, MARGINALS, *DRAWN)
NEEDED_COLUMNS = ("sweep", "vary", "hold", "point", "quantity", "value", "lower", "upper", "method", "error")


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """`results` has a row per point, quantity and method. `about` says how to reproduce them."""

    results: pd.DataFrame
    about: dict[str, Any]
    marginals: pd.DataFrame | None = None

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """A row per sweep, quantity and bound."""
        return judge(
            self.results, {each["name"]: parse_claims(each["claims"]) for each in self.about["sweeps"]}
        )

    @property
    def failures(self) -> list[str]:
        """A line for each computation that failed, with its cause."""
        failed = self.results[self.results["error"].notna()].to_dict("records")
        lines = [
            f"{row['sweep']}, at {row['vary']} = {row[row['vary']]:g}, by {row['method']}: {row['error']}"
            for row in failed
        ]
        return lines + ([f"marginals: {error}"] if (error := self.about.get("marginals_error")) else [])

    def to_frame(self) -> pd.DataFrame:
        return self.results.copy()

    def to_dict(self) -> dict[str, Any]:
        frames = {"verdicts": self.verdicts, "results": self.results, "marginals": self.marginals}
        records = {name: frame.to_dict("records") for name, frame in frames.items() if frame is not None}
        return strict_json({"about": self.about, "failures": self.failures} | records)

    def plot(self, what: str = "terms", **options: Any) -> "Figure":
        """One of FIGURES. `width`, `font_size` and, but for the marginals, `panels` fit it to a page."""
        what = checks.choice("what", what, FIGURES[: -1 if self.marginals is None else None])
        return getattr(plots, f"{what}_figure")(
            self.marginals if what == "marginals" else self.results, **options
        )

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the tables, the figures and the report. Returns where any files that you had edited went."""
        about = json.dumps(self.about, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
        files = {ABOUT: about.encode(), RESULTS: tables.to_csv(self.results)}
        if self.marginals is not None:
            files[MARGINALS] = tables.to_csv(self.marginals)
        home = Folder(folder)
        home.claim(OUTPUTS)
        # The numbers first: they must survive whatever happens while drawing.
        return home.write(files, remove_others=True) + self.draw(folder)

    def draw(
        self,
        folder: str | os.PathLike[str],
        width: float | None = None,
        font_size: float | None = None,
        panels: Sequence[str] | None = None,
    ) -> list[Path]:
        """Write the verdicts, the figures and the report alone. Returns what `save` does."""
        drawn = plots.render(
            self.results,
            self.verdicts,
            self.about,
            width=width,
            font_size=font_size,
            panels=panels,
            marginals=self.marginals,
        )
        return Folder(folder).write({VERDICTS: tables.to_csv(self.verdicts)} | drawn)

    def __repr__(self) -> str:
        setting = ", ".join(
            f"{key}={value}" for key, value in self.about["setting"].items() if value is not None
        )
        sweeps = [f"  {each['name']}: {len(each['values'])} points" for each in self.about["sweeps"]]
        failures = [f"Failed: {line}" for line in self.failures]
        return "\n".join([f"Study ({setting})", *sweeps, *failures, *headlines(self.verdicts, self.results)])


def load(folder: str | os.PathLike[str]) -> Study:
    """Open a folder that `flmc check` or `Study.save` wrote. Nothing is simulated."""
    home = Path(folder).expanduser()
    if not (home / ABOUT).is_file():
        raise InputError(f"{home} holds no finished study: it has no {ABOUT}. Run flmc check --out {home}")
    file = home / ABOUT
    try:
        about = json.loads(file.read_bytes())
        check_format(about, file)
        if missing := [key for key in ("setting", "sweeps") if key not in about]:
            raise ValueError(f"it has no {' and no '.join(missing)}")
        file = home / RESULTS
        results = tables.from_csv(file.read_bytes())
        if missing := [column for column in NEEDED_COLUMNS if column not in results]:
            raise InputError(f"{file} lacks the columns {', '.join(missing)}; it must be comma-separated")
        file = home / MARGINALS
        return Study(results, about, tables.from_csv(file.read_bytes()) if file.exists() else None)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{file} is damaged: {error}") from None
