"""Seeded texts for the formula reader. `python -m tests.formula_fuzz COUNT` reports the slowest."""

import contextlib
import random
import sys
import time

from flmc_theory import InputError, Potential, formulas

FUNCTIONS = "exp log log1p sqrt abs sin cos tan sinh cosh tanh atan asinh erf".split()  # noqa: SIM905
NUMBERS = ["0", "1", "2", "3", "0.5", "0.6", "999", "1000", "1e300", "1e-300", "(-1)", "pi", "e"]
TOKENS = [
    *FUNCTIONS,
    *NUMBERS,
    *"xx()()+-*/^,. _'\"#\\\n\0[]{}:=<|²−λ٣ｘ\ud800",
    "**",
    "x1",
    "x0",
    "max",
    "1j",
]
TOKENS += ["lambda", "if", "0x1f", "9" * 400, "9" * 5000, "1e999", "x1000", "x99999999999", "f'{x}'"]


def grown(rng, names, size, depth=0):
    """A well-formed formula with about `size` leaves."""
    if size <= 1 and (depth > 25 or rng.random() < 0.7):
        return rng.choice(names if rng.random() < 0.7 else NUMBERS)
    kind = rng.random()
    if kind < 0.3:
        return f"{rng.choice(FUNCTIONS)}({grown(rng, names, size, depth + 1)})"
    if kind < 0.42:
        return f"({grown(rng, names, size, depth + 1)})^{rng.choice(NUMBERS)}"
    share = rng.choice([1, size // 2, size // 2])
    left, right = (grown(rng, names, part, depth + 1) for part in (share, size - share))
    if kind < 0.5:
        return f"{rng.choice(['max', 'min'])}({left},{right})"
    return f"({left}{rng.choice('+++--**/^')}{right})"


def filled(rng, names):
    """Near the limit of length: one shape repeated with other numbers, inside a nest of another."""
    term = grown(
        rng, [*names, "x@", "@", "(x1+@)"] if "x1" in names else ["x", "@", "(x+@)"], rng.randint(1, 4)
    )
    terms = [term.replace("@", str(n % 1000 + 1 if "x@" in term else n + 1)) for n in range(7000)]
    group = rng.choice([1, 1, 8, 20])
    text = "+".join("*".join(terms[n : n + group]) for n in range(0, len(terms), group))
    text = "+".join(text[:19_300].split("+")[:-1])
    while text.count("(") != text.count(")"):
        text = text.rpartition("+")[0]
    nest = rng.choice(
        ["2*({})", "-({})", "log(1+{})", f"{rng.choice(FUNCTIONS)}({{}})", "({})^2", "1/(1-({}))"]
    )
    for _ in range(rng.choice([0, 1, 3, 9, 22])):
        text = nest.format(text)
    return text


def text_from(seed):
    rng = random.Random(seed)
    names = rng.choice([["x"], ["x1", "x2"]])
    if seed % 50 == 0:
        return filled(rng, names)
    if seed % 3 == 0:
        return "".join(rng.choices(TOKENS, k=rng.choice([1, 2, 3, 5, 20, 3000])))
    text = grown(rng, names, rng.choice([2, 3, 5, 8, 15, 40, 200]))
    if seed % 7 == 0:
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(TOKENS) + text[at + rng.randint(0, 1) :]
    return text


def seconds_to_read(text):
    """The CPU time of the slower reader. Any error but an InputError passes through."""
    times = []
    names = ["x", "x1", "x2"]
    for read in (
        Potential.from_formula,
        lambda text: formulas.evaluator(formulas.parse(text, names), names)(1, 2, 3),
    ):
        start = time.process_time()
        with contextlib.suppress(InputError):
            read(text)
        times.append(time.process_time() - start)
    return max(times)


if __name__ == "__main__":
    seconds, seed = max((seconds_to_read(text_from(seed)), seed) for seed in range(int(sys.argv[1])))
    print(f"slowest: {seconds:.2f} s, at seed {seed}")
