"""Decay chains with their quantum numbers checked and their daughters numbered."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

from charmtag.core.errors import suggest
from charmtag.physics.descriptors import WAVES, Descriptor
from charmtag.physics.particles import Species

# (spin, larger daughter spin, smaller daughter spin)
_PARENT_VERTICES = {(0, 0, 0), (0, 1, 0), (0, 2, 0), (0, 1, 1)}
_RESONANCE_VERTICES = {(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 1, 0), (1, 1, 0)}


class QuantumNumbers(NamedTuple):
    spin: int
    parity: int | None


class Node(NamedTuple):
    """A particle in a chain.

    `leaves` are the positions of its final-state particles among the decay's daughters. `wave` is
    the orbital angular momentum between its two `children`.
    """

    name: str
    spin: int
    leaves: tuple[int, ...]
    wave: int = 0
    children: tuple["Node", ...] = ()

    def resonant_nodes(self) -> Iterator["Node"]:
        for child in self.children:
            if child.children:
                yield child
                yield from child.resonant_nodes()


@dataclass(frozen=True)
class Chain:
    """One part of an amplitude, with a tree for each permutation of identical daughters."""

    amplitude: str
    part: str
    coefficient: float
    trees: tuple[Node, ...]

    def resonances(self) -> set[str]:
        return {node.name for node in self.trees[0].resonant_nodes()}


def resolve_chain(
    chain: Descriptor, daughters: list[Species], resonances: dict[str, QuantumNumbers]
) -> tuple[Node, ...]:
    """Return the chain once for each way of assigning the daughters to its leaves."""
    stable = {daughter.name: QuantumNumbers(0, daughter.parity) for daughter in daughters}

    def numbers(particle: Descriptor) -> QuantumNumbers:
        if not particle.daughters:
            return stable[particle.name]
        if particle is chain:
            return QuantumNumbers(0, None)  # the weak decay may break parity
        if particle.name not in resonances:
            remedy = suggest(particle.name, resonances)
            raise ValueError(f"'{particle.name}' is not among the resonances; {remedy}")
        return resonances[particle.name]

    def build(particle: Descriptor, positions: Iterator[int]) -> Node:
        if not particle.daughters:
            return Node(particle.name, 0, (next(positions),))
        children = tuple(build(daughter, positions) for daughter in particle.daughters)
        first, second = (numbers(daughter) for daughter in particle.daughters)
        wave = _wave(particle, numbers(particle), first, second, is_parent=particle is chain)
        leaves = tuple(sorted(children[0].leaves + children[1].leaves))
        return Node(particle.name, numbers(particle).spin, leaves, wave, children)

    return tuple(
        build(chain, iter(order))
        for order in permutations(range(len(daughters)))
        if [daughters[position].name for position in order] == chain.final_state()
    )


def _wave(
    vertex: Descriptor,
    mother: QuantumNumbers,
    a: QuantumNumbers,
    b: QuantumNumbers,
    is_parent: bool,
) -> int:
    label = f"{vertex.name} -> {vertex.daughters[0].name} {vertex.daughters[1].name}"
    spins = (mother.spin, max(a.spin, b.spin), min(a.spin, b.spin))
    if spins not in (_PARENT_VERTICES if is_parent else _RESONANCE_VERTICES):
        raise ValueError(f"{label}: there is no spin factor for spins {spins[0]} -> {spins[1:]}")
    allowed = [
        wave
        for wave in range(len(WAVES))
        if any(
            abs(wave - total) <= mother.spin <= wave + total
            for total in range(abs(a.spin - b.spin), a.spin + b.spin + 1)
        )
    ]
    if vertex.wave is not None and vertex.wave not in allowed:
        raise ValueError(f"{label}: angular momentum forbids that wave; use {_letters(allowed)}")
    if mother.parity and a.parity and b.parity:
        allowed = [wave for wave in allowed if mother.parity == a.parity * b.parity * (-1) ** wave]
        if not allowed or vertex.wave not in (None, *allowed):
            remedy = f"use {_letters(allowed)}" if allowed else "check jp"
            raise ValueError(f"{label}: parity is not conserved; {remedy}")
    if vertex.wave is None and len(allowed) > 1:
        raise ValueError(f"{label}: write the wave after {vertex.name}: {_letters(allowed)}")
    wave = allowed[0] if vertex.wave is None else vertex.wave
    if vertex.daughters[0] == vertex.daughters[1] and a.spin == 0 and wave % 2:
        raise ValueError(f"{label}: Bose symmetry cancels an odd wave of identical particles")
    return wave


def _letters(waves: list[int]) -> str:
    return " or ".join(f"[{WAVES[wave]}]" for wave in waves)
