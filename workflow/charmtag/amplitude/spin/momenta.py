"""The momenta and masses of sets of daughters, which the chains of a model share."""

from collections.abc import Mapping, Sequence
from functools import cache

from charmtag.amplitude.model.chains import Node
from charmtag.amplitude.spin.tensors import Vector, dot, total
from charmtag.compute.symbols import Real

Leaves = tuple[int, ...]


class Momenta:
    """`daughters` are four-momenta in GeV by their positions, of symbols or of arrays."""

    def __init__(self, daughters: Sequence[Vector] | Mapping[int, Vector]) -> None:
        self._daughters = daughters
        for name in ("of", "mass_squared"):
            setattr(self, name, cache(getattr(self, name)))

    def of(self, leaves: Leaves) -> Vector:
        last = self._daughters[leaves[-1]]
        return total([self.of(leaves[:-1]), last]) if len(leaves) > 1 else last

    def mass_squared(self, leaves: Leaves) -> Real:
        return dot(self.of(leaves), self.of(leaves))

    def masses_squared(self, node: Node) -> list[Real]:
        """Return those of a particle and of its two daughters, in GeV²."""
        return [self.mass_squared(particle.leaves) for particle in (node, *node.children)]
