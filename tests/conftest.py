import fcntl
import gc
import json
import os
import shutil
import sys

# Tests run side by side, and the matrices are small.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
import yaml
from hypothesis import settings

from charmtag.cli.main import main
from charmtag.pipeline.loading import load_project
from helpers import ROOT, TINY, TWO_PEAKS, particles_of, snakemake

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

collect_ignore = ["reference"]  # its scripts need other programs

LONGEST = ["schedulers", "workflow", "recovery", "counting_workflow", "variation_workflow"]
LONGEST += ["released", "overlaps", "staleness"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Start the longest files first, so that the test processes end together."""
    for item in items:
        if "toy" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.needs_a_run)
    ranks = {f"test_{name}": rank for rank, name in enumerate(LONGEST)}
    items.sort(key=lambda item: ranks.get(item.path.stem, len(ranks)))


def pytest_collection_finish():
    """Each full collection of garbage would otherwise visit every object of every library."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def charmtag(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "peaks.yaml").write_text(yaml.safe_dump(TWO_PEAKS))

    def call(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["charmtag", *map(str, words)])
        with pytest.raises(SystemExit) as end:
            main()
        out, err = capsys.readouterr()
        assert end.value.code == status, err
        return (json.loads(out) if "--json" in words else out), err

    return call


@pytest.fixture(scope="session")
def project():
    return load_project(ROOT)


@pytest.fixture(scope="session")
def particles(project):
    return particles_of(project.datasets["ds"])


def made_once(tmp_path_factory, name, **options):
    """A copy of a run's folder, which all test processes make once."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with shared.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "done").exists():
            shared.mkdir(exist_ok=True)
            snakemake(shared, **options)
            (shared / "done").touch()
    return shutil.copytree(shared, tmp_path_factory.mktemp("copy") / name)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    return made_once(tmp_path_factory, "toy data")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return made_once(tmp_path_factory, "undisturbed", base=TINY, cores=8)
