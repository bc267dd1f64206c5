"""The basis of a model file: the amplitudes of its decay chains, without their couplings."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from charmtag.amplitude.lineshapes.dynamics import Dynamics, Moved, resonance_of
from charmtag.amplitude.model import semileptonic
from charmtag.amplitude.model.chains import Chain, Node
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.spin.formulas import Formulas, Spins
from charmtag.amplitude.spin.tensors import vectors
from charmtag.compute.program import BLOCK, Program
from charmtag.compute.symbols import Complex, ComplexSymbol, Symbol
from charmtag.compute.tracing import Trace
from charmtag.core.arrays import Array
from charmtag.core.spill import map_blocks
from charmtag.stats.parameters import Constraint, Parameter, Parameters

# It takes four-momenta in GeV, with shape (events, daughters, 4), of the decay as written. It
# returns complex amplitudes with shape (events, states, terms), in a C-contiguous array.
Basis = Callable[[Array], Array]


class Summand(NamedTuple):
    """The basis's term at the position `term` times a `factor`, with its lineshapes at `values`."""

    term: int
    values: Mapping[str, float]
    factor: float = 1.0


class ChainBasis:
    """A basis in which each of the `terms` is a sum of the model's chains.

    `moved` gives values to lineshape parameters. The others keep those of the model file.
    """

    def __init__(
        self,
        model: Model,
        terms: Sequence[Sequence[Chain]],
        moved: Mapping[str, float] | None = None,
    ) -> None:
        self.model, self.terms, self._moved = model, terms, dict(moved or {})

    def __call__(self, events: Array) -> Array:
        return self.fixed(events)

    @cached_property
    def fixed(self) -> Basis:
        """The same amplitudes, as a basis without parameters."""
        return self.combined([[Summand(term, {})] for term in range(len(self.terms))])

    @cached_property
    def parameters(self) -> Parameters:
        """The lineshape parameters that float. Constraints stay centred on the file's values."""
        stated, parameters = self.model.parameters, []
        for name, width in self.model.free_parameters.items():
            value = self._moved.get(name, stated[name])
            constraint = Constraint(stated[name], width) if np.isfinite(width) else None
            step = 0.1 * max(abs(value), 0.1)
            parameters.append(Parameter(name, value, step, constraint=constraint))
        return Parameters(parameters)

    def parameters_of(self, term: int) -> list[str]:
        """Return the names of those `parameters` on which one term depends."""
        resonances = set().union(*(chain.resonances() for chain in self.terms[term]))
        resonances = self.model.with_leaders(resonances) | {semileptonic.BLOCK}
        return [name for name in self.parameters if resonance_of(name) in resonances]

    def at(self, values: Mapping[str, float]) -> "ChainBasis":
        """Return the basis with its `parameters` at `values`. Other names are ignored."""
        moved = {name: values[name] for name in self.parameters if name in values}
        return ChainBasis(self.model, self.terms, self._moved | moved) if moved else self

    def combined(self, sums: Sequence[Sequence[Summand]]) -> Basis:
        """Return a basis with one term for each of the `sums`. They share all common work."""

        def moved(values: Mapping[str, float]) -> Moved:
            return tuple(self.model.with_followers(self._moved | dict(values)).items())

        terms = tuple(
            tuple(
                _MovedChain(chain, moved(values), factor)
                for term, values, factor in summands
                for chain in self.terms[term]
            )
            for summands in sums
        )
        return _traced(_Shapes(self.model), terms)


def term_basis(model: Model) -> ChainBasis:
    """Return the basis of the model's `terms`. Most amplitudes are one term."""
    return ChainBasis(model, list(model.terms.values()))


def part_basis(model: Model) -> ChainBasis:
    """Return the basis with one term for each chain, symmetrised and times its coefficient."""
    return ChainBasis(model, [[chain] for chain in model.chains])


class _MovedChain(NamedTuple):
    chain: Chain
    moved: Moved
    factor: float


