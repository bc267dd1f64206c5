"""laddu, with the amplitudes as NumPy columns. Its likelihood is −2 ln L."""

from functools import partial, reduce
from operator import add
from typing import Any

import laddu
import numpy as np

from benchmarks import workload
from benchmarks.measuring import peak_gigabytes, timed
from benchmarks.workload import FLOATED, MODEL, POINTS, START, TRUTH
from charmtag.amplitude.lineshapes.barriers import running_width
from charmtag.amplitude.lineshapes.dynamics import Dynamics
from charmtag.amplitude.model.chains import Node
from charmtag.core.arrays import Array

Columns = dict[str, Array]
_NAMES = list(MODEL.amplitudes)
_COUPLINGS = [f"{part}{k}" for part in ("re", "im") for k in range(1, len(_NAMES))]
_EXECUTION = laddu.Execution(threads=1, precision="f64")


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
    values = workload.numpy_amplitudes(events)
    return {f"a{k}_{part}": values[k, part] for k in range(len(_NAMES)) for part in range(2)}


def _dataset(columns: Columns, weights: Array | None = None) -> Any:
    return laddu.Dataset.from_arrays(p4s={}, scalars=columns, weights=weights)


def _likelihood(model: Any, data: Any, mc: Any) -> Any:
    return laddu.Likelihood([laddu.NLL(model, data=data, accepted_mc=mc)], execution=_EXECUTION)


def _fitted(likelihood: Any, names: list[str]) -> tuple[Array, Array]:
    result = likelihood.fit()
    order = [result.parameter_names.index(name) for name in names]
    return np.array(result.values)[order], np.array(result.standard_errors)[order]


def _fixed_model() -> Any:
    return _model([_column(f"a{k}") for k in range(len(_NAMES))])


def set_up(count: int, repeats: int) -> tuple[float, float, float]:
    data = workload.toy(0)
    events, weights = map(np.concatenate, zip(*workload.mc_batches(count), strict=True))

    def prepared() -> Any:
        mc = _dataset(_columns(events), weights)
        likelihood = _likelihood(_fixed_model(), _dataset(_columns(data)), mc)
        likelihood.nll(likelihood.default_parameters)
        return likelihood

    time, likelihood = timed(prepared, repeats)
    first, second = (
        likelihood.nll(dict(zip(_COUPLINGS, [*point.real[1:], *point.imag[1:]], strict=True)))
        for point in POINTS
    )
    return time, peak_gigabytes(), (second - first) / 2


def toys(mc_events: int) -> tuple[float, tuple[Array, Array]]:
    events, weights = next(workload.mc_batches(mc_events))
    model, mc = _fixed_model(), _dataset(_columns(events), weights)
    # While this one lives, laddu reuses its integrals.
    first = _likelihood(model, _dataset(_columns(workload.toy(workload.TOYS))), mc)
    _fitted(first, _COUPLINGS)

    def fitted(data: Array) -> tuple[Array, Array]:
        return _fitted(_likelihood(model, _dataset(_columns(data)), mc), _COUPLINGS)

    runs = [timed(partial(fitted, workload.toy(k))) for k in range(workload.TOYS)]
    values, errors = np.hstack([answer for _, answer in runs])
    return float(np.mean([time for time, _ in runs])), (values, errors)


def _floating_columns(events: Array) -> Columns:
    """A chain of the resonance has the rest of its amplitude, s, and Γ(m)/(m0 Γ0) as columns."""
    columns: Columns = {}
    stated_mass = MODEL.parameters[f"{FLOATED}.mass"]

    def fill(name: str, rows: slice, *values: Array) -> None:
        for k, column in enumerate(values):
            if f"{name}_{k}" not in columns:
                columns[f"{name}_{k}"] = np.zeros(len(events))
            columns[f"{name}_{k}"][rows] += column

    for rows, formulas in workload.numpy_formulas(events):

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


def floating(mc_events: int) -> tuple[float, tuple[Array, Array]]:
    data, (events, weights) = workload.toy(0), next(workload.mc_batches(mc_events))
    mass, width = (laddu.parameter(key, initial=value) for key, value in START.items())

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

    def fitted() -> tuple[Array, Array]:
        samples = _dataset(_floating_columns(data)), _dataset(_floating_columns(events), weights)
        likelihood = _likelihood(_model([*map(amplitude, _NAMES)]), *samples)
        return _fitted(likelihood, [*_COUPLINGS, *START])

    return timed(fitted)
