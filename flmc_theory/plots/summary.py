"""The verdict table in a few plain sentences, and as a table short enough for a terminal."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flmc_theory.plots.words import counted, listed
from flmc_theory.theory.claims import VANISHES
from flmc_theory.theory.rulings import (
    CONSTANT_GROWS,
    INCONCLUSIVE,
    LOOSE,
    NOT_APPLICABLE,
    SHARP,
    VERDICTS,
    VIOLATED,
)
from flmc_theory.theory.series import QUANTITIES, SYMBOLS, flags, numbers, texts
from flmc_theory.theory.trends import RESOLUTION, number
from flmc_theory.theory.yardsticks import MAX_ENTROPY, NO_BOUND, PARTS, THEOREM

HOLDS, NOTE = "holds", "note"
MOST_CLAIM_LINES = 5
_CLAIM_WORDS = {
    VIOLATED: "is violated",
    CONSTANT_GROWS: "needs a growing constant",
    SHARP: "holds and is sharp",
    LOOSE: "holds but is loose",
    INCONCLUSIVE: "is undecided",
}


@dataclass(frozen=True)
class Finding:
    tag: str  # a verdict, HOLDS or NOTE
    lead: str
    detail: str = ""


def headlines(verdicts: pd.DataFrame, results: pd.DataFrame) -> list[str]:
    """What holds and what does not, with the user's claims first."""
    return [f"{found.lead} {found.detail}".strip() for found in findings(verdicts, results)]


def findings(verdicts: pd.DataFrame, results: pd.DataFrame) -> list[Finding]:
    theorem = verdicts[verdicts["bound"] == THEOREM]
    return [
        *_claims(verdicts[~verdicts["bound"].isin((THEOREM, MAX_ENTROPY, NO_BOUND))]),
        *_whole_theorem(theorem, results),
        *_parts(theorem[~theorem["quantity"].isin(("gibbs", "total"))]),
        *_gibbs(verdicts),
        *_sampling(verdicts),
        *_troubles(results),
        *_caveats(theorem, results),
    ]


def _with(rows: pd.DataFrame, *verdicts: str) -> pd.DataFrame:
    return rows[rows["verdict"].isin(verdicts)]


def _limits(rows: pd.DataFrame) -> str:
    return listed(rows["limit"], most=5)


def _brief(behaviour: str) -> str:
    """Without its interval, which the tables give."""
    return behaviour.split(" [")[0]


def _claims(claims: pd.DataFrame) -> Iterator[Finding]:
    groups = [rows for _, rows in claims.groupby(["sweep", "quantity"], sort=False)]
    groups.sort(key=lambda rows: min(map(VERDICTS.index, rows["verdict"])))
    for rows in groups[:MOST_CLAIM_LINES]:
        first, parts = rows.iloc[0], []
        for verdict, words in _CLAIM_WORDS.items():
            for bound in _with(rows, verdict)["bound"]:
                said = "holds" if verdict == LOOSE and bound.strip().lower() == VANISHES else words
                parts.append(f"“{bound}” {said}")
        lead = (
            f"Your claim{'s' * (len(rows) > 1)} on {first['quantity']} as {first['limit']}: {listed(parts)}."
        )
        detail = first["reason"] if len(rows) == 1 else f"It {first['behaviour']}."
        yield Finding(min(rows["verdict"], key=VERDICTS.index), lead, detail)
    if len(groups) > MOST_CLAIM_LINES:
        rest = pd.concat(groups[MOST_CLAIM_LINES:])["verdict"]
        tally = listed(
            f"{count} {verdict}" for verdict in VERDICTS if (count := int((rest == verdict).sum()))
        )
        yield Finding(
            min(rest, key=VERDICTS.index), f"The table has {counted(len(rest), 'more claim')}:", f"{tally}."
        )


def _whole_theorem(theorem: pd.DataFrame, results: pd.DataFrame) -> Iterator[Finding]:
    total = theorem[theorem["quantity"] == "total"]
    causes = [cause for cause in texts(results, "failed_assumption") if cause]
    outside = _with(total, NOT_APPLICABLE)
    if len(outside):
        where = "here" if len(outside) == len(total) else f"as {_limits(outside)}"
        cause = outside["reason"].iloc[0].split(" It ")[0]
        yield Finding(NOT_APPLICABLE, f"The theorem does not apply {where}.", cause)
    elif causes:
        cause = causes[-1].rstrip(".")
        yield Finding(
            NOT_APPLICABLE, "Points outside the theorem's assumptions are left out.", f"At one, {cause}."
        )
    inside = total[total["constant"].notna()]
    if len(broken := _with(total, VIOLATED)):
        lead = f"The theorem's bound on the total error is violated as {_limits(broken)}."
        yield Finding(VIOLATED, lead, broken["reason"].iloc[0])
    elif len(inside):
        constant = inside["constant"].max()
        if constant == 0:
            detail = "Its constant C can be 0, since B4 + B5 alone covers the error."
        else:
            detail = f"It needs C = {number(constant)} or more."
            if len(growing := _with(total, CONSTANT_GROWS)):
                detail += f" That constant grows as {_limits(growing)}, which the theorem may allow."
        where = "wherever it applies" if causes or len(outside) else "at every point measured"
        yield Finding(HOLDS, f"The theorem's bound on the total error holds {where}.", detail)


