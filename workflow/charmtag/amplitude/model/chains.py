"""Decay chains with their quantum numbers checked and their daughters numbered."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, count, permutations, product
from typing import NamedTuple

from charmtag.amplitude.spin.waves import QuantumNumbers, TwoBodyDecay, Wave
from charmtag.core.errors import suggest
from charmtag.physics.descriptors import Descriptor, WaveLabel, parse_wave

# The name of the pairs into which a vertex of three or more daughters is split. They have neither
# a lineshape nor a barrier.
PAIR = ""
MOST_VARIANTS = 2000
Term = tuple[str, ...]  # the names of the factors of one product, such as couplings


class Particle(NamedTuple):
    """What a chain needs to know of a resonance.

    A chain stands for a sum over the `terms` of its lineshape, and over its `waves` unless it names
    one. A particle with a `narrow_mass` flies before it decays.
    """

    numbers: QuantumNumbers
    is_weak: bool = False
    narrow_mass: float | None = None
    waves: tuple[str, ...] = ()
    terms: tuple[str, ...] = ()


class Node(NamedTuple):
    """A particle in a chain.

    `leaves` are the positions of its final-state particles among the decay's daughters. `wave` is
    the state of its two `children`, and `term` names one term of its lineshape. A parent may have
    the formula of its own `barrier`.
    """

    name: str
    spin: float
    leaves: tuple[int, ...]
    wave: Wave = Wave()
    children: tuple["Node", ...] = ()
    term: str = ""
    barrier: str = ""

    @property
    def is_point_like(self) -> bool:
        """Whether it belongs to a vertex of three or more daughters."""
        return PAIR in (self.name, self.children[0].name)

    def vertices(self) -> Iterator["Node"]:
        """Yield this node, and all below it that decay."""
        yield self
        for child in self.children:
            yield from child.vertices() if child.children else ()

    def resonant_nodes(self) -> Iterator["Node"]:
        return (node for node in self.vertices() if node is not self and node.name != PAIR)

    def renumbered(self, positions: Sequence[int]) -> "Node":
        return self._replace(
            leaves=tuple(sorted(positions[leaf] for leaf in self.leaves)),
            children=tuple(child.renumbered(positions) for child in self.children),
        )


@dataclass(frozen=True)
class Chain:
    """One product of lineshapes and spin factors, in a `part` of an `amplitude`.

    It has a tree for each permutation of identical daughters, with a sign for that of fermions. The
    couplings that `factors` names multiply it, besides the amplitude's. With a `polarisation` x, y
    or z, that Pauli matrix acts on the parent's spin.
    """

    amplitude: str
    part: str
    coefficient: complex
    trees: tuple[Node, ...]
    signs: tuple[int, ...]
    factors: tuple[str, ...] = ()
    polarisation: str = ""

    @property
    def term(self) -> Term:
        return (self.amplitude, *self.factors)

    def resonances(self) -> set[str]:
        return {node.name for node in self.trees[0].resonant_nodes()}


class Variant(NamedTuple):
    """A chain with one choice of waves and terms, whose couplings are the `factors`."""

    trees: tuple[Node, ...]
    signs: tuple[int, ...]
    factors: tuple[str, ...]


class ChainResolver:
    """Turns descriptors into trees. Its methods raise ValueError with the vertex and the rule.

    `daughters` are the decay's, in their order, with their quantum numbers.
    """

    def __init__(
        self,
        parent: QuantumNumbers,
        daughters: Sequence[tuple[str, QuantumNumbers]],
        resonances: Mapping[str, Particle],
    ) -> None:
        self._parent, self._resonances = Particle(parent, is_weak=True), resonances
        self._names, self._stable = [name for name, _ in daughters], dict(daughters)

    def variants(self, chain: Descriptor) -> list[Variant]:
        """Return the chain once for each choice of the waves and terms over which it is summed."""
        choices = self._nodes(chain, self._parent, count())
        kinds, written = self.kinds_of_daughters(chain), self._kinds_in(chain)
        orders = [
            order
            for order in permutations(range(len(kinds)))
            if [kinds[position] for position in order] == written
        ]
        fermions = [self._stable[name].spin % 1 != 0 for name in chain.final_state()]
        twins = [
            (a, b)
            for a, b in combinations(range(len(kinds)), 2)
            if fermions[a] and written[a] == written[b]
        ]
        signs = tuple((-1) ** sum(order[a] > order[b] for a, b in twins) for order in orders)
        return [
            Variant(tuple(map(tree.renumbered, orders)), signs, tuple(sorted(factors)))
            for tree, factors in choices
        ]

    def kinds_of_daughters(self, chain: Descriptor) -> list[str]:
        """Return a text for each of the decay's daughters, which is the same for identical ones.

        The daughters of a narrow particle differ from all others. They are the first of their
        names, and the lightest such particle chooses first.
        """
        kinds = list(self._names)
        narrow = [found.name for found in chain.resonances() if self._narrow_mass(found.name)]
        for name, times in Counter(narrow).items():
            if times > 1:
                raise ValueError(f"the narrow {name} decays twice; make it a daughter instead")
        for owner in sorted(narrow, key=self._narrow_mass):
            for kind in self._kinds_in(chain):
                if (name := kind.removesuffix(f" from {owner}")) != kind:
                    kinds[kinds.index(name)] = kind
        return kinds

    def vertex(self, mother: str | None, daughters: Sequence[Descriptor]) -> TwoBodyDecay:
        """Return the decay of a resonance, or with None of the parent, into two `daughters`."""
        particle = self._parent if mother is None else self._resonance(mother)
        return self._vertex(particle, daughters, [*map(self._numbers, daughters)])

    def _narrow_mass(self, name: str) -> float:
        return self._resonance(name).narrow_mass or 0.0

    def _kinds_in(self, particle: Descriptor, owner: str = "") -> list[str]:
        kinds = []
        for daughter in particle.daughters:
            if daughter.daughters:
                is_narrow = self._narrow_mass(daughter.name)
                kinds += self._kinds_in(daughter, f" from {daughter.name}" if is_narrow else owner)
            else:
                kinds.append(daughter.name + owner)
        return kinds

    def _resonance(self, name: str) -> Particle:
        if name not in self._resonances:
            remedy = suggest(name, self._resonances)
            raise ValueError(f"'{name}' is not among the resonances; {remedy}")
        return self._resonances[name]

    def _numbers(self, particle: Descriptor) -> QuantumNumbers:
        if particle.daughters:
            return self._resonance(particle.name).numbers
        return self._stable[particle.name]

    @staticmethod
    def _vertex(
        mother: Particle, daughters: Sequence[Descriptor], numbers: Sequence[QuantumNumbers]
    ) -> TwoBodyDecay:
        conserved = mother.numbers._replace(parity=None) if mother.is_weak else mother.numbers
        return TwoBodyDecay(conserved, numbers[0], numbers[1], daughters[0] == daughters[1])

    def _nodes(
        self, particle: Descriptor, mother: Particle, leaves: Iterator[int]
    ) -> list[tuple[Node, tuple[str, ...]]]:
        """Return the particle's trees with their factors. Leaves are numbered as written."""
        below = [
            self._nodes(daughter, self._resonance(daughter.name), leaves)
            if daughter.daughters
            else [(Node(daughter.name, self._stable[daughter.name].spin, (next(leaves),)), ())]
            for daughter in particle.daughters
        ]
        try:
            waves = self._waves(particle, mother)
        except ValueError as error:
            names = " ".join(daughter.name for daughter in particle.daughters)
            raise ValueError(f"{particle.name} -> {names}: {error}") from None
        nodes = []
        choices = product(waves.items(), mother.terms or ("",), product(*below))
        for (label, wave), term, chosen in choices:
            children, factors = zip(*chosen, strict=True)
            node = _joined(particle.name, mother.numbers.spin, wave, children)
            couplings = tuple(f"{particle.name}.{key}" for key in (label, term) if key)
            nodes.append((node._replace(term=term), sum(factors, couplings)))
            if len(nodes) > MOST_VARIANTS:
                raise ValueError(f"it has over {MOST_VARIANTS} products of terms; use fewer")
        return nodes

    def _waves(self, particle: Descriptor, mother: Particle) -> dict[str, Wave]:
        """Return the waves of a vertex by the labels of their couplings. A lone one has none."""
        numbers = [*map(self._numbers, particle.daughters)]
        if len(numbers) > 2:
            return {"": _point_like_wave(particle, mother, numbers)}
        vertex = self._vertex(mother, particle.daughters, numbers)
        if particle.wave is None and mother.waves:
            return {label: vertex.wave(parse_wave(label)) for label in mother.waves}
        return {"": vertex.wave(particle.wave)}


