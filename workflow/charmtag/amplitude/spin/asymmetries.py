"""The asymmetry α of each weak decay into a baryon, from the couplings of its waves.

It is (Σ|H₊|² − Σ|H₋|²)/Σ|H|², where the sign is that of the baryon's helicity. The helicity
amplitudes H hold the barriers, at the nominal masses.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from charmtag.amplitude.lineshapes.dynamics import Dynamics
from charmtag.amplitude.model.chains import Node
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.spin.waves import QuantumNumbers, TwoBodyDecay, Wave
from charmtag.core.arrays import Array


def asymmetry_forms(model: Model) -> dict[str, Array]:
    """Return two Hermitian matrices (chains, chains) for each decay, like "Lambda0 -> p+ pi-".

    α is the quotient of these quadratic forms in the chains' coefficients. Only chains that differ
    in nothing but the wave at that vertex interfere in them.
    """
    groups: dict[tuple[str, Node], list[tuple[int, Array, Array]]] = defaultdict(list)
    for row, chain in enumerate(model.chains):
        for node in () if chain.polarisation else _weak_vertices(model, chain.trees[0]):
            name = f"{node.name} -> {' '.join(child.name for child in node.children)}"
            amplitudes, signs = _helicity_amplitudes(model, node)
            rest = _without_wave(chain.trees[0], node)
            groups[name, rest].append((row, chain.coefficient * amplitudes, signs))
    forms = {name: np.zeros((2, *[len(model.chains)] * 2), complex) for name, _ in groups}
    for (name, _), members in groups.items():
        rows, amplitudes, signs = map(np.array, zip(*members, strict=True))
        forms[name][:, rows[:, None], rows] += (
            np.conj([signs * amplitudes, amplitudes]) @ amplitudes.T
        )
    return {name: pair for name, pair in forms.items() if np.abs(pair[0]).max() > 1e-12}


def _weak_vertices(model: Model, tree: Node) -> Iterator[Node]:
    for node in tree.vertices():
        is_weak = node is tree or (node.name and model.resonances[node.name].weak)
        if is_weak and node.spin % 1:
            yield node


def _helicity_amplitudes(model: Model, node: Node) -> tuple[Array, Array]:
    """Return them for the vertex's wave, and the sign of the baryon's helicity in each."""
    a, b = [
        QuantumNumbers(child.spin, None)
        if child.children
        else model.daughter_numbers[child.leaves[0]]
        for child in node.children
    ]
    vertex, dynamics = TwoBodyDecay(QuantumNumbers(node.spin, None), a, b), Dynamics(model)
    baryon = 0 if node.children[0].spin % 1 else 1
    amplitudes = vertex.helicity_amplitudes(node.wave) * dynamics.nominal_barrier(node)
    return amplitudes, np.sign([pair[baryon] for pair in vertex.helicities])


def _without_wave(tree: Node, node: Node) -> Node:
    if tree == node:
        return tree._replace(wave=Wave(), barrier="")
    return tree._replace(children=tuple(_without_wave(child, node) for child in tree.children))