def is_flat(row: Any) -> bool:
    """Whether neither side moves with the sweep, which makes "sharp" true and empty."""
    return bool(row["verdict"] == SHARP and abs(row["bound_exponent"]) <= 3 * RESOLUTION)


def _parts(rows: pd.DataFrame) -> Iterator[Finding]:
    for part in ("B1 + B2", "B3"):
        own = rows[rows["quantity"].map(PARTS) == part]
        if len(broken := _with(own, VIOLATED)):
            lead = f"{part} fails for {listed(broken['quantity'])} as {_limits(broken)}."
            yield Finding(VIOLATED, lead, _comparison(broken.iloc[0]))
    if len(loose := _with(rows[rows["quantity"].map(PARTS) == "B1 + B2"], LOOSE)):
        # The most telling case: the error that falls while its bound grows, by the widest margin.
        opposed = loose["exponent"] * loose["bound_exponent"] < -0.1
        margin = (loose["exponent"] - loose["bound_exponent"]).abs().fillna(0) + 100 * opposed
        example = loose.loc[(margin + 10 * (loose["quantity"] == "discretization")).idxmax()]
        lead = f"B1 + B2, the bound on the step-size and drift errors, is loose as {_limits(loose)}."
        yield Finding(LOOSE, lead, _comparison(example))
    sharp = [row for _, row in _with(rows, SHARP).iterrows() if not is_flat(row)]
    if sharp:
        pairs = pd.DataFrame(sharp).groupby("limit", sort=False)["quantity"]
        cases = "; ".join(f"{listed(names)} as {limit}" for limit, names in list(pairs)[:4])
        yield Finding(SHARP, "The bound has the right rate", f"for {cases}.")
    if len(growing := _with(rows, CONSTANT_GROWS)):
        symbols = listed(SYMBOLS[vary] for vary in growing["vary"])
        detail = f"for {listed(growing['quantity'])}. The theorem may allow that."
        yield Finding(CONSTANT_GROWS, f"The constant C has to grow with {symbols}", detail)


def _comparison(row: Any) -> str:
    bound = row["bound_exponent"]
    if math.isnan(row["exponent"]) or math.isnan(bound):
        return f"As {row['limit']}, for {row['quantity']}: {row['reason'].split('. ')[0].rstrip('.')}."
    return (
        f"As {row['limit']}, {row['quantity']} {_brief(row['behaviour'])} "
        f"while its bound goes like {row['variable']}^{number(bound, '.2f')}."
    )


def _gibbs(verdicts: pd.DataFrame) -> Iterator[Finding]:
    gibbs = verdicts[verdicts["quantity"] == "gibbs"]
    stated, ours = (
        gibbs[(gibbs["bound"] == name) & gibbs["constant"].notna()] for name in (THEOREM, MAX_ENTROPY)
    )
    own = ""
    if len(broken := _with(ours, VIOLATED)):
        lead = f"gibbs exceeds the maximum-entropy bound as {_limits(broken)}."
        yield Finding(VIOLATED, lead, "That bound follows from the two assumptions, so check M, m, b and f*.")
    elif len(ours):
        own = f"It reaches {number(ours['constant'].max(), '.2g')} of the maximum-entropy bound."
    if len(broken := _with(stated, VIOLATED)):
        worst = broken["constant"].max()
        by = (
            f"by a factor of up to {number(worst)}"
            if math.isfinite(worst)
            else "which is 0 or less at some points"
        )
        detail = f"This refutes reading those two terms as its bound, not the theorem. {own}"
        yield Finding(VIOLATED, f"The Gibbs term exceeds B4 + B5, {by}.", detail.strip())
    elif len(stated) and stated["constant"].max() <= 1:
        detail = f"It reaches {number(stated['constant'].max(), '.2g')} of that. {own}"
        yield Finding(HOLDS, "The Gibbs term stays within B4 + B5.", detail.strip())


def _sampling(verdicts: pd.DataFrame) -> Iterator[Finding]:
    """A drift error that outlasts the step size, at a fixed time."""
    rows = verdicts[(verdicts["limit"] == "η → 0 at fixed time") & verdicts["plateau"].notna()]
    plateaus = {row["quantity"]: _brief(row["behaviour"]) for _, row in rows.iterrows()}
    if "drift" in plateaus:
        detail = listed(f"{name} {plateaus[name]}" for name in ("drift", "X2-pi") if name in plateaus)
        yield Finding(NOTE, "Smaller steps do not remove FLA's bias.", f"As η → 0 at fixed time, {detail}.")


