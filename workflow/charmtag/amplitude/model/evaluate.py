"""Amplitudes of events. Events are arrays (events, daughters, 4) of the decay as written."""

from collections.abc import Sequence
from functools import lru_cache, partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.model.chains import Chain, Node
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.spin.formulas import Formulas
from charmtag.amplitude.spin.tensors import vectors
from charmtag.compute.interpreter import BLOCK
from charmtag.compute.symbols import Complex, ComplexSymbol
from charmtag.compute.tracing import Trace
from charmtag.core.arrays import Array, chunks
from charmtag.core.threads import mapped


class Term(NamedTuple):
    """A chain with the lineshapes of `model`, times a factor."""

    model: Model
    chain: Chain
    factor: float = 1.0


class Evaluator:
    """Returns (events, columns). A column is a sum of terms, whose models differ in lineshapes.

    A user's own lineshapes are called first, and become further inputs of the program.
    """

    def __init__(self, columns: Sequence[Sequence[Term]]) -> None:
        model, self._trace = columns[0][0].model, Trace()
        self.columns, self._components = len(columns), 4 * len(model.daughters)
        self._formulas = Formulas(model, vectors(self._trace.inputs(self._components)))
        self._shapes: dict[tuple[Node, str], Complex] = {}
        self._untraced: list[tuple[Node, Model]] = []
        sums = [reduce(add, map(self._term, terms)) for terms in columns]
        self._program = self._trace.program([x for total in sums for x in (total.real, total.imag)])
        if self._untraced:
            trace = Trace()
            formulas = Formulas(model, vectors(trace.inputs(self._components)))
            masses = [s for node, _ in self._untraced for s in formulas.masses_squared(node)]
            self._untraced_masses = trace.program(masses)

    def _term(self, term: Term) -> Complex:
        shapes = partial(self._lineshape, term.model)
        return self._formulas.chain(term.chain, shapes) * term.factor

    def _lineshape(self, model: Model, node: Node) -> Complex:
        shape = model.resonances[node.name]
        key = (node, shape.model_dump_json())
        if key not in self._shapes and shape.IS_TRACED:
            self._shapes[key] = shape.amplitude(
                model.vertex(node, *self._formulas.masses_squared(node))
            )
        elif key not in self._shapes:
            self._shapes[key] = ComplexSymbol(*self._trace.inputs(2))
            self._untraced.append((node, model))
        return self._shapes[key]

    def __call__(self, events: Array) -> Array:
        inputs = events.reshape(len(events), self._components)
        if self._untraced:
            masses = self._untraced_masses(inputs).T.reshape(len(self._untraced), 3, len(events))
            shapes = [
                model.resonances[node.name].amplitude(model.vertex(node, *squares))
                for (node, model), squares in zip(self._untraced, masses, strict=True)
            ]
            inputs = np.hstack([inputs, np.column_stack(shapes).view(float)])
        return self._program(inputs).view(complex)


class _Formula:
    """Stands for a model in a cache. Its couplings do not count."""

    def __init__(self, model: Model) -> None:
        self.model = model
        shapes = model.model_dump_json(include={"decay", "particles", "barrier", "resonances"})
        self._key = (shapes, *model.chains)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Formula) and self._key == other._key


@lru_cache(maxsize=32)
def _evaluator(formula: _Formula, of_parts: bool) -> Evaluator:
    model = formula.model
    if of_parts:
        return Evaluator([[Term(model, chain)] for chain in model.chains])
    return Evaluator([terms_of(model, name) for name in model.amplitudes])


def terms_of(model: Model, amplitude: str, factor: float = 1.0) -> list[Term]:
    return [Term(model, chain, factor) for chain in model.chains if chain.amplitude == amplitude]


def part_evaluator(model: Model) -> Evaluator:
    """Its columns are the chains, each symmetrised and times its coefficient."""
    return _evaluator(_Formula(model), True)


def amplitude_evaluator(model: Model) -> Evaluator:
    """Its columns are the amplitudes, without the couplings."""
    return _evaluator(_Formula(model), False)


def amplitudes(model: Model, events: Array) -> Array:
    return amplitude_evaluator(model)(events)


def membership(model: Model) -> Array:
    """Return (chains, amplitudes), with 1 where a chain belongs to an amplitude."""
    return np.array(
        [[float(chain.amplitude == name) for name in model.amplitudes] for chain in model.chains]
    )


def intensity(model: Model, couplings: Array, events: Array) -> Array:
    """Return the squared total amplitude."""
    evaluator, values = amplitude_evaluator(model), np.empty(len(events))

    def fill(rows: slice) -> None:
        total = evaluator(events[rows]) @ couplings
        values[rows] = total.real**2 + total.imag**2

    mapped(fill, chunks(len(events), BLOCK))
    return values
