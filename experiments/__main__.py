"""Regenerate the figures, each as PNG and PDF with its numbers as CSV."""

import argparse
import difflib
import sys
import time
from pathlib import Path

import flmc_theory as ft
from experiments import catalog

QUICK_FIGURES = catalog.FIGURES.parent / "build" / "quick-figures"


def checked_name(typed: str) -> str:
    name = typed.lower().replace("_", "-")
    if name not in catalog.EXPERIMENTS:
        close = difflib.get_close_matches(name, catalog.EXPERIMENTS, 1)
        advice = f"did you mean {close[0]}?" if close else f"choose from {', '.join(catalog.EXPERIMENTS)}"
        raise ft.InputError(f"there is no experiment {typed!r}; {advice}")
    return name


def prepared_folder(out: Path | None, quick: bool) -> Path:
    folder = out or (QUICK_FIGURES if quick else catalog.FIGURES)
    folder.mkdir(parents=True, exist_ok=True)
    if quick and catalog.FIGURES.exists() and folder.samefile(catalog.FIGURES):
        raise ft.InputError("--quick would overwrite the published figures; give --out another folder")
    return folder


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m experiments", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(catalog.EXPERIMENTS)}"
    )
    parser.add_argument(
        "--quick", action="store_true", help="a reduced size, into build/quick-figures by default"
    )
    parser.add_argument(
        "--redraw", action="store_true", help="draw from the saved CSV files, computing nothing"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: figures")
    options = parser.parse_args(arguments)
    try:
        names = [checked_name(typed) for typed in options.names] or list(catalog.EXPERIMENTS)
        folder = prepared_folder(options.out, options.quick)
        for name in names:
            started = time.perf_counter()
            if not options.redraw:
                catalog.compute(name, folder, options.quick)
            catalog.draw(name, folder)
            print(f"{time.perf_counter() - started:5.1f} s  {folder / name}.png, .pdf, .csv", flush=True)
    except (ft.InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
