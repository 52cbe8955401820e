import pytest
from tiny import smoke_run

from mhqg_lib.runs.results import collect_results


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A finished run's folder."""
    run = smoke_run(tmp_path_factory.mktemp("finished") / "a run", select="plain,ruby,dpkg,cycle,best,reader")
    collect_results(run)
    return run.folder
