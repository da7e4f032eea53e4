"""The command line's options. They arrive as text, and are read as a study file's are."""

from typing import Annotated, Any

import typer

POTENTIAL, SETTING, RUN, OUTPUT = "Potential", "Setting", "Computation", "Output"


def _option(name: str, metavar: str, panel: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


Text = str | None
Potential = Annotated[
    Text,
    _option(
        "--potential",
        "NAME",
        POTENTIAL,
        "holder-well (default), power, quadratic, double-well, or FILE.py:OBJECT for your own.",
    ),
]
Param = Annotated[
    list[str] | None,
    _option("--param", "KEY=VALUE", POTENTIAL, "A parameter of the potential. May be repeated."),
]
Formula = Annotated[
    Text, _option("--formula", "TEXT", POTENTIAL, "f in x1, x2, ..., or in x, summed over the coordinates.")
]
Data = Annotated[Text, _option("--data", "FILE.csv", POTENTIAL, "Data for a robust regression posterior.")]
Target = Annotated[Text, _option("--target", "COLUMN", POTENTIAL, "The column of --data to predict.")]
Dim = Annotated[
    Text, _option("--dim", "N", POTENTIAL, "The dimension d. Default: 1, or the potential's own.")
]

Alpha = Annotated[Text, _option("--alpha", "X", SETTING, "The noise's index α, in (1, 2]. Default: 1.8.")]
Beta = Annotated[Text, _option("--beta", "X", SETTING, "The inverse temperature β. Default: 2.")]
Eta = Annotated[Text, _option("--eta", "X", SETTING, "The step size η. Default: 0.05.")]
Steps = Annotated[Text, _option("--steps", "N", SETTING, "The steps k: 40 (default), 1e6, or inf.")]
X0 = Annotated[Text, _option("--x0", "X,X,...", SETTING, "The start: one number, or d of them. Default: 0.")]
BatchSize = Annotated[Text, _option("--batch-size", "N", SETTING, "Run FLA on minibatches of a finite sum.")]
Sampler = Annotated[Text, _option("--sampler", "NAME", SETTING, "The algorithm: fla (default) or tamed.")]
Q = Annotated[Text, _option("--q", "X", SETTING, "The order of W_q. Default: the middle of its window.")]
LambdaStar = Annotated[
    Text, _option("--lambda-star", "X", SETTING, "λ* in B3. Default: measured, where f is separable.")
]

Method = Annotated[Text, _option("--method", "NAME", RUN, "auto (default), grid or monte-carlo.")]
Paths = Annotated[
    Text, _option("--paths", "N", RUN, "Monte Carlo paths. Default: 10,000, or 2,000 if f is not separable.")
]
Seed = Annotated[Text, _option("--seed", "N", RUN, "The random seed. Default: 0.")]
Workers = Annotated[Text, _option("--workers", "N", RUN, "Cores to use. Default: all.")]
Scheduler = Annotated[
    Text, _option("--scheduler", "ADDRESS", RUN, "A Dask scheduler, or its --scheduler-file.")
]

Out = Annotated[Text, _option("--out", "DIR", OUTPUT, "The results folder. Default: flmc-results.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone.", rich_help_panel=OUTPUT)]
Width = Annotated[Text, _option("--width", "INCHES", OUTPUT, "The figures' printed width.")]
FontSize = Annotated[Text, _option("--font-size", "POINTS", OUTPUT, "The figures' type size.")]
Panel = Annotated[
    list[str] | None, _option("--panel", "SWEEP", OUTPUT, "Draw only this sweep's panel. May be repeated.")
]
