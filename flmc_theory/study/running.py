"""Getting every job's outcome: from the folder where it is stored, and by computing it where it is not."""

from collections.abc import Generator, Iterable
from contextlib import closing
from functools import partial
from multiprocessing import current_process
from typing import Any

import numpy as np

from flmc_theory.checks import InputError
from flmc_theory.potentials.pickling import pack
from flmc_theory.potentials.potential import Potential
from flmc_theory.study.cluster import on_cluster
from flmc_theory.study.failures import cause
from flmc_theory.study.folder import Folder
from flmc_theory.study.jobs import Job, LowerWell, NotRebuilt, Outcome, Rows, attempt, attempt_packed
from flmc_theory.study.options import Run
from flmc_theory.study.progress import Reporter
from flmc_theory.study.workers import in_processes

WORTH_PROCESSES_SECONDS = 8  # a worker takes a few seconds to import the libraries


class Store:
    """The finished jobs in a folder. Without a folder or a fingerprint, nothing is found or kept."""

    def __init__(self, folder: Folder | None, jobs: list[Job]) -> None:
        self._folder = folder
        potentials = {job.setting.potential for job in jobs} if folder else set()
        self._fingerprints = {potential: potential.fingerprint for potential in potentials}
        self.recognises_all = all(self._fingerprints.values())
        for potential, fingerprint in self._fingerprints.items():
            for row in (folder and fingerprint and folder.point(f"wells-{fingerprint}")) or []:
                potential.search_from(np.array(row["minima"]))

    def keep_wells(self, potential: Potential) -> None:
        if self._folder and (fingerprint := self._fingerprints[potential]):
            self._folder.store_point(f"wells-{fingerprint}", [{"minima": potential.minima.tolist()}])

    def find(self, job: Job) -> Rows | None:
        fingerprint = self._fingerprints.get(job.setting.potential)
        if not (self._folder and fingerprint):
            return None
        exact = self._folder.point(job.key(fingerprint, on_grid=True))
        if exact and job.method in ("auto", "grid"):
            return [row | {"seed": job.seed} for row in exact]
        return self._folder.point(job.key(fingerprint, on_grid=False))

    def keep(self, job: Job, rows: Rows) -> None:
        if self._folder and (fingerprint := self._fingerprints[job.setting.potential]):
            self._folder.store_point(job.key(fingerprint, on_grid=rows[0].get("method") == "grid"), rows)


def outcomes_of(
    jobs: Iterable[Job], run: Run, folder: Folder | None, reporter: Reporter
) -> dict[Job, Outcome]:
    """All outcomes rest on one f*: a job that finds a lower well makes every job start again."""
    distinct = list(dict.fromkeys(jobs))
    store = Store(folder, distinct)
    for job in distinct:
        job.setting.potential.search_from(job.setting.start[None])
    while (outcomes := _outcomes_at_one_f_star(distinct, store, run, reporter)) is None:
        reporter.say("A run found a well below f*, so the study starts again with it.")
    return outcomes


def _outcomes_at_one_f_star(
    distinct: list[Job], store: Store, run: Run, reporter: Reporter
) -> dict[Job, Outcome] | None:
    for potential in {job.setting.potential for job in distinct}:
        potential.check()
        for search in potential.open_searches:
            search.deepened = False
    outcomes: dict[Job, Outcome] = {job: rows for job in distinct if (rows := store.find(job))}
    if not store.recognises_all:
        reporter.say("This potential cannot be recognised in a later run, so its points will not be reused.")
    if outcomes:
        reporter.say(f"Reusing {len(outcomes)} of {len(distinct)} computations.")
    waiting = [job for job in distinct if job not in outcomes]
    if not waiting:
        return outcomes
    with closing(_computed(waiting, run, reporter)) as finishing, reporter.bar() as bar:
        task = bar.add_task("Computing", total=len(distinct), completed=len(outcomes))
        for index, outcome in finishing:
            job = waiting[index]
            if isinstance(outcome, NotRebuilt):
                outcome = outcome.cause if run.scheduler else attempt(job, run.cores)
            if isinstance(outcome, LowerWell):
                job.setting.potential.search_from(outcome.minima)
                store.keep_wells(job.setting.potential)
                return None
            outcomes[job] = outcome
            if not isinstance(outcome, str):
                store.keep(job, outcome)
            bar.advance(task)
    return outcomes


def _computed(jobs: list[Job], run: Run, reporter: Reporter) -> Generator[tuple[int, Any], None, None]:
    seconds = sum(job.seconds for job in jobs)
    if run.scheduler:
        try:
            packed = pack(jobs)
        except Exception as error:
            raise InputError(f"the potential cannot be sent to a cluster: {cause(error)}") from None
        reporter.announce_cost(seconds, " on one core")
        return on_cluster(run.scheduler, partial(attempt_packed, packed, 1), len(jobs), reporter.say)
    cores = run.cores
    reporter.announce_cost(seconds / cores)
    # Processes, since threads would queue for the GIL between the grid's many small array operations.
    workers = 1 if current_process().daemon else min(cores, len(jobs))  # a Pool's worker may start none
    if workers > 1 and (run.workers or seconds > WORTH_PROCESSES_SECONDS):
        try:
            return in_processes(partial(attempt_packed, pack(jobs), cores // workers), len(jobs), workers)
        except Exception as error:
            reporter.say(f"The potential cannot be sent to other processes ({cause(error)}); using this one.")
    return ((index, attempt(job, cores)) for index, job in enumerate(jobs))
