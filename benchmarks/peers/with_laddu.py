"""laddu, with the amplitudes as NumPy columns. Its likelihood is −2 ln L."""

from collections.abc import Iterator
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Any

import laddu
import numpy as np

import charmtag
from benchmarks.answers import Answer
from benchmarks.measuring import once
from benchmarks.workload import FLOATED, FLOATING, KKPIPI0, START
from charmtag.amplitude.lineshapes.barriers import running_width
from charmtag.amplitude.lineshapes.dynamics import Dynamics
from charmtag.amplitude.model.amplitude_model import amplitude_model
from charmtag.amplitude.model.chains import Node
from charmtag.amplitude.spin.formulas import Formulas
from charmtag.core.arrays import Array, chunks
from charmtag.core.memory import keep_freed_memory

keep_freed_memory()  # it speeds up NumPy's temporary arrays
Columns = dict[str, Array]
MODEL = charmtag.load_model(KKPIPI0)
TRUTH = amplitude_model(MODEL).couplings
_NAMES = list(MODEL.amplitudes)
_EXECUTION = laddu.Execution(threads=1, precision="f64")
_NUMPY_BLOCK = 8192  # the fastest size for NumPy


def _formulas(events: Array) -> Iterator[tuple[slice, Formulas]]:
    """Yield our formulas on plain arrays, a block at a time."""
    for rows in chunks(len(events), _NUMPY_BLOCK):
        daughters = events[rows].transpose(1, 2, 0).copy()
        yield rows, Formulas(MODEL, [[*daughter] for daughter in daughters])


def _coupling(k: int) -> Any:
    if k == 0:
        return complex(TRUTH[0])
    real, imag = float(TRUTH[k].real), float(TRUTH[k].imag)
    return laddu.complex(
        laddu.parameter(f"re{k}", initial=real), laddu.parameter(f"im{k}", initial=imag)
    )


def _column(name: str) -> Any:
    return laddu.complex(laddu.scalar(f"{name}_0"), laddu.scalar(f"{name}_1"))


def _model(amplitudes: list[Any]) -> Any:
    return laddu.Model(reduce(add, (_coupling(k) * a for k, a in enumerate(amplitudes))).norm_sqr())


def _columns(events: Array) -> Columns:
    values = np.zeros((len(_NAMES), 2, len(events)))
    for rows, formulas in _formulas(events):
        for chain in MODEL.chains:
            (amplitude,) = formulas.chain(chain)
            values[_NAMES.index(chain.amplitude), :, rows] += amplitude.real, amplitude.imag
    return {f"a{k}_{part}": values[k, part] for k in range(len(_NAMES)) for part in range(2)}


def _dataset(columns: Columns) -> Any:
    return laddu.Dataset.from_arrays(p4s={}, scalars=columns)


def _likelihood(model: Any, data: Any, mc: Any) -> Any:
    return laddu.Likelihood([laddu.NLL(model, data=data, accepted_mc=mc)], execution=_EXECUTION)


def _answer(result: Any) -> Answer:
    """Return the parameters with our names, and the couplings as magnitudes and phases."""
    names, answer = list(result.parameter_names), {}
    values, covariance = np.array(result.values), np.array(result.covariance)
    for k, name in enumerate(_NAMES[1:], 1):
        rows = [names.index(f"re{k}"), names.index(f"im{k}")]
        (x, y), size = values[rows], np.hypot(*values[rows])
        slopes = np.array([[x, y], [-y / size, x / size]]) / size
        errors = np.sqrt((slopes @ covariance[np.ix_(rows, rows)] @ slopes.T).diagonal())
        answer[f"magnitudes.{name}"] = size, errors[0]
        answer[f"phases.{name}"] = np.arctan2(y, x), errors[1]
    for row, name in enumerate(names):
        if name in FLOATING:
            answer[f"parameters.{name}"] = values[row], np.sqrt(covariance[row, row])
    return answer


def toys(data_files: list[Path], mc_file: Path) -> tuple[float, Answer]:
    """Return the mean time of the fits after the first, and the answer of the last."""
    model = _model([_column(f"a{k}") for k in range(len(_NAMES))])
    mc, (first, *others) = _dataset(_columns(np.load(mc_file))), map(np.load, data_files)
    # While this one lives, laddu reuses its integrals.
    kept = _likelihood(model, _dataset(_columns(first)), mc)
    kept.fit()

    def fitted(data: Array) -> Any:
        return _likelihood(model, _dataset(_columns(data)), mc).fit()

    times, results = zip(*(once(partial(fitted, data)) for data in others), strict=True)
    return float(np.mean(times)), _answer(results[-1])


def _floating_columns(events: Array) -> Columns:
    """A chain of the resonance has the rest of its amplitude, s, and Γ(m)/(m0 Γ0) as columns."""
    columns: Columns = {}
    stated_mass = MODEL.parameters[f"{FLOATED}.mass"]

    def fill(name: str, rows: slice, *values: Array) -> None:
        for k, column in enumerate(values):
            if f"{name}_{k}" not in columns:
                columns[f"{name}_{k}"] = np.zeros(len(events))
            columns[f"{name}_{k}"][rows] += column

    for rows, formulas in _formulas(events):

        def others(node: Node, _: object, formulas: Any = formulas) -> Any:
            return 1.0 if node.name == FLOATED else formulas.lineshape(node)

        for k, chain in enumerate(MODEL.chains):
            (amplitude,), node = (
                formulas.chain(chain, (), others),
                next(chain.trees[0].resonant_nodes()),
            )
            if node.name != FLOATED:
                fill(f"a{_NAMES.index(chain.amplitude)}", rows, amplitude.real, amplitude.imag)
                continue
            s, sa, sb = formulas.momenta.masses_squared(node)
            width = running_width(
                Dynamics(MODEL).vertex(node, s, sa, sb), stated_mass, 1 / stated_mass
            )
            fill(f"c{k}", rows, amplitude.real, amplitude.imag, s, width)
    return columns


def floating(data_file: Path, mc_file: Path) -> tuple[float, Answer]:
    samples = np.load(data_file), np.load(mc_file)
    mass, width = (laddu.parameter(f"{FLOATED}.{key}", initial=x) for key, x in START.items())

    def amplitude(name: str) -> Any:
        terms = [
            _column(f"c{k}")
            / laddu.complex(
                mass * mass - laddu.scalar(f"c{k}_2"),
                -mass * mass * width * laddu.scalar(f"c{k}_3"),
            )
            for k, chain in enumerate(MODEL.chains)
            if chain.amplitude == name and FLOATED in chain.resonances()
        ]
        return reduce(add, terms) if terms else _column(f"a{_NAMES.index(name)}")

    def fitted() -> Answer:
        datasets = (_dataset(_floating_columns(events)) for events in samples)
        return _answer(_likelihood(_model([*map(amplitude, _NAMES)]), *datasets).fit())

    return once(fitted)
