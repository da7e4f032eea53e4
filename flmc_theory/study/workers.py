"""Worker processes on this machine. Nothing heavy is imported here, so that a worker is tied on at once."""

import os
import signal
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor

from flmc_theory.study.failures import cause

# loky would take the growing caches of laws for a leak, and restart the worker.
ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}
DIED = "the worker process died while computing this point: it crashed, was killed or ran out of memory"


def _start_worker(lifeline: Connection) -> None:
    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()  # nothing is ever sent: this ends when the parent does, even by kill -9
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    os.dup2(2, 1)  # a print in a user's potential must not reach the JSON on standard output
    threading.Thread(target=exit_with_parent, daemon=True).start()


def worker_process(lifeline: Connection, idle_seconds: float | None = None) -> ProcessPoolExecutor:
    """A pool of one process, which ends when the other end of `lifeline` is closed."""
    return ProcessPoolExecutor(
        1, timeout=idle_seconds, initializer=_start_worker, initargs=(lifeline,), env=ENVIRONMENT
    )


def in_processes(
    work: Callable[[int], Any], count: int, workers: int
) -> Generator[tuple[int, Any], None, None]:
    """Yield (index, work(index)) for each index below `count`, as they finish; a failure yields its cause.

    Each worker takes a stretch of neighbouring indices, which share cached laws, and then helps from the far
    end of the longest stretch. Each is a pool of its own, so that a crash costs only the point it was on.
    """
    lifeline, held_end = Pipe(duplex=False)
    stretches = [deque(range(n * count // workers, (n + 1) * count // workers)) for n in range(workers)]
    pools: dict[int, ProcessPoolExecutor] = defaultdict(lambda: worker_process(lifeline))
    running: dict[Future[Any], tuple[int, int]] = {}

    def keep_busy(worker: int) -> None:
        if not any(stretches):
            return
        index = stretches[worker].popleft() if stretches[worker] else max(stretches, key=len).pop()
        running[pools[worker].submit(work, index)] = worker, index

    try:
        for worker in range(workers):
            keep_busy(worker)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, index = running.pop(future)
                error = future.exception()
                if isinstance(error, BrokenProcessPool):
                    pools.pop(worker).shutdown()
                    yield index, DIED
                else:
                    yield index, cause(error) if error else future.result()
                keep_busy(worker)
    finally:
        for pool in pools.values():
            pool.shutdown(kill_workers=True)
        held_end.close()
        lifeline.close()