def _point_like_wave(
    particle: Descriptor, mother: Particle, numbers: Sequence[QuantumNumbers]
) -> Wave:
    """A spinless particle decays by a constant, and a vector like the ω by ε(·, p1, p2, p3)."""
    spin = mother.numbers.spin
    is_vector = spin == 1 and len({*particle.daughters}) == len(numbers) == 3
    if any(one.spin for one in numbers) or (spin and not is_vector) or particle.wave:
        raise ValueError(
            "a vertex with more than two daughters has no wave, and is either spinless or a "
            "vector into three different spinless ones; write it with resonances"
        )
    parity = 1
    for one in (mother.numbers, *numbers):
        parity *= one.parity or 0
    if parity == -1 and not mother.is_weak:
        raise ValueError("parity is not conserved without a resonance in between; check jp")
    pair = QuantumNumbers(spin, None)
    return TwoBodyDecay(pair, pair, numbers[-1]).wave(WaveLabel(round(spin)))


def _joined(name: str, spin: float, wave: Wave, children: Sequence[Node]) -> Node:
    if len(children) > 2:
        inner = Wave(wave.orbital, ((wave.orbital, 0.0, 1.0),))
        children = (_joined(PAIR, spin, inner, children[:-1]), children[-1])
    return Node(name, spin, children[0].leaves + children[1].leaves, wave, tuple(children))
