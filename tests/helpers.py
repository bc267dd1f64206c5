"""Paths and small tools that several test modules share."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from charmtag.amplitude.model import Model, load_model
from charmtag.documents import overlay, validate

TESTS = Path(__file__).parent
ROOT = TESTS.parent
REFERENCE = TESTS / "reference"

TWO_PEAKS = {
    "decay": "X -> A B C",
    "particles": {"X": {"mass": 3.0}, "A": {"mass": 0.2}, "B": {"mass": 0.3}, "C": {"mass": 0.4}},
    "resonances": {
        "R": {"jp": "0+", "shape": "constant_width", "mass": 1.2, "width": 0.2},
        "V": {"jp": "1-", "mass": 1.6, "width": 0.15},
    },
    "reference": "r",
    "amplitudes": {
        "r": {"chain": "X{R{A,B},C}", "magnitude": 1.0, "phase": 0.0},
        "v": {"chain": "X{V{A,C},B}", "magnitude": 3.0, "phase": 1.0},
    },
}


def two_peaks(**changes):
    return validate(Model, overlay(TWO_PEAKS, changes), "model.yaml")


def reference_model(name):
    return load_model(REFERENCE / f"{name}.yaml")


def reference_events(name):
    return np.loadtxt(REFERENCE / f"{name}.dat").reshape(20, -1, 4)


def read_json(path):
    return json.loads(path.read_text())


def snakemake(folder, *arguments, configs=(), check=True):
    """Run the miniature workflow in `folder`, with more config files laid over it."""
    command = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2"]
    command += ["--snakefile", ROOT / "Snakefile", "--directory", folder]
    command += ["--configfile", TESTS / "miniature.yaml", *configs]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not (check and done.returncode), done.stderr[-5000:]
    return done