class _TracedBasis:
    """Sums of chains, traced into one program.

    Lineshapes that cannot be traced are called first, and become further inputs of the program.
    """

    def __init__(self, shapes: "_Shapes", terms: Sequence[Sequence[_MovedChain]]) -> None:
        model, (stem, inputs, spins) = shapes.model, _traced_spins(shapes)
        self._model, self._trace, self._components = model, stem.branched(), len(inputs)
        adopted = {key: [*map(self._trace.adopted, states)] for key, states in spins.items()}
        self._formulas = Formulas(model, vectors([*map(self._trace.adopted, inputs)]), adopted)
        self._untraced: dict[tuple[Node, Moved], Complex] = {}
        by_term = [
            [reduce(add, state) for state in zip(*map(self._chain, chains), strict=True)]
            for chains in terms
        ]
        self.shape = (len(by_term[0]), len(by_term))
        sums = [total for state in zip(*by_term, strict=True) for total in state]
        self.program = self._trace.program([x for total in sums for x in (total.real, total.imag)])
        if self._untraced:
            trace = Trace()
            momenta = Formulas(model, vectors(trace.inputs(self._components))).momenta
            masses = [s for node, _ in self._untraced for s in momenta.masses_squared(node)]
            self._untraced_masses = trace.program(masses)

    def _chain(self, summand: _MovedChain) -> list[Complex]:
        states = self._formulas.chain(summand.chain, summand.moved, self._lineshape)
        return [amplitude * summand.factor for amplitude in states]

    def _lineshape(self, node: Node, moved: Moved) -> Complex:
        if self._model.resonances[node.name].IS_TRACED:
            return self._formulas.lineshape(node, moved)
        key = (node, tuple(pair for pair in moved if resonance_of(pair[0]) == node.name))
        if key not in self._untraced:
            self._untraced[key] = ComplexSymbol(*self._trace.inputs(2))
        return self._untraced[key]

    def __call__(self, events: Array) -> Array:
        return self.program(self._inputs(events)).view(complex).reshape(len(events), *self.shape)

    def _inputs(self, events: Array) -> Array:
        inputs = events.reshape(len(events), self._components)
        if not self._untraced:
            return inputs
        masses = self._untraced_masses(inputs).T.reshape(len(self._untraced), 3, len(events))
        shapes = []
        for (node, moved), squares in zip(self._untraced, masses, strict=True):
            dynamics = Dynamics(self._model, moved)
            shapes.append(dynamics.shape(node).amplitude(dynamics.vertex(node, *squares)))
        return np.hstack([inputs, np.column_stack(shapes).view(float)])

    @property
    def is_one_program(self) -> bool:
        return not self._untraced


def whole_program(basis: Basis) -> tuple[Program, int] | None:
    """Return the program that turns momenta into a `basis`, and its states, if there is one.

    Its outputs are each term's real and imaginary part, for one state after another. Sums over
    those are faster inside the program, where the values need not be stored.
    """
    fixed = basis.fixed if isinstance(basis, ChainBasis) else basis
    if isinstance(fixed, _TracedBasis) and fixed.is_one_program:
        return fixed.program, fixed.shape[0]
    return None


def intensity(basis: Basis, couplings: Array, events: Array) -> Array:
    """Return each event's intensity, for complex `couplings` with shape (terms,)."""
    values = np.empty(len(events))
    if whole := whole_program(basis):
        program, states = whole
        factors = np.column_stack([couplings, 1j * couplings]).reshape(-1, 1).view(float)
        mixing = np.kron(np.eye(states), factors) if states > 1 else factors
        program.expect(len(events))

    def fill(rows: slice) -> None:
        if whole:
            totals = program(events[rows].reshape(-1, program.inputs), mixing)
        else:
            totals = (basis(events[rows]) @ couplings).view(float)
        values[rows] = totals**2 @ np.ones(totals.shape[1])

    map_blocks(fill, events, 4 * BLOCK if whole else BLOCK)
    return values


class _Shapes:
    """Stands for a model in a cache. Models that differ only in their couplings are equal."""

    def __init__(self, model: Model) -> None:
        self.model = model
        ignored = {"amplitudes", "couplings", "reference", "groups", "ratios"}
        self._key = (model.model_dump_json(exclude=ignored), *model.chains)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Shapes) and self._key == other._key


@lru_cache(maxsize=8)
def _traced_spins(shapes: _Shapes) -> tuple[Trace, list[Symbol], Spins]:
    """The spin factors take most of a trace's time, and stay the same when a lineshape moves."""
    model, trace = shapes.model, Trace()
    inputs = trace.inputs(4 * len(model.daughters))
    formulas = Formulas(model, vectors(inputs))
    for chain in () if model.form_factors else model.chains:
        for tree in chain.trees:
            formulas.spin_factors(tree, chain.polarisation)
    return trace, inputs, formulas.spins


@lru_cache(maxsize=32)
def _traced(shapes: _Shapes, terms: tuple[tuple[_MovedChain, ...], ...]) -> _TracedBasis:
    return _TracedBasis(shapes, terms)
