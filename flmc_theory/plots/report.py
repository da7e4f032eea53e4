"""Everything drawn from a study's tables: the figures, the LaTeX table and one self-contained page."""

import base64
import math
import re
from collections.abc import Mapping
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from flmc_theory.plots import figures, latex, laws, overview, style, summary, words
from flmc_theory.plots.panels import chosen_sweeps
from flmc_theory.theory.series import SYMBOLS, texts
from flmc_theory.theory.trends import decimals, number

MARGINALS_CAPTION = (
    "The distribution function of each coordinate under FLA and under π, from simulated quantiles. "
    "On this vertical scale a normal law is a straight line, and heavy tails bend away from it."
)
# An exponent in our own sentences, such as η^−1.00. Users' formulas are never passed through it.
_POWER = re.compile(r"(?<=[ηkβdB)])\^(−?\d+(?:\.\d+)?)")


def render(
    results: pd.DataFrame,
    verdicts: pd.DataFrame,
    about: Mapping[str, Any],
    *,
    width: float | None = None,
    font_size: float | None = None,
    panels: figures.Panels = None,
    marginals: pd.DataFrame | None = None,
) -> dict[str, bytes]:
    """The files by name. `width` (inches), `font_size` (points) and `panels` (sweeps) shape the figures."""
    page: dict[str, Any] = {"width": width, "font_size": font_size}
    drawn = {
        "terms": figures.terms_figure(results, panels=panels, **page),
        "distances": figures.distances_figure(results, panels=panels, **page),
    }
    if figures.moving_gibbs(chosen_sweeps(results, panels)):
        drawn["gibbs"] = figures.gibbs_figure(results, panels=panels, **page)
    captions = {name: figures.caption(results, name, panels) for name in drawn}
    if marginals is not None and len(marginals):
        drawn["marginals"] = laws.marginals_figure(marginals, **page)
        captions["marginals"] = MARGINALS_CAPTION
        if (count := marginals["coordinate"].nunique()) > laws.MOST_MARGINALS:
            captions["marginals"] += f" The first {laws.MOST_MARGINALS} of {count} coordinates are drawn."
    files = {
        f"{name}.{format}": style.figure_bytes(figure, format)
        for name, figure in drawn.items()
        for format in ("png", "pdf")
    }
    pictures = [
        {"name": name, "caption": captions[name], "inches": float(figure.get_figwidth())}
        | {"png": base64.b64encode(files[f"{name}.png"]).decode()}
        for name, figure in drawn.items()
    ]
    return files | {
        "verdicts.tex": latex.verdict_table(verdicts).encode(),
        "report.html": _page(results, verdicts, about, pictures).encode(errors="replace"),
    }


def _page(
    results: pd.DataFrame, verdicts: pd.DataFrame, about: Mapping[str, Any], pictures: list[Any]
) -> str:
    loader = jinja2.PackageLoader("flmc_theory.plots", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"shown": _shown, "powers": _powers}
    setting = about.get("setting", {})
    return environment.get_template("report.html.jinja").render(
        about=about,
        setting={SYMBOLS.get(name, name): value for name, value in setting.items() if value is not None},
        findings=summary.findings(verdicts, results),
        headers=overview.sweep_headers(verdicts),
        grid=overview.verdict_grid(verdicts),
        details={name: rows.to_dict("records") for name, rows in verdicts.groupby("sweep", sort=False)},
        headings={sweep.name: figures.heading(sweep) for sweep in chosen_sweeps(results, None)},
        pictures=pictures,
        audit=_audit_rows(about.get("audit") or {}),
        failures=_first_of_each_sweep(results, "error"),
        outside=_first_of_each_sweep(results, "failed_assumption"),
        summary=summary,
        overview=overview,
        words=words,
        decimals=decimals,
    )


def _audit_rows(audit: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The saved audit of the study's own setting, by topic."""
    if not audit:
        return []

    def constant(name: str, symbol: str) -> str:
        return f"{symbol} = {_shown(audit[name])} ({audit['origins'].get(name, 'derived')})"

    failed = {name: f"Fails: {witness['sentence']}" for name, witness in audit["witnesses"].items()}
    window = audit["q_window"]
    rows = {
        "Hölder gradient": failed.get("holder")
        or f"Holds with {constant('gamma', 'γ')} and {constant('M', 'M')}",
        "dissipativity": failed.get("dissipative")
        or f"Holds with {constant('m', 'm')} and {constant('b', 'b')}",
        "step size": "" if failed else f"η < m/M² = {_shown(audit['eta_max'])} in d = {audit['dim']}",
        "window for q": f"{_shown(window[0])} < q < {_shown(window[1])}" if window else "Empty",
        "minimum": constant("f_star", "f*"),
        "E f(W[k])": {True: "Finite", False: "Infinite", None: "Undecided"}[audit["mean_is_finite"]],
        "X3's drift": audit["drift_growth"],
    }
    return [(topic, text) for topic, text in rows.items() if text]


def _first_of_each_sweep(results: pd.DataFrame, column: str) -> dict[str, str]:
    """Each sweep's first text in this column, under where it arose; a repeated text is given once."""
    found: dict[str, tuple[str, str]] = {}
    for index, text in enumerate(texts(results, column)):
        if text and (sweep := results["sweep"].iloc[index]) not in found:
            vary = results["vary"].iloc[index]
            found[sweep] = (text, f"{sweep}, from {SYMBOLS[vary]} = {_shown(results[vary].iloc[index])}")
    places: dict[str, list[str]] = {}
    for text, place in found.values():
        places.setdefault(text, []).append(place)
    return {text: "; ".join(where) for text, where in places.items()}


def _shown(value: Any, style: str = ".6g") -> str:
    """Any value of a table or of study.json, as plain text."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return (
            "" if math.isnan(value) else number(value, style if abs(value) < 1e4 or "g" in style else ".2g")
        )
    if isinstance(value, Mapping):
        return "; ".join(f"{key} = {_shown(item, style)}" for key, item in value.items() if item is not None)
    if isinstance(value, list | tuple):
        return ", ".join(
            f"({_shown(x, style)})" if isinstance(x, Mapping | list) else _shown(x, style) for x in value
        )
    return "" if value is None else str(value)


def _powers(text: str) -> Markup:
    """Our sentence with its exponents raised. What a user typed stands between quotes, and stays as typed."""
    pieces = re.split("(“.*?”)", str(escape(text)))
    return Markup(
        "".join(piece if piece.startswith("“") else _POWER.sub(r"<sup>\1</sup>", piece) for piece in pieces)
    )
