import fcntl
import os
import shutil

# Tests run side by side, and the matrices are small.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings

from charmtag.config.project import load_project
from charmtag.config.slices import Slices
from charmtag.simulation.evtgen import read_decay_table
from helpers import ROOT, snakemake

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="session")
def project():
    return load_project(ROOT)


@pytest.fixture(scope="session")
def particles(project):
    return read_decay_table(**Slices(project).decay_table("ds"))


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """A copy of the miniature's results, which all test processes make once."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "toy data"
    with shared.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (shared / "done").exists():
            shared.mkdir(exist_ok=True)
            snakemake(shared)
            (shared / "done").touch()
    return shutil.copytree(shared, tmp_path_factory.mktemp("toy") / shared.name)
