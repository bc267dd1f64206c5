"""Amplitudes of events. Events are arrays (events, daughters, 4) of the decay as written."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, TypeVar

import numpy as np

from charmtag.amplitude import lineshapes
from charmtag.amplitude.chains import Node
from charmtag.amplitude.model import Model
from charmtag.amplitude.tensors import dot, levi_civita, rank_two, rank_two_product, transverse
from charmtag.arrays import Array, chunks

BLOCK = 4096  # events whose intermediate values stay in the processor's cache
Leaves = tuple[int, ...]
Method = TypeVar("Method", bound=Callable[..., Array])


def _shared(method: Method) -> Method:
    """Compute a quantity once a block, however many chains use it."""

    @wraps(method)
    def remembered(self: "Block", *arguments: Any) -> Array:
        key = (method.__name__, *arguments)
        if key not in self.memory:
            self.memory[key] = method(self, *arguments)
        return self.memory[key]

    return remembered  # type: ignore[return-value]


class Block:
    """Leaves out the lineshapes of the resonances named in `held`."""

    def __init__(self, model: Model, events: Array, held: Collection[str] = ()) -> None:
        self.model, self.held = model, held
        self.daughters = np.ascontiguousarray(events.transpose(1, 2, 0), dtype=float)
        self.memory: dict[tuple[Any, ...], Array] = {}

    def amplitude(self, tree: Node) -> Array:
        factor = self.parent_spin_factor(tree)
        if tree.wave:
            factor = factor * self.barrier(tree, self.model.barrier.parent_radius)
        for node in tree.resonant_nodes():
            factor = factor * self.resonance_factor(node)
        return factor

    @_shared
    def momentum(self, leaves: Leaves) -> Array:
        last = self.daughters[leaves[-1]]
        return self.momentum(leaves[:-1]) + last if len(leaves) > 1 else last

    @_shared
    def mass_squared(self, leaves: Leaves) -> Array:
        return dot(self.momentum(leaves), self.momentum(leaves))

    @_shared
    def relative(self, a: Leaves, b: Leaves) -> Array:
        total = self.momentum(tuple(sorted(a + b)))
        return transverse(self.momentum(a) - self.momentum(b), total)

    def t(self, node: Node) -> Array:
        return self.relative(node.children[0].leaves, node.children[1].leaves)

    def masses_squared(self, node: Node) -> tuple[Array, Array, Array]:
        s, sa, sb = (self.mass_squared(each.leaves) for each in (node, *node.children))
        return s, sa, sb

    def barrier(self, node: Node, radius: float) -> Array:
        threshold = self.model.barrier.form == "threshold"
        return lineshapes.barrier(*self.masses_squared(node), node.wave, radius, threshold)

    @_shared
    def resonance_factor(self, node: Node) -> Array:
        """Return all of a resonance that carries no Lorentz index."""
        masses = self.masses_squared(node)
        if node.name in self.held:
            value = np.ones(len(masses[0]), dtype=complex)
        else:
            value = lineshapes.lineshape(self.model, node.name, node.wave, *masses)
        if node.wave:
            value *= self.barrier(node, self.model.barrier.radius)
        if node.spin == 0 and node.wave:
            vector, spinless = _by_spin(node)
            value *= self.absorb(vector, self.momentum(spinless.leaves))
        return value

    def absorb(self, vector: Node, v: Array) -> Array:
        """Contract `v` with the current of a spin-1 resonance."""
        p, t = self.momentum(vector.leaves), self.t(vector)
        inner, _ = _by_spin(vector)
        if _decays_to_vector_in_p_wave(vector):
            return levi_civita(p, t, v, self.current(inner))
        return dot(v, self.current(vector))

    @_shared
    def current(self, node: Node) -> Array:
        inner, _ = _by_spin(node)
        if inner.spin == 0:
            return self.t(node)
        p = self.momentum(node.leaves)
        if node.wave == 0:
            return transverse(self.current(inner), p)
        if node.wave == 2:
            return rank_two(self.t(node), p, self.current(inner))
        axes = np.diag([1.0, -1.0, -1.0, -1.0])[:, :, None] * np.ones(p.shape[1])
        return np.stack([self.absorb(node, axis) for axis in axes])

    def parent_spin_factor(self, tree: Node) -> Array:
        heavy, light = _by_spin(tree)
        p = self.momentum(tree.leaves)
        if heavy.spin == 0:
            return np.ones(p.shape[1])
        if heavy.spin == 2:
            return rank_two_product(self.t(tree), p, self.t(heavy), self.momentum(heavy.leaves))
        if light.spin == 0:
            as_printed = _decays_to_vector_in_p_wave(heavy)  # Table 5 has p(P1) here, not t
            return self.absorb(heavy, self.momentum(light.leaves) if as_printed else self.t(tree))
        first, second = (self.current(child) for child in tree.children)
        if tree.wave == 0:
            return dot(first, second)
        if tree.wave == 1:
            return levi_civita(p, self.t(tree), first, second)
        return dot(first, rank_two(self.t(tree), p, second))


def _by_spin(node: Node) -> tuple[Node, Node]:
    a, b = node.children
    return (a, b) if a.spin >= b.spin else (b, a)


def _decays_to_vector_in_p_wave(node: Node) -> bool:
    return node.wave == 1 and _by_spin(node)[0].spin == 1


def part_amplitudes(model: Model, events: Array) -> Array:
    """Return (events, chains): each chain, symmetrised and times its coefficient."""
    values = np.zeros((len(model.chains), len(events)), dtype=complex)
    for rows in chunks(len(events), BLOCK):
        block = Block(model, events[rows])
        for column, chain in enumerate(model.chains):
            for tree in chain.trees:
                values[column, rows] += chain.coefficient * block.amplitude(tree)
    return values.T


def membership(model: Model) -> Array:
    """Return (chains, amplitudes), with 1 where a chain belongs to an amplitude."""
    return np.array(
        [[float(chain.amplitude == name) for name in model.amplitudes] for chain in model.chains]
    )


def amplitudes(model: Model, events: Array) -> Array:
    """Return (events, amplitudes), without the couplings."""
    values = np.empty((len(events), len(model.amplitudes)), dtype=complex)
    members = membership(model)
    for rows in chunks(len(events), BLOCK):
        values[rows] = part_amplitudes(model, events[rows]) @ members
    return values


def intensity(model: Model, couplings: Array, events: Array) -> Array:
    """Return the squared total amplitude."""
    values = np.empty(len(events))
    part_couplings = membership(model) @ couplings
    for rows in chunks(len(events), BLOCK):
        total = part_amplitudes(model, events[rows]) @ part_couplings
        values[rows] = total.real**2 + total.imag**2
    return values
