import pytest

from flmc_theory.report import page


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes seconds and has tests of its own."""
    monkeypatch.setattr(page, "render", lambda *tables, **options: {"report.html": b"<p>report</p>"})


@pytest.fixture
def computed(monkeypatch):
    """Each job that is computed in this process, as it starts."""
    from flmc_theory.study.jobs import Job

    started = []
    rows = Job.rows

    def recording(job, threads):
        started.append(job)
        return rows(job, threads)

    monkeypatch.setattr(Job, "rows", recording)
    return started
