"""Paths and small tools that several test modules share."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.fitting.readout import Readout
from charmtag.amplitude.model.basis import term_basis
from charmtag.amplitude.model.schema import Model, load_model
from charmtag.amplitude.sampling.overlaps import phase_space_overlaps
from charmtag.physics import kinematics
from charmtag.physics.particles import species
from charmtag.pipeline.loading import load_project
from charmtag.reconstruction.detected import Detected
from charmtag.reconstruction.tables import BlockReconstruction
from charmtag.results.studies import Pull, PullStudy, RandomStarts
from charmtag.results.summary import Summary
from charmtag.settings.documents import load_yaml, overlay, validate
from charmtag.simulation.events import simulate_block
from charmtag.simulation.generator.event_generator import EventGenerator
from charmtag.simulation.generator.evtgen import read_decay_table
from charmtag.simulation.generator.sources import ForcedDecays
from charmtag.simulation.plan import Block
from charmtag.stats.likelihood import FreeCoordinates
from charmtag.systematics.rules import totals
from charmtag.toys.fitter import ToyFitter

TESTS = Path(__file__).parent
ROOT = TESTS.parent
REFERENCE = TESTS / "reference"
MINIATURE = TESTS / "miniature.yaml"
TINY = TESTS / "tiny.yaml"
EXAMPLES = list(load_yaml(ROOT / "config/config.yaml")["analyses"])
ODD_NAME = """a b 'c' "d" $HOME $(e) {f} <g>"""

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


def example_alone(name, *overlays):
    """The shipped config with only one analysis, which is checked much sooner than all five."""
    others = dict.fromkeys(other for other in EXAMPLES if other != name)
    return load_project(ROOT, overlays, {"analyses": others})


def reference_model(name):
    return load_model(REFERENCE / f"{name}.yaml")


def amplitudes(model, events):
    """The terms of a model file with one state, with shape (events, terms)."""
    return term_basis(model)(events).squeeze(axis=1)


def toy_fitter(model, truth, events, extra_covariance=None):
    readout = Readout(Observables(model, phase_space_overlaps(model, events)), truth.parameters)
    return ToyFitter({"": readout}, truth.parameters, [truth.coefficients], extra_covariance)


def reference_events(name):
    return np.loadtxt(REFERENCE / f"{name}.dat").reshape(20, -1, 4)


def gun(name, count, momentum, origin=(0, 0, 0)):
    """Particles across the beam, one an event."""
    particle = species(name)
    same = {
        "pdg_id": particle.pdg_id,
        "charge": particle.charge,
        "mass": particle.mass,
        "decay_length": particle.decay_length,
        "mc": 0,
    }
    return {key: np.full(count, value) for key, value in same.items()} | {
        "event": np.arange(count),
        "p4": kinematics.on_shell(np.tile([momentum, 0.0, 0.0], (count, 1)), particle.mass),
        "origin": np.tile(np.array(origin, dtype=float), (count, 1)),
    }


def candidate_tables(raw, channels, sample):
    block = BlockReconstruction(Detected(raw, 0.011, is_mc=sample != "data"), sample, 1.0, 0)
    return block.tables(channels, np.unique(raw.header["energy"]).tolist())


def forced_tables(dataset, particles, channels, sample, energy, events):
    forced = ForcedDecays(sample, channels.signal, list(channels.tags.values()))
    block = Block(sample.process, energy, 1, 0, events)
    raw = simulate_block(
        EventGenerator(dataset, particles, forced), dataset.detectors.mc, block, 1, "test"
    )
    return raw, candidate_tables(raw, channels, "signal_mc")


def read_json(path):
    """A result without its provenance and checksum, which differ from run to run."""
    content = json.loads(path.read_text())
    return {key: value for key, value in content.items() if key not in ("provenance", "checksum")}


def all_results(folder):
    """The content of every result below `folder`, to the last bit."""
    results = folder / "results"
    found = {path: read_json(path) for path in results.rglob("*.json")}
    for path in results.rglob("*.npz"):
        with np.load(path) as archive:
            found[path] = {key: array.tobytes() for key, array in archive.items()}
    found |= {path: path.read_text() for path in results.rglob("*.md")}
    return {str(path.relative_to(results)): stored for path, stored in found.items()}


def run_in(folder, *words, status=0, env=None, python=sys.executable):
    """Run a Python module as a command, and return all that it printed."""
    command = [python, "-m", *words]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr[-5000:]
    return done.stdout + done.stderr


def snakemake_command(folder, *arguments, configs=(TINY,), root=ROOT):
    command = [sys.executable, "-m", "snakemake", *arguments]
    command += ["--snakefile", root / "Snakefile", "--directory", folder]
    return [*command, "--configfile", *configs]


def snakemake(folder, *arguments, configs=(), check=True, base=MINIATURE, root=ROOT, cores=2):
    """Run the miniature workflow in `folder`, with more config files laid over it."""
    words = (*arguments, "--cores", str(cores))
    command = snakemake_command(folder, *words, configs=[base, *configs], root=root)
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not (check and done.returncode), done.stderr[-5000:]
    return done


def particles_of(dataset):
    return read_decay_table(dataset.decay_table, dataset.named_particles)


def pull_study(means, toys=300, failed=0):
    """Return a toy study with these mean pulls, by result, and with unit widths."""
    return PullStudy(
        data="toy",
        study="study",
        events=1000,
        start="truth",
        random_starts=RandomStarts(toys=0, same=0, lower=0, higher=0),
        pulls={k: Pull(mean=n, width=1, toys=toys, failed=failed) for k, n in means.items()},
    )


def summary_of(**fields):
    """Return the summary of an analysis without systematics."""
    about = {"analysis": "mine", "data": "user", "blinded": False, "systematics": totals({}, [])}
    return Summary(**about | fields)


def maximise(likelihood):
    """Fit by Newton's method alone, from the stated values."""
    coordinates = FreeCoordinates(likelihood)
    minimum = coordinates.descend()
    return coordinates.optimum(minimum, minimum.problem())
