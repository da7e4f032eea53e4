"""Real processes, really killed. A potential in the user's own file stalls on cue, so nothing is timed."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import flmc_theory as ft
from flmc_theory.study import provenance

pytestmark = [
    pytest.mark.usefixtures("undrawn"),
    pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals"),
]

# While the file "armed" exists, a worker that finds a finished point leaves its process id and hangs.
POTENTIAL = """
import os, time
from pathlib import Path
import flmc_theory as ft

HERE = {here!r}

def v(x):
    here = Path(HERE)
    if (here / "armed").exists() and any(here.glob("out/points/*.json")):
        try:
            (here / "armed").rename(here / f"stalled-{{os.getpid()}}")
        except FileNotFoundError:
            pass
        else:
            time.sleep(600)
    return (1 + x * x) ** 0.6

well = ft.Potential.separable(v, lambda x: 1.2 * x * (1 + x * x) ** -0.4, growth=1.2)
"""
STUDY = """
[setting]
potential = "mine.py:well"
steps = 4
paths = 200
method = "monte-carlo"
lambda_star = 0.3
[[sweep]]
vary = "beta"
values = [1, 2, 3, 4, 5]
"""


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def stalled_process(folder):
    return psutil.Process(int(wait_for(lambda: list(folder.glob("stalled-*")))[0].name.split("-")[1]))


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def started(*arguments, **options):
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)], start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def study(tmp_path):
    (tmp_path / "mine.py").write_text(POTENTIAL.format(here=str(tmp_path)))
    (tmp_path / "study.toml").write_text(STUDY)
    (tmp_path / "armed").touch()
    return tmp_path / "study.toml"


def assert_resumes_as_if_unbroken(study, computed):
    folder = study.parent
    finished = len(list(folder.glob("out/points/*.json")))
    ft.check(study, out=folder / "out", workers=1)
    assert 0 < finished < 5
    assert len(computed) == 5 - finished
    ft.check(study, out=folder / "unbroken", workers=1)
    assert (folder / "out/results.csv").read_bytes() == (folder / "unbroken/results.csv").read_bytes()


def test_after_kill_9_no_worker_is_left_and_the_study_resumes(study, computed):
    script = study.with_name("without_a_main_guard.py")
    script.write_text("import flmc_theory as ft\nft.check('study.toml', out='out', workers=2)")
    with started(script, cwd=study.parent, stderr=subprocess.DEVNULL) as process:
        worker = stalled_process(study.parent)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
        assert worker in children
        wait_for(lambda: all(map(is_gone, children)))
    assert_resumes_as_if_unbroken(study, computed)


def test_after_ctrl_c_there_is_no_traceback_and_the_study_resumes(study, computed):
    command = ("-m", "flmc_theory", "check", study, "--out", study.with_name("out"), "--workers", 1)
    as_in_a_terminal = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with started(*command, stderr=subprocess.PIPE, text=True, **as_in_a_terminal) as process:
        stalled_process(study.parent)
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate()[1]
    assert (process.returncode, "resumes" in said, "Traceback" in said) == (130, True, False)
    assert_resumes_as_if_unbroken(study, computed)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers on loopback, in a folder that holds none of the user's files."""
    folder = tmp_path_factory.mktemp("cluster")
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **loopback) as scheduler:
        address = scheduler.scheduler_address
        worker = ("-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1", "--nthreads", 1)
        worker += ("--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        with started(*worker, cwd=folder), started(*worker, cwd=folder):
            with Client(address, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=300)
            yield address


def test_a_cluster_that_loses_a_worker_gives_the_same_numbers(study, cluster, computed):
    with ThreadPoolExecutor(1) as aside:
        killed = aside.submit(lambda: stalled_process(study.parent).kill())
        remote = ft.check(study, out=study.with_name("out"), scheduler=cluster)
        killed.result()
    assert (computed, remote.failures) == ([], [])
    assert_frame_equal(remote.results, ft.check(study, workers=1).results, check_exact=True)


def test_a_scheduler_that_does_not_answer_is_bad_input(study, monkeypatch):
    monkeypatch.setattr("flmc_theory.study.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as silent, pytest.raises(ft.InputError, match="cannot reach a Dask scheduler"):
        silent.bind(("127.0.0.1", 0))
        ft.check(study, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_a_worker_with_other_libraries_computes_nothing(study, cluster, monkeypatch):
    monkeypatch.setitem(provenance.numerical_code(), "scipy", "0.1")
    failures = ft.check(study, scheduler=cluster).failures
    assert len(failures) == 5
    assert all("the Dask worker has scipy" in failure for failure in failures)
