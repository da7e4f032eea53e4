"""Jobs on a Dask cluster."""

from collections.abc import Callable, Generator
from uuid import uuid4

from threadpoolctl import threadpool_limits

from flmc_theory.checks import InputError
from flmc_theory.study.failures import cause
from flmc_theory.study.jobs import Outcome, attempt_packed
from flmc_theory.study.provenance import numerical_code

CONNECT_SECONDS = 10


def _attempt_remotely(packed: bytes, expected_code: dict[str, str], index: int) -> Outcome:
    # The point is stored under the key of the client's code, so other code must not compute it.
    for name, found in numerical_code().items():
        if found != expected_code[name]:
            return (
                f"the Dask worker has {name} {found} and the client {expected_code[name]}; install the same"
            )
    # For good: with several threads in a worker, a job that ends would lift the limit under another.
    threadpool_limits(1)
    return attempt_packed(packed, 1, index)


def on_cluster(
    address: str, packed: bytes, count: int, say: Callable[[str], None]
) -> Generator[tuple[int, Outcome], None, None]:
    """Yield (index, outcome) for the packed jobs as they finish. Dask reruns those of a worker that dies."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError(
            'scheduler needs Dask; install the cluster extra: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {cause(error)}") from None
    with client:
        if not client.nthreads():
            say(f"Waiting for a worker to join the scheduler at {address}.")
        study = uuid4().hex
        # A task rather than scattered data, which would be lost with the worker that held it.
        jobs = client.submit(bytes, packed, key=f"flmc-jobs-{study}")
        indices = {
            client.submit(_attempt_remotely, jobs, numerical_code(), n, key=f"flmc-point-{study}-{n}"): n
            for n in range(count)
        }
        for future in as_completed(indices, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:
                outcome = cause(error)
            yield indices[future], outcome
