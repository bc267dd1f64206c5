"""The amplitude of a decay chain: its spin factor, barriers and lineshapes."""

from collections.abc import Callable, Sequence
from functools import cache, reduce
from operator import add, mul

from charmtag.amplitude.lineshapes import barriers
from charmtag.amplitude.model.chains import Chain, Node
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.spin.tensors import (
    METRIC,
    Vector,
    difference,
    dot,
    levi_civita,
    rank_two,
    rank_two_product,
    total,
    transverse,
)
from charmtag.compute.symbols import Complex, Real

Leaves = tuple[int, ...]


class Formulas:
    """The covariant amplitudes of Phys. Rev. D 104, 032011 (2021), with its Table 5's spin factors.

    `daughters` are the four-momenta in GeV of the decay as written. Their components are symbols,
    or arrays with one entry for each event.
    """

    def __init__(self, model: Model, daughters: Sequence[Vector]) -> None:
        self.model, self.daughters = model, daughters
        # Chains share most of these.
        for name in ("momentum", "mass_squared", "relative", "current", "factor", "lineshape"):
            setattr(self, name, cache(getattr(self, name)))

    def chain(self, chain: Chain, lineshape: Callable[[Node], Complex] | None = None) -> Complex:
        """Return a chain's amplitude, symmetrised and times its coefficient.

        If `lineshape` is given, it is called for each resonance in place of the model's.
        """
        terms = []
        for tree in chain.trees:
            shapes = reduce(mul, map(lineshape or self.lineshape, tree.resonant_nodes()))
            terms.append(shapes * self.factor(tree))
        return reduce(add, terms) * chain.coefficient

    def lineshape(self, node: Node) -> Complex:
        vertex = self.model.vertex(node, *self.masses_squared(node))
        return self.model.resonances[node.name].amplitude(vertex)

    def factor(self, tree: Node) -> Real:
        """Return the product of a tree's spin factor and its barrier factors."""
        radii = self.model.barrier
        value = self.parent_spin_factor(tree) * self.barrier(tree, radii.parent_radius)
        for node in tree.resonant_nodes():
            value = value * self.barrier(node, radii.radius)
            if node.spin == 0 and node.wave:
                vector, spinless = _by_spin(node)
                value = value * self.contracted(vector, self.momentum(spinless.leaves))
        return value

    def momentum(self, leaves: Leaves) -> Vector:
        last = self.daughters[leaves[-1]]
        return total([self.momentum(leaves[:-1]), last]) if len(leaves) > 1 else last

    def mass_squared(self, leaves: Leaves) -> Real:
        return dot(self.momentum(leaves), self.momentum(leaves))

    def masses_squared(self, node: Node) -> list[Real]:
        """Return those of a resonance and of its two daughters, in GeV²."""
        return [self.mass_squared(particle.leaves) for particle in (node, *node.children)]

    def relative(self, a: Leaves, b: Leaves) -> Vector:
        """Return the part of p_a − p_b that is transverse to p_a + p_b."""
        both = self.momentum(tuple(sorted(a + b)))
        return transverse(difference(self.momentum(a), self.momentum(b)), both)

    def t(self, node: Node) -> Vector:
        """Return the rank-one orbital tensor of a decay."""
        return self.relative(node.children[0].leaves, node.children[1].leaves)

    def barrier(self, node: Node, radius: float) -> Real:
        if not node.wave:
            return 1.0
        s, sa, sb = self.masses_squared(node)
        return barriers.barrier(
            s, sa, sb, node.wave, radius, self.model.barrier.form == "threshold"
        )

    def contracted(self, vector: Node, v: Vector) -> Real:
        """Contract `v` with the current of a spin-1 resonance."""
        if _decays_to_vector_in_p_wave(vector):
            inner = self.current(_by_spin(vector)[0])
            return levi_civita(self.momentum(vector.leaves), self.t(vector), v, inner)
        return dot(v, self.current(vector))

    def current(self, node: Node) -> Vector:
        """Return the vector by which a spin-1 resonance's decay couples to its production."""
        inner, _ = _by_spin(node)
        if inner.spin == 0:
            return self.t(node)
        p = self.momentum(node.leaves)
        if node.wave == 0:
            return transverse(self.current(inner), p)
        if node.wave == 2:
            return rank_two(self.t(node), p, self.current(inner))
        axes = ([sign * (mu == nu) for nu in range(4)] for mu, sign in enumerate(METRIC))
        return [self.contracted(node, axis) for axis in axes]

    def parent_spin_factor(self, tree: Node) -> Real:
        heavy, light = _by_spin(tree)
        if heavy.spin == 0:
            return 1.0
        p = self.momentum(tree.leaves)
        if heavy.spin == 2:
            return rank_two_product(self.t(tree), p, self.t(heavy), self.momentum(heavy.leaves))
        if light.spin == 0:
            as_printed = _decays_to_vector_in_p_wave(heavy)  # Table 5 has p(P1) here, not t
            return self.contracted(
                heavy, self.momentum(light.leaves) if as_printed else self.t(tree)
            )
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
