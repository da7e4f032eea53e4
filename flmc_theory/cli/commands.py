"""The commands. Each imports the library when it runs, so that `flmc --help` is quick."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

import flmc_theory as ft
from flmc_theory import checks
from flmc_theory.cli import options as option

FAILED_POINTS = 3
DEFAULT_OUT = "flmc-results"

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"flmc-theory {ft.__version__}")
        raise typer.Exit


@app.callback()
def flmc(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Check the theory of Fractional Langevin Monte Carlo against computation."""


def _given(context: typer.Context) -> dict[str, Any]:
    """The options that the user typed."""
    from flmc_theory.study.options import read_options

    typed = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    return read_options(
        {name: value for name, value in typed.items() if name not in ("study_file", "as_json")}
    )


def _users_prints_aside() -> redirect_stdout[Any]:
    """A print in a user's potential goes to standard error, where it cannot break the JSON."""
    return redirect_stdout(sys.stderr)


@app.command()
def check(
    context: typer.Context,
    study_file: Annotated[
        Path | None, typer.Argument(metavar="STUDY.toml", help="A study file. Options override it.")
    ] = None,
    potential: option.Potential = None,
    param: option.Param = None,
    formula: option.Formula = None,
    data: option.Data = None,
    target: option.Target = None,
    dim: option.Dim = None,
    alpha: option.Alpha = None,
    beta: option.Beta = None,
    eta: option.Eta = None,
    steps: option.Steps = None,
    x0: option.X0 = None,
    batch_size: option.BatchSize = None,
    sampler: option.Sampler = None,
    q: option.Q = None,
    lambda_star: option.LambdaStar = None,
    method: option.Method = None,
    paths: option.Paths = None,
    seed: option.Seed = None,
    workers: option.Workers = None,
    scheduler: option.Scheduler = None,
    out: option.Out = None,
    as_json: option.Json = False,
) -> int:
    """Sweep η, k, β and d, judge the bounds, and write tables, figures and a report."""
    from flmc_theory.cli import display
    from flmc_theory.study.checking import run_study
    from flmc_theory.study.options import overridden, setting_of
    from flmc_theory.study.progress import Reporter
    from flmc_theory.study.study_file import read_study_file

    from_file, sweeps = read_study_file(study_file) if study_file else ({}, None)
    given = {"out": DEFAULT_OUT} | overridden(from_file, _given(context))
    with _users_prints_aside():
        study = run_study(setting_of(given), sweeps, given, Reporter(shown=True), command=context.obj)
    display.study(study, Path(given["out"]), as_json)
    return FAILED_POINTS if study.failures else 0


@app.command()
def decompose(
    context: typer.Context,
    potential: option.Potential = None,
    param: option.Param = None,
    formula: option.Formula = None,
    data: option.Data = None,
    target: option.Target = None,
    dim: option.Dim = None,
    alpha: option.Alpha = None,
    beta: option.Beta = None,
    eta: option.Eta = None,
    steps: option.Steps = None,
    x0: option.X0 = None,
    batch_size: option.BatchSize = None,
    sampler: option.Sampler = None,
    q: option.Q = None,
    lambda_star: option.LambdaStar = None,
    method: option.Method = None,
    paths: option.Paths = None,
    seed: option.Seed = None,
    workers: option.Workers = None,
    as_json: option.Json = False,
) -> None:
    """Measure one setting: the terms of the error, the distances and the bound."""
    from flmc_theory.cli import display
    from flmc_theory.study.options import Run, setting_of

    given = _given(context)
    with _users_prints_aside():
        run, setting = Run.of(given), setting_of(given)
        count = run.paths_for(setting)
        result = ft.decompose(setting, run.q, run.method, count, run.seed, run.workers, run.lambda_star)
    display.decomposition(result, as_json)


@app.command()
def audit(
    context: typer.Context,
    potential: option.Potential = None,
    param: option.Param = None,
    formula: option.Formula = None,
    data: option.Data = None,
    target: option.Target = None,
    dim: option.Dim = None,
    alpha: option.Alpha = None,
    beta: option.Beta = None,
    as_json: option.Json = False,
) -> None:
    """Say which of the theorem's assumptions a potential meets, and with what constants."""
    from flmc_theory.cli import display
    from flmc_theory.study.options import setting_of

    with _users_prints_aside():
        setting = setting_of(_given(context))
        found = ft.audit(setting.potential, setting.alpha, beta=setting.beta)
    display.audit(found, as_json)


@app.command()
def plot(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")] = Path(DEFAULT_OUT),
    width: option.Width = None,
    font_size: option.FontSize = None,
    panel: option.Panel = None,
    as_json: option.Json = False,
) -> None:
    """Redraw the figures and the report from saved results, without computing."""
    from flmc_theory.cli import display
    from flmc_theory.study.keys_and_numbers import number
    from flmc_theory.study.progress import Reporter
    from flmc_theory.study.record import fitting_suffix, load

    inches = None if width is None else checks.positive("width", number(width))
    points = None if font_size is None else checks.positive("font-size", number(font_size))
    study = load(folder)
    reporter = Reporter(shown=True)
    reporter.announce_kept(study.draw(folder, inches, points, panel or None))
    if suffix := fitting_suffix(inches, points, panel):
        reporter.say(f"The fitted figures are {folder / f'*{suffix}'}.pdf and .png.")
    display.study(study, folder, as_json)


@app.command()
def credentials(
    file: Annotated[Path, typer.Argument(metavar="FILE.yaml", help="A new file, for DASK_CONFIG to name.")],
) -> None:
    """Write fresh TLS credentials for a Dask cluster that only you can use."""
    from flmc_theory.study.cluster import write_credentials

    write_credentials(file)
