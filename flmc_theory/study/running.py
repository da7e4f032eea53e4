"""Getting every job's outcome: from the folder where it is stored, and by computing it where it is not."""

from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial

from flmc_theory.checks import InputError
from flmc_theory.study.cluster import on_cluster
from flmc_theory.study.failures import cause
from flmc_theory.study.folder import Folder
from flmc_theory.study.jobs import MARGINALS, Job, Outcome, Rows, attempt, attempt_packed, pack
from flmc_theory.study.options import Run
from flmc_theory.study.progress import Reporter
from flmc_theory.study.workers import in_processes
from flmc_theory.theory.decomposition import estimated_seconds

WORTH_PROCESSES_SECONDS = 8  # a worker takes a few seconds to import the libraries


def outcomes_of(
    jobs: Iterable[Job], run: Run, folder: Folder | None, reporter: Reporter
) -> dict[Job, Outcome]:
    distinct = list(dict.fromkeys(jobs))
    outcomes: dict[Job, Outcome] = {}
    if folder:
        outcomes = {job: rows for job in distinct if (rows := _stored(folder, job))}
        if any(job.key() is None for job in distinct):
            reporter.say("This potential cannot be recognised in a later run, so its points are not stored.")
    if outcomes:
        reporter.say(
            f"Reusing {len(outcomes)} of {len(distinct)} computations from {folder and folder.path}."
        )
    waiting = [job for job in distinct if job not in outcomes]
    if not waiting:
        return outcomes
    with closing(_computed(waiting, run, reporter)) as finishing, reporter.bar() as bar:
        task = bar.add_task("Computing", total=len(distinct), completed=len(outcomes))
        for index, outcome in finishing:
            job = waiting[index]
            outcomes[job] = outcome
            if folder and not isinstance(outcome, str):
                _store(folder, job, outcome)
            bar.advance(task)
    return outcomes


def _stored(folder: Folder, job: Job) -> Rows | None:
    if job.method in ("auto", "grid") and (rows := folder.point(job.key(on_grid=True))):
        return [row | {"seed": job.seed} for row in rows]
    return folder.point(job.key())


def _store(folder: Folder, job: Job, rows: Rows) -> None:
    if key := job.key(on_grid=all(row.get("method") == "grid" for row in rows)):
        folder.store_point(key, rows)


def _computed(jobs: list[Job], run: Run, reporter: Reporter) -> Generator[tuple[int, Outcome], None, None]:
    seconds = sum(
        estimated_seconds(job.setting, "monte-carlo" if job.method == MARGINALS else job.method, job.paths)
        for job in jobs
    )
    if run.scheduler:
        try:
            packed = pack(jobs)
        except Exception as error:
            raise InputError(f"the potential cannot be sent to a cluster: {cause(error)}") from None
        reporter.announce_cost(seconds, " on one core")
        return on_cluster(run.scheduler, packed, len(jobs), reporter.say)
    cores = run.cores
    reporter.announce_cost(seconds / cores)
    # Processes, since threads would queue for the GIL between the grid's many small array operations.
    workers = min(cores, len(jobs))
    if workers > 1 and (run.workers or seconds > WORTH_PROCESSES_SECONDS):
        try:
            return in_processes(partial(attempt_packed, pack(jobs), cores // workers), len(jobs), workers)
        except Exception as error:
            reporter.say(f"The potential cannot be sent to other processes ({cause(error)}); using this one.")
    return ((index, attempt(job, cores)) for index, job in enumerate(jobs))