def _troubles(results: pd.DataFrame) -> Iterator[Finding]:
    value, quantity = numbers(results, "value"), np.array(texts(results, "quantity"))
    notes = []
    for state, rows in {"infinite": np.isinf(value), "undefined": np.isnan(value)}.items():
        if names := [name for name in QUANTITIES if (rows & (quantity == name)).any()]:
            extent = "" if rows[np.isin(quantity, names)].all() else " at some points"
            notes.append(f"{listed(names, 9)} {'are' if len(names) > 1 else 'is'} {state}{extent}.")
    if (lost := np.nan_to_num(numbers(results, "lost_share")).max(initial=0)) > 0:
        notes.append(f"Up to {100 * lost:.3g}% of FLA's paths overflowed.")
    if notes:
        yield Finding(
            NOTE,
            "Not everything is finite:" if not notes[0].startswith("Up") else "FLA diverges.",
            " ".join(notes),
        )
    if errors := [error for error in texts(results, "error") if error]:
        yield Finding(NOTE, f"{counted(len(errors), 'computation')} failed.", f"The first: {errors[0]}")


def _caveats(theorem: pd.DataFrame, results: pd.DataFrame) -> Iterator[Finding]:
    judged = theorem[theorem["verdict"] != NOT_APPLICABLE]
    notes = []
    if flags(judged, "unconfirmed").any():
        notes.append(
            "Which part of the bound answers for which term is an unconfirmed reading of the theorem."
        )
    if len(judged) and "measured" in texts(results, "lambda_source"):
        notes.append("λ* is measured, so B3's rate is not under test.")
    if undecided := len(_with(judged, INCONCLUSIVE)):
        lead = f"{undecided} of {len(judged)} comparisons with the theorem are undecided."
        yield Finding(
            INCONCLUSIVE, lead, " ".join(["Each verdict's reason says what would settle it.", *notes])
        )
    elif notes:
        yield Finding(NOTE, notes[0], " ".join(notes[1:]))


def measured_briefly(row: Any) -> str:
    """The behaviour in a table cell: "η^1.00", "→ 0.49", "exp(−0.16 t)" or "∞"."""
    if not math.isnan(row["rate"]):
        return f"exp(−{row['rate']:.2g} t)"
    if not math.isnan(row["plateau"]):
        return f"→ {number(row['plateau'])}"
    if not math.isnan(row["exponent"]):
        unsure = not row["exponent_upper"] - row["exponent_lower"] <= 0.5
        return f"{row['variable']}^{number(row['exponent'], '.1f' if unsure else '.2f')}{'?' * unsure}"
    return {"is infinite": "∞", "is undefined": "undefined", "is exactly 0": "0"}.get(row["behaviour"], "")


def bound_label(row: Any) -> str:
    if row["bound"] == THEOREM:
        return "whole bound" if row["quantity"] == "total" else PARTS[row["quantity"]]
    return str(row["bound"])


def verdict_grid(verdicts: pd.DataFrame) -> dict[tuple[str, str], dict[str, Any]]:
    """For each quantity and bound, its row of `verdicts` by sweep."""
    grid: dict[tuple[str, str], dict[str, Any]] = {}
    for row in sorted(verdicts.to_dict("records"), key=lambda row: QUANTITIES.index(row["quantity"])):
        grid.setdefault((row["quantity"], bound_label(row)), {})[row["sweep"]] = row
    return grid


def sweep_headers(verdicts: pd.DataFrame) -> dict[str, str]:
    """Each sweep's limit, or its name where two sweeps share a limit."""
    limits = dict(zip(verdicts["sweep"], verdicts["limit"], strict=True))
    return {
        name: limit if list(limits.values()).count(limit) == 1 else name for name, limit in limits.items()
    }


def short_table(verdicts: pd.DataFrame) -> pd.DataFrame:
    """A row per quantity and bound and a column per sweep. A cell has the verdict and what was measured."""
    headers = sweep_headers(verdicts)

    def cell(row: Any) -> str:
        verdict = (
            "" if row["bound"] == NO_BOUND else "n/a" if row["verdict"] == NOT_APPLICABLE else row["verdict"]
        )
        return ", ".join(filter(None, (verdict, measured_briefly(row))))

    rows = [
        [quantity, bound, *(cell(by_sweep[name]) if name in by_sweep else "" for name in headers)]
        for (quantity, bound), by_sweep in verdict_grid(verdicts).items()
    ]
    return pd.DataFrame(rows, columns=["quantity", "bound", *headers.values()])
