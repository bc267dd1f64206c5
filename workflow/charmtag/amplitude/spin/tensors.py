"""Four-vectors and symmetric Lorentz tensors of any rank, with the metric (+,−,−,−).

A four-vector is the list (E, px, py, pz), of symbols or of arrays. A symmetric tensor T of rank n
is held as the polynomial T(z) = T^{μ…ν} z_μ … z_ν. The product of two such polynomials is their
tensors' symmetrised product, and a derivative frees one index.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import combinations_with_replacement
from math import comb, factorial, prod, sqrt
from operator import add

from charmtag.compute.symbols import Real

Vector = Sequence[Real]
Indices = tuple[int, ...]  # sorted, so that they stand for a monomial in z
METRIC = (1, -1, -1, -1)


def vectors(components: Sequence[Real]) -> list[Vector]:
    """Group a flat list of components into four-vectors."""
    return [components[first : first + 4] for first in range(0, len(components), 4)]


def total(terms: Sequence[Vector]) -> Vector:
    return [sum(components) for components in zip(*terms, strict=True)]


def difference(a: Vector, b: Vector) -> Vector:
    return [x - y for x, y in zip(a, b, strict=True)]


def dot(a: Vector, b: Vector) -> Real:
    return a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3]


def transverse(v: Vector, p: Vector) -> Vector:
    """Return ⊥v = v − p (p·v)/p²."""
    share = dot(p, v) * (1 / dot(p, p))
    return difference(v, [share * x for x in p])


@cache
def _orderings(indices: Indices) -> int:
    return factorial(len(indices)) // prod(map(factorial, Counter(indices).values()))


class Tensor:
    """A symmetric tensor, by the `coefficients` of its polynomial."""

    def __init__(self, terms: Iterable[tuple[Indices, Real]]) -> None:
        self.coefficients: dict[Indices, Real] = {}
        for indices, value in terms:
            key = tuple(sorted(indices))
            known = key in self.coefficients
            self.coefficients[key] = self.coefficients[key] + value if known else value
        self.rank = len(next(iter(self.coefficients)))

    @classmethod
    def scalar(cls, value: Real) -> "Tensor":
        return cls([((), value)])

    @classmethod
    def vector(cls, v: Vector) -> "Tensor":
        return cls(((mu,), value) for mu, value in enumerate(v))

    @classmethod
    def projector(cls, p: Vector) -> "Tensor":
        """Return g − p p/p²."""
        along = cls.vector([x * (-1 / dot(p, p)) for x in p]) * cls.vector(p)
        return along + cls(((mu, mu), sign) for mu, sign in enumerate(METRIC))

    def __add__(self, other: "Tensor") -> "Tensor":
        return Tensor([*self.coefficients.items(), *other.coefficients.items()])

    def __mul__(self, other: "Tensor") -> "Tensor":
        return Tensor(
            (mine + theirs, x * y)
            for mine, x in self.coefficients.items()
            for theirs, y in other.coefficients.items()
        )

    def times(self, factor: Real) -> "Tensor":
        return Tensor((indices, value * factor) for indices, value in self.coefficients.items())

    def at(self, *fixed: int) -> "Tensor":
        """Return the tensor of lower rank that is left when some upper indices are `fixed`."""
        if not fixed:
            return self
        rest = combinations_with_replacement(range(4), self.rank - len(fixed))
        wholes = {indices: tuple(sorted(indices + fixed)) for indices in rest}
        return Tensor(
            (indices, self.coefficients.get(whole, 0.0) * (_orderings(indices) / _orderings(whole)))
            for indices, whole in wholes.items()
        )

    def contracted(self, other: "Tensor", pairs: int, axial: Vector | None = None) -> "Tensor":
        """Contract some `pairs` of indices of two tensors, and symmetrise the others.

        With a momentum `axial`, one more index of each enters ε(axial, ·, this one, the other).
        """
        parts = []
        for indices in combinations_with_replacement(range(4), pairs):
            a, b = self.at(*indices), other.at(*indices)
            weight = _orderings(indices) * prod(METRIC[mu] for mu in indices)
            parts.append((a * b if axial is None else _dual(axial, a, b)).times(weight))
        return reduce(add, parts)

    def of_pure_spin(self, p: Vector) -> "Tensor":
        """Return the part that is transverse to `p` and has no trace."""
        rank, momentum = self.rank, Tensor.vector(p)
        along, power, across = self, Tensor.scalar(1.0), self
        for k in range(1, rank + 1):  # z → z − p (p·z)/p², by the binomial theorem
            along = along.contracted(momentum, 1).times(-1 / dot(p, p))
            power = power * momentum
            across = across + (power * along).times(comb(rank, k))
        trace, power, pure, weight = across, Tensor.scalar(1.0), across, 1.0
        for k in range(1, rank // 2 + 1):
            trace = reduce(add, (trace.at(mu, mu).times(sign) for mu, sign in enumerate(METRIC)))
            power = power * Tensor.projector(p)
            weight *= -(rank - 2 * k + 2) * (rank - 2 * k + 1) / (2 * k * (2 * rank - 2 * k + 1))
            pure = pure + (power * trace).times(weight)
        return pure

    def spatial_components(self) -> list[Real]:
        """Return numbers whose squares add up to that of a tensor in its own rest frame."""
        return [
            self.coefficients[indices] * (1 / sqrt(_orderings(indices)))
            for indices in combinations_with_replacement(range(1, 4), self.rank)
        ]


def orbital_tensor(t: Vector, p: Vector, orbital: int) -> Tensor:
    """Return the part of t t … t with the spin `orbital`, for a vector t transverse to `p`.

    These obey the recursion of the Legendre polynomials.
    """
    lower, current = Tensor.scalar(0.0), Tensor.scalar(1.0)
    for n in range(orbital):
        raised = Tensor.vector(t) * current
        if n:
            weight = dot(t, t) * (-(n**2) / (4 * n**2 - 1))
            raised = raised + Tensor.projector(p) * lower.times(weight)
        lower, current = current, raised
    return current


def _dual(p: Vector, a: Tensor, b: Tensor) -> Tensor:
    """Return ε(p, ·, a, b), where ε is minus the determinant of the (E, px, py, pz) rows."""
    parts = []
    for first, second in ((0, 1), (0, 2), (0, 3), (1, 2), (1, 3), (2, 3)):
        minor = a.at(first) * b.at(second) + (a.at(second) * b.at(first)).times(-1)
        mu, nu = (index for index in range(4) if index not in (first, second))
        # Laplace's expansion along the first two rows. The polynomial's z has a lower index.
        upper = Tensor([((nu,), p[mu] * METRIC[nu]), ((mu,), p[nu] * -METRIC[mu])])
        parts.append((upper * minor).times((-1) ** (mu + nu)))
    return reduce(add, parts)
