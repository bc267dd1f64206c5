"""The covariant tensors of Zou and Bugg, Eur. Phys. J. A 16, 537 (2003), for any integer spins.

Each decay gives its mother a tensor. The daughters' tensors are coupled to their total spin S, and
that with the orbital tensor to the mother's spin. Both steps are the same operation, `_coupled`.
"""

from functools import cache

from charmtag.amplitude.model.chains import Node
from charmtag.amplitude.spin.momenta import Leaves, Momenta
from charmtag.amplitude.spin.tensors import Tensor, Vector, difference, orbital_tensor, transverse
from charmtag.compute.symbols import Real


class Covariant:
    """`contraction` is the model file's key, and `parent` the name of its parent."""

    def __init__(self, momenta: Momenta, contraction: str, parent: str) -> None:
        self._momenta, self._contraction, self._parent = momenta, contraction, parent
        for name in ("_tensor", "_orbital"):
            setattr(self, name, cache(getattr(self, name)))

    def states(self, tree: Node) -> list[Real]:
        """Return the spin factor. A root with spin must be at rest, and has several."""
        return self._tensor(tree).spatial_components()

    def polarisation(self, node: Node) -> Vector:
        """Return the vector of a decay with spin 1. For two spinless daughters it is ⊥(a − b)."""
        return [self._tensor(node).coefficients.get((mu,), 0.0) for mu in range(4)]

    def _orbital(self, a: Leaves, b: Leaves, orbital: int) -> Tensor:
        p = self._momenta.of(tuple(sorted(a + b)))
        t = transverse(difference(self._momenta.of(a), self._momenta.of(b)), p)
        return orbital_tensor(t, p, orbital)

    def _tensor(self, node: Node) -> Tensor:
        if not node.children:
            return Tensor.scalar(1.0)
        (a, b), ((orbital, spin, _),) = node.children, node.wave.states
        p = self._momenta.of(node.leaves)
        both = _coupled(self._tensor(a), self._tensor(b), round(spin), p)
        if self._takes_recoil(node):
            recoil = Tensor.vector(self._momenta.of((b if a.spin else a).leaves))
            for _ in range(orbital):
                both = both.contracted(recoil, 1)
            return both
        # With a spinless daughter, Zou and Bugg take the other's tensor as it is.
        if a.spin and b.spin and spin > 1:
            both = both.of_pure_spin(p)
        whole = _coupled(both, self._orbital(a.leaves, b.leaves, orbital), round(node.spin), p)
        # What is left of the orbital tensor after a contraction has a pure spin already.
        is_pure = orbital == spin + node.spin or (node.spin == orbital == spin == 1)
        return whole if is_pure else whole.of_pure_spin(p)

    def _takes_recoil(self, node: Node) -> bool:
        """Whether a spinless particle's vertex has its spinless daughter's momentum, and not t."""
        spinless, other = sorted(node.children, key=lambda child: child.spin)
        if node.spin or spinless.spin or not other.spin:
            return False
        if self._contraction != "mixed":
            return self._contraction == "recoil"
        # As in Table 5 of Phys. Rev. D 104, 032011 (2021).
        inner = sorted(child.spin for child in other.children)
        is_axial = other.spin == other.wave.orbital == 1 and inner == [0, 1]
        return node.name != self._parent or is_axial


def _coupled(a: Tensor, b: Tensor, rank: int, p: Vector) -> Tensor:
    """Lower the product's rank by contractions, of which an odd one out takes ε(p, ·, a, b)."""
    pairs, is_odd = divmod(a.rank + b.rank - rank, 2)
    return a.contracted(b, pairs, p if is_odd else None)
