"""The complex coefficients c of a model's terms, as functions of real parameters.

The overlaps of the terms do not depend on these parameters, so they float without a new pass over
the MC. In all methods, `values` is a vector in the order of the `parameters`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from typing import Self

import numpy as np

from charmtag.core.arrays import Array
from charmtag.stats.parameters import Parameter, Parameters


def to_real(numbers: Array) -> Array:
    """Return the real parts followed by the imaginary parts, along the last axis."""
    return np.concatenate([numbers.real, numbers.imag], axis=-1)


def to_complex(parts: Array) -> Array:
    """The inverse of `to_real`."""
    half = parts.shape[-1] // 2
    return parts[..., :half] + 1j * parts[..., half:]


class Coefficients(ABC):
    """A new kind of coefficients sets its `parameters`, and defines the three abstract methods."""

    parameters: Parameters

    @abstractmethod
    def __call__(self, values: Array) -> Array:
        """Return c, with shape (terms,)."""

    @abstractmethod
    def jacobian(self, values: Array) -> Array:
        """Return the complex derivatives ∂c/∂p, with shape (terms, parameters)."""

    @abstractmethod
    def curvature(self, values: Array, slopes: Array) -> Array:
        """Return Re Σ conj(g) ∂²c/∂p∂q over the terms, with shape (parameters, parameters).

        For a real function f of the coefficients, the `slopes` are g = ∂f/∂Re c + i ∂f/∂Im c.
        The result is the part of the Hessian of f that the Jacobian alone does not give.
        """

    def real_jacobian(self, values: Array) -> Array:
        """Return the derivatives of (Re c, Im c), with shape (2 terms, parameters)."""
        return to_real(self.jacobian(values).T).T

    def at(self, values: Mapping[str, float]) -> Array:
        """Return c for parameters given by name. The others have their stated values."""
        return self(self.parameters.vector(values))

    def starting_at(self, values: Mapping[str, float]) -> Self:
        """Return the same functions with other stated values. Unknown names are ignored."""
        moved = copy(self)
        moved.parameters = self.parameters.starting_at(
            {name: value for name, value in values.items() if name in self.parameters}
        )
        return moved


class Linear(Coefficients):
    """c = `matrix` @ values + `offsets`, with shapes (terms, parameters) and (terms,)."""

    def __init__(self, parameters: Parameters, matrix: Array, offsets: Array | complex = 0) -> None:
        self.parameters, self._matrix, self._offsets = parameters, matrix, offsets

    def __call__(self, values: Array) -> Array:
        return np.asarray(self._matrix @ values + self._offsets, dtype=complex)

    def jacobian(self, values: Array) -> Array:
        return self._matrix

    def curvature(self, values: Array, slopes: Array) -> Array:
        return np.zeros((len(values), len(values)))


def coupling_parameters(names: Iterable[str]) -> list[str]:
    """Return the names of the parameters of some couplings, in the order of `to_real`.

    >>> coupling_parameters(["rho", "f0"])
    ['re(rho)', 're(f0)', 'im(rho)', 'im(f0)']
    """
    listed = list(names)
    return [f"{part}({name})" for part in ("re", "im") for name in listed]


class Couplings(Linear):
    """One free complex number for each term. The one named as the `reference` is fixed.

    The parameters are (Re c, Im c) themselves, so a likelihood needs no chain rule for them.
    """

    def __init__(self, couplings: Mapping[str, complex], reference: str | None = None) -> None:
        self.names, self.reference = list(couplings), reference
        values = to_real(np.array([*couplings.values()], dtype=complex)).tolist()
        parameters = Parameters(
            Parameter(parameter, value, is_fixed=name == reference)
            for parameter, value, name in zip(
                coupling_parameters(self.names), values, 2 * self.names, strict=True
            )
        )
        super().__init__(parameters, to_complex(np.eye(len(values))).T)


class Selected(Coefficients):
    """The coefficients of `source` at the positions `terms`, which may repeat."""

    def __init__(self, source: Coefficients, terms: Sequence[int]) -> None:
        self.parameters, self._source, self._terms = source.parameters, source, np.array(terms)
        self._choice = np.eye(len(source.at({})))[self._terms]

    def __call__(self, values: Array) -> Array:
        return self._source(values)[self._terms]

    def jacobian(self, values: Array) -> Array:
        return self._source.jacobian(values)[self._terms]

    def curvature(self, values: Array, slopes: Array) -> Array:
        return self._source.curvature(values, slopes @ self._choice)


class Product(Coefficients):
    """The term-by-term product of two sets of coefficients, which may share parameters."""

    def __init__(self, first: Coefficients, second: Coefficients) -> None:
        self.parameters = first.parameters | second.parameters
        self._factors = [
            (factor, self.parameters.positions(factor.parameters)) for factor in (first, second)
        ]

    def __call__(self, values: Array) -> Array:
        first, second = self._values(values)
        return first * second

    def jacobian(self, values: Array) -> Array:
        (first, second), (of_first, of_second) = self._values(values), self._jacobians(values)
        return second[:, None] * of_first + first[:, None] * of_second

    def curvature(self, values: Array, slopes: Array) -> Array:
        of_first, of_second = self._jacobians(values)
        mixed = ((of_first.T * slopes.conj()) @ of_second).real
        total = mixed + mixed.T
        for (factor, rows), other in zip(self._factors, self._values(values)[::-1], strict=True):
            total[rows[:, None], rows] += factor.curvature(values[rows], slopes * other.conj())
        return total

    def _values(self, values: Array) -> list[Array]:
        return [factor(values[rows]) for factor, rows in self._factors]

    def _jacobians(self, values: Array) -> list[Array]:
        """Return each factor's Jacobian, with a column for every parameter of the product."""
        unit = np.eye(len(values))
        return [factor.jacobian(values[rows]) @ unit[rows] for factor, rows in self._factors]
