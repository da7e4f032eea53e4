"""Jobs on a Dask cluster. Nothing heavy is imported here: a Dask worker only hands points to a process."""

import json
import os
import pickle
import threading
from collections.abc import Callable, Generator
from functools import partial
from multiprocessing import Pipe, current_process
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

from loky import BrokenProcessPool

from flmc_theory.checks import InputError, refusing
from flmc_theory.study.failures import cause
from flmc_theory.study.provenance import PYTHON, numerical_code
from flmc_theory.study.workers import DIED, worker_process

CONNECT_SECONDS = 10
IDLE_SECONDS = 30
_this_thread = threading.local()  # on a Dask worker: the process that computes this thread's points


def _dask() -> ModuleType:
    try:
        import distributed
    except ImportError:
        raise InputError(
            'a cluster needs Dask; install the cluster extra: pip install ".[cluster]"'
        ) from None
    return distributed


def write_credentials(file: Path) -> None:
    """A Dask configuration, for its owner's eyes alone, that admits only those who can read it."""
    keys = _dask().Security.temporary()
    pair = {"key": keys.tls_client_key, "cert": keys.tls_client_cert}
    tls = {"ca-file": keys.tls_ca_file, "client": pair, "scheduler": pair, "worker": pair}
    comm = {"require-encryption": True, "default-scheme": "tls", "tls": tls}
    # Dask serves its status pages outside TLS, even with the dashboard off.
    no_pages: dict[str, Any] = {"http": {"routes": []}}
    create = partial(open, mode="x", encoding="utf-8", opener=partial(os.open, mode=0o600))
    with refusing(f"cannot create {file}:", OSError), create(file) as stream:
        json.dump({"distributed": {"comm": comm, "scheduler": no_pages, "worker": no_pages}}, stream)


def on_cluster(
    scheduler: str, work: Callable[[int], Any], count: int, say: Callable[[str], None]
) -> Generator[tuple[int, Any], None, None]:
    """Yield (index, work(index)) as they finish; a failure yields its cause. `scheduler` is an address, or
    the JSON file in which the scheduler gives it. Dask reruns the points of a worker that is lost."""
    dask = _dask()
    try:
        address = (
            json.loads(Path(scheduler).read_bytes())["address"] if scheduler.endswith(".json") else scheduler
        )
        if address.startswith("tls://") and not dask.Security().tls_client_cert:
            raise InputError("it needs TLS keys; set DASK_CONFIG to the file that it was started with")
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler!r}: {cause(error)}") from None
    with client:
        if not client.nthreads():
            say(f"Waiting for a worker to join the scheduler at {address}.")
        study = uuid4().hex
        # A task rather than scattered data, which would be lost with the worker that held it.
        packed = client.submit(bytes, pickle.dumps(work), key=f"flmc-jobs-{study}")
        indices = {
            client.submit(_on_worker, packed, numerical_code(), n, key=f"flmc-point-{study}-{n}"): n
            for n in range(count)
        }
        for future in dask.as_completed(indices, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = cause(error)
            yield indices[future], outcome


def _on_worker(packed: bytes, expected_code: dict[str, str], index: int) -> Any:
    """Compute in a process apart. If a point killed the Dask worker, Dask would blame all that it held."""
    # The point is stored under the key of the client's code, so other code must not compute it.
    for name, expected in expected_code.items():
        # Python first and by itself, since another Python often has none of the libraries.
        found = PYTHON if name == "Python" else numerical_code()[name]
        if found != expected:
            return f"the Dask worker has {name} {found} and the client {expected}; install the same"
    current_process().daemon = False  # or it could start no process; ours ends with it all the same
    own = vars(_this_thread)
    for _ in range(2):  # the first death may be no fault of the point's
        if not own:
            lifeline, held_end = Pipe(duplex=False)
            own.update(process=worker_process(lifeline, IDLE_SECONDS), held_end=held_end)
        try:
            return own["process"].submit(_unpacked, packed, index).result()
        except BrokenProcessPool:
            own.clear()
    return DIED


def _unpacked(packed: bytes, index: int) -> Any:
    return pickle.loads(packed)(index)
