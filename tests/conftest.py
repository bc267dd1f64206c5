import os

# Tests run side by side, and the matrices are small.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pytest
from hypothesis import settings

from charmtag.config.project import load_project
from charmtag.config.slices import Slices
from charmtag.simulation.evtgen import read_decay_table
from helpers import ROOT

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
