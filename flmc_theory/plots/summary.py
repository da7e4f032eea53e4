"""The verdict table in a few plain sentences."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from flmc_theory.plots.overview import short_table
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
from flmc_theory.theory.trends import number
from flmc_theory.theory.verdicts import UNCONFIRMED
from flmc_theory.theory.yardsticks import MAX_ENTROPY, NO_BOUND, PARTS, THEOREM

__all__ = ["Finding", "findings", "headlines", "short_table"]

HOLDS, NOTE = "holds", "note"
MOST_CLAIM_LINES = 5
CAUSE_OPENING = 20  # letters that tell one failed assumption from another, whatever its numbers
_CLAIM_WORDS = {  # of one claim, and of several
    VIOLATED: ("is violated", "are violated"),
    CONSTANT_GROWS: ("needs a growing constant", "need a growing constant"),
    SHARP: ("is sharp", "are sharp"),
    HOLDS: ("holds", "hold"),
    LOOSE: ("holds but is loose", "hold but are loose"),
    INCONCLUSIVE: ("is undecided", "are undecided"),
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
        *_parts(theorem[~theorem["quantity"].isin(("gibbs", "total"))], results),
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
    """Without its interval where that is narrow; the tables give it in any case."""
    ends = re.search(r" \[(−?[\d.]+), (−?[\d.]+)\]", behaviour)
    if not ends:
        return behaviour
    lower, upper = (float(end.replace("−", "-")) for end in ends.groups())
    return behaviour[: ends.start()] if upper - lower <= 0.05 * abs(upper) else behaviour


def _claims(claims: pd.DataFrame) -> Iterator[Finding]:
    groups = [rows for _, rows in claims.groupby(["sweep", "quantity"], sort=False)]
    groups.sort(key=lambda rows: min(map(VERDICTS.index, rows["verdict"])))
    for rows in groups[:MOST_CLAIM_LINES]:
        first = rows.iloc[0]
        vanished = (rows["verdict"] == LOOSE) & (rows["bound"].str.strip().str.lower() == VANISHES)
        outcome = rows["verdict"].mask(vanished | rows.apply(tests_no_rate, axis=1), HOLDS)
        parts = [
            f"{listed(f'“{bound}”' for bound in bounds)} {words[len(bounds) > 1]}"
            for name, words in _CLAIM_WORDS.items()
            if len(bounds := rows.loc[outcome == name, "bound"])
        ]
        claim = "claims" if len(rows) > 1 else "claim"
        lead = f"Your {claim} on {first['quantity']} as {first['limit']}: {'; '.join(parts)}."
        # The behaviour explains every verdict, unless single points settled one.
        by_points = rows[
            (rows["verdict"] == VIOLATED) & rows["reason"].str.contains("It is infinite|It exceeds")
        ]
        told = rows if len(rows) == 1 else by_points
        detail = told["reason"].iloc[0] if len(told) else f"It {first['behaviour']}."
        yield Finding(min(outcome, key=list(_CLAIM_WORDS).index), lead, detail)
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
    groups = [rows for _, rows in outside.groupby(outside["reason"].str[:CAUSE_OPENING], sort=False)]
    for rows in groups[:2]:
        where = "here" if len(rows) == len(total) else f"as {_limits(rows)}"
        cause = rows["reason"].iloc[0].split(". It ")[0].removesuffix(f" {UNCONFIRMED}").rstrip(".")
        doubt = f" {UNCONFIRMED}" if rows["unconfirmed"].iloc[0] else ""
        yield Finding(NOT_APPLICABLE, f"The theorem does not apply {where}.", f"{cause}.{doubt}")
    if len(groups) > 2:
        rest = f"as {_limits(pd.concat(groups[2:]))}, for other reasons."
        yield Finding(NOT_APPLICABLE, "Nor does it apply", rest)
    if causes and not groups:
        lead = "Points outside the theorem's assumptions are left out."
        yield Finding(NOT_APPLICABLE, lead, f"At one, {causes[-1].rstrip('.')}.")
    inside = total[total["constant"].notna()]
    if len(broken := _with(total, VIOLATED)):
        lead = f"The theorem's bound on the total error is violated as {_limits(broken)}."
        yield Finding(VIOLATED, lead, broken["reason"].iloc[0])
    elif len(inside):
        constant = inside["constant"].max()
        if constant == 0:
            detail = "Its constant C can be 0, since B4 + B5 alone covers the error."
        else:
            needy = inside[inside["constant"] > 0]
            detail = f"It needs C = {number(constant)} or more"
            detail += (
                "."
                if len(needy) == len(inside)
                else f" as {_limits(needy)}; elsewhere B4 + B5 alone covers it."
            )
            if len(growing := _with(total, CONSTANT_GROWS)):
                detail += f" That constant grows as {_limits(growing)}, which the theorem may allow."
        where = "wherever it applies" if causes or len(outside) else "at every point measured"
        yield Finding(HOLDS, f"The theorem's bound on the total error holds {where}.", detail)


def tests_no_rate(row: Any) -> bool:
    """Whether "sharp" says little: both sides tend to constants, or λ* was measured from this decay."""
    circular = not math.isnan(row["rate"]) and "not under test" in row["reason"]
    return bool(row["verdict"] == SHARP and (circular or not math.isnan(row["plateau"])))


def _parts(rows: pd.DataFrame, results: pd.DataFrame) -> Iterator[Finding]:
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
        judged = int(((rows["quantity"].map(PARTS) == "B1 + B2") & rows["constant"].notna()).sum())
        share = f"{len(loose)} of {judged} comparisons"
        lead = f"B1 + B2, the bound on the step-size and drift errors, is loose in {share}."
        yield Finding(LOOSE, lead, _comparison(example))
    telling = np.array([not tests_no_rate(row) for row in rows.to_dict("records")], dtype=bool)
    if len(sharp := _with(rows[telling], SHARP)):
        pairs = sharp.groupby("limit", sort=False)["quantity"]
        cases = "; ".join(f"{listed(names)} as {limit}" for limit, names in list(pairs)[:4])
        built = flags(
            results[results["sweep"].isin(sharp.loc[sharp["vary"] == "dim", "sweep"])],
            "identical_coordinates",
        )
        note = " The terms are linear in d by construction." if len(built) and built.all() else ""
        yield Finding(SHARP, "The bound has the right rate", f"for {cases}.{note}")
    if len(growing := _with(rows, CONSTANT_GROWS)):
        symbols = listed(SYMBOLS[vary] for vary in growing["vary"])
        detail = f"for {listed(growing['quantity'])}. The theorem may allow that."
        yield Finding(CONSTANT_GROWS, f"The constant C has to grow with {symbols}", detail)


def _comparison(row: Any) -> str:
    bound = row["bound_exponent"]
    if math.isnan(row["exponent"]) or math.isnan(bound):
        return f"As {row['limit']}, for {row['quantity']}: {row['reason'].split('. ')[0].rstrip('.')}."
    grows = (bound > 0) == row["limit"].startswith(f"{row['variable']} → ∞")
    moves = f"{'grows' if grows else 'falls'} like {row['variable']}^{number(bound, '.2f')}"
    moves = moves if abs(bound) >= 0.005 else "stays put"
    return f"As {row['limit']}, {row['quantity']} {_brief(row['behaviour'])} while its bound {moves}."


def _gibbs(verdicts: pd.DataFrame) -> Iterator[Finding]:
    gibbs = verdicts[verdicts["quantity"] == "gibbs"]
    stated, ours = (
        gibbs[(gibbs["bound"] == name) & gibbs["constant"].notna()] for name in (THEOREM, MAX_ENTROPY)
    )
    own = ""
    if len(broken := _with(ours, VIOLATED)):
        lead = f"gibbs exceeds the maximum-entropy bound as {_limits(broken)}."
        yield Finding(VIOLATED, lead, "That bound follows from the two assumptions, so check M, m, b and f*.")
    elif len(ours) and ours["constant"].max() <= 1:
        own = f"Our maximum-entropy bound holds: the term reaches {ours['constant'].max():.0%} of it."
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
        detail = f"It reaches {stated['constant'].max():.0%} of that. {own}"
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
