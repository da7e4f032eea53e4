"""The verdict table as LaTeX that pdflatex compiles, whatever users typed."""

import math
import re
import unicodedata
from typing import Any

import pandas as pd

from flmc_theory.plots.overview import bound_label, sweep_headers
from flmc_theory.theory.trends import decimals
from flmc_theory.theory.verdicts import READING_REFUTED
from flmc_theory.theory.yardsticks import MAX_ENTROPY, NO_BOUND, THEOREM

_SPECIAL = {letter: rf"\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "-": "-{}",  # no dashes from ligatures
    "[": "{[}",  # not an option of the line break before it
    "*": "{*}",
    "→": r"$\to$",
    "∞": r"$\infty$",
    "−": "$-$",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "–": "--",
    "—": "---",
}
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau "
    "upsilon phi chi psi omega"
)
_SPECIAL |= {chr(ord("α") + n): f"$\\{name}$" for n, name in enumerate(_GREEK.split()) if name != "o"}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_SYMBOLS = {"X1-X2": "X_1, X_2", "X1-X3": "X_1, X_3", "X3-pi": r"X_3, \pi", "X2-pi": r"X_2, \pi"}


def escape(text: str) -> str:
    """Text that stays text. A letter that pdflatex may lack is written as its code point."""
    return "".join(map(_letter, " ".join(unicodedata.normalize("NFC", text).split())))


def _letter(letter: str) -> str:
    if letter in _SPECIAL:
        return _SPECIAL[letter]
    if letter.isascii() and letter.isprintable():
        return letter
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[}}U+{ord(letter):04X}]"


def _number(value: float, style: str) -> str:
    if math.isinf(value):
        return r"\infty" if value > 0 else r"-\infty"
    return re.sub(r"e\+?(-?)0*(\d+)", r"{\\times}10^{\1\2}", format(value, "z" + style))


def _cell(value: float, style: str) -> str:
    return "" if math.isnan(value) else f"${_number(value, style)}$"


def _measured(row: Any) -> str:
    """The two cells of the exponent, or what stands in its place."""
    if not math.isnan(row["rate"]):
        return rf"\multicolumn{{2}}{{l}}{{$\exp(-{_number(row['rate'], '.3g')}\,t)$}}"
    if math.isnan(row["exponent"]):
        return (
            rf"\multicolumn{{2}}{{l}}{{{escape(row['behaviour'].removeprefix('is ').removeprefix('has '))}}}"
        )
    style = decimals(row["exponent_upper"] - row["exponent_lower"])
    value, lower, upper = (_number(row[f"exponent{end}"], style) for end in ("", "_lower", "_upper"))
    return f"${value}$ & $[{lower}, {upper}]$"


def _line(row: Any) -> str:
    quantity = f"$W_q({_SYMBOLS[row['quantity']]})$" if row["quantity"] in _SYMBOLS else row["quantity"]
    if row["bound"] in (THEOREM, MAX_ENTROPY, NO_BOUND):
        bound = re.sub(r"B(\d)", r"$B_\1$", bound_label(row))
    else:
        pieces = map(escape, re.split(r"(?<=[*/+(])", row["bound"].replace(" ", "")))
        bound = r"\raggedright\texttt{" + r"\allowbreak{}".join(pieces) + "}"
    cells = [
        quantity,
        bound,
        _measured(row),
        _cell(row["bound_exponent"], ".2f" if abs(row["bound_exponent"]) < 1000 else ".2g"),
        _cell(row["constant"], ".3g"),
        "" if row["bound"] == NO_BOUND else row["verdict"] + r"$^\dagger$" * bool(row["unconfirmed"]),
    ]
    return " & ".join(cells) + r" \\"


def verdict_table(verdicts: pd.DataFrame) -> str:
    """A `tabular` per sweep. It needs the booktabs package alone."""
    lines = [r"% Needs \usepackage{booktabs}. One table per sweep."]
    headers = sweep_headers(verdicts)
    for name, rows in verdicts.groupby("sweep", sort=False):
        first = rows.iloc[0]
        notes = [
            f"Exponents are powers of {escape(first['variable'])}; $C$ is the least constant that holds."
        ]
        if rows["unconfirmed"].any():
            notes.append(r"$^\dagger$Rests on an unconfirmed reading of the theorem.")
        if rows["reason"].str.contains("not under test").any():
            notes.append(r"$\lambda_*$ is measured, so the rate in $B_3$ is not under test.")
        if rows["reason"].str.contains(READING_REFUTED, regex=False).any():
            notes.append("Exceeding $B_4 + B_5$ refutes reading it as a bound on gibbs, not the theorem.")
        lines += [
            "",
            r"\par\medskip\noindent\begin{minipage}{\linewidth}\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\raggedright\textbf{{{escape(headers[str(name)])}}}\par\smallskip",
            r"\begin{tabular}{lp{0.17\linewidth}rlrrl}",
            r"\toprule",
            r"quantity & bound & \multicolumn{2}{c}{exponent} & bound's & $C$ & verdict \\",
            r"\midrule",
            *(_line(row) for row in rows.to_dict("records")),
            r"\bottomrule",
            r"\end{tabular}\par\smallskip",
            " ".join(notes),
            r"\end{minipage}\par",
        ]
    return "\n".join(lines) + "\n"
