"""The model and the events of the amplitude benchmarks. Every process makes the same ones."""

from collections.abc import Iterator

import numpy as np

from benchmarks.measuring import ROOT
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.schema import load_model
from charmtag.amplitude.sampling.generate import DecayGenerator
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.amplitude.spin.formulas import Formulas
from charmtag.core.arrays import Array, chunks
from charmtag.core.memory import keep_freed_memory
from charmtag.core.seeds import stream

keep_freed_memory()  # for the peers' NumPy too
MODEL = load_model(ROOT / "tests/reference/ds_kkpipi0.yaml")
AMPLITUDES = amplitude_model(MODEL)
TRUTH = AMPLITUDES.couplings
DATA_EVENTS, TOYS = 3088, 10
FLOATED, START = "K1(1270)", {"mass": 1.26, "width": 0.1}  # the truth is 1.272 and 0.087
# Two points whose likelihoods the programs must agree on.
POINTS = (TRUTH, TRUTH * np.linspace(1, 2, len(TRUTH)))
_BATCH = 1_000_000
_NUMPY_BLOCK = 8192  # the fastest size for NumPy


def toy(index: int) -> Array:
    return DecayGenerator(MODEL, AMPLITUDES).draw(DATA_EVENTS, stream(1, "toy", index))


def mc_batches(count: int) -> Iterator[tuple[Array, Array]]:
    """Yield events, with the weights that make them flat."""
    sampler = Sampler(MODEL)
    for rows in chunks(count, _BATCH):
        events = sampler.draw(rows.stop - rows.start, stream(1, "mc", rows.start))
        yield events, 1 / sampler.density(events)


def numpy_formulas(events: Array) -> Iterator[tuple[slice, Formulas]]:
    """Yield our formulas on plain arrays, a block at a time."""
    for rows in chunks(len(events), _NUMPY_BLOCK):
        yield (
            rows,
            Formulas(MODEL, [[*daughter] for daughter in events[rows].transpose(1, 2, 0).copy()]),
        )


def numpy_amplitudes(events: Array) -> Array:
    """Return (amplitudes, real or imaginary, events)."""
    names = list(MODEL.amplitudes)
    values = np.zeros((len(names), 2, len(events)))
    for rows, formulas in numpy_formulas(events):
        for chain in MODEL.chains:
            (amplitude,) = formulas.chain(chain)
            values[names.index(chain.amplitude), :, rows] += amplitude.real, amplitude.imag
    return values
