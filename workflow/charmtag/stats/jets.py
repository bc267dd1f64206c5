"""Complex numbers that carry their first and second derivatives through a formula."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from charmtag.core.arrays import Array


class Jet:
    """A `value`, with its `gradient` and `hessian` in some real parameters.

    >>> x, y = Jet.variables(np.array([2.0, 3.0]))
    >>> (x**2 * y).hessian.real.tolist()
    [[6.0, 4.0], [4.0, 0.0]]
    """

    def __init__(self, value: complex, gradient: Array, hessian: Array) -> None:
        self.value, self.gradient, self.hessian = np.complex128(value), gradient, hessian

    @classmethod
    def variables(cls, values: Array) -> list["Jet"]:
        flat = np.zeros((len(values), len(values)))
        return [cls(x, row, flat) for x, row in zip(values, np.eye(len(values)), strict=True)]

    @property
    def real(self) -> "Jet":
        return Jet(self.value.real, self.gradient.real, self.hessian.real)

    @property
    def imag(self) -> "Jet":
        return Jet(self.value.imag, self.gradient.imag, self.hessian.imag)

    def _through(self, value: complex, slope: complex, curvature: complex) -> "Jet":
        """Apply an analytic function, given its value and derivatives here."""
        bent = curvature * np.outer(self.gradient, self.gradient)
        return Jet(value, slope * self.gradient, slope * self.hessian + bent)

    def __add__(self, other: Any) -> "Jet":
        if not isinstance(other, Jet):
            return Jet(self.value + other, self.gradient, self.hessian)
        return Jet(
            self.value + other.value, self.gradient + other.gradient, self.hessian + other.hessian
        )

    def __mul__(self, other: Any) -> "Jet":
        if not isinstance(other, Jet):
            return Jet(self.value * other, self.gradient * other, self.hessian * other)
        mixed = np.outer(self.gradient, other.gradient)
        return Jet(
            self.value * other.value,
            self.value * other.gradient + other.value * self.gradient,
            self.value * other.hessian + other.value * self.hessian + mixed + mixed.T,
        )

    def __pow__(self, power: Any) -> Any:
        if isinstance(power, Jet):
            return np.exp(power * np.log(self))
        factors, z = (1, power, power * (power - 1)), self.value
        return self._through(*(f * z ** (power - n) if f else 0 for n, f in enumerate(factors)))

    def __rpow__(self, base: Any) -> Any:
        return np.exp(self * np.log(base + 0j))

    def __abs__(self) -> Any:
        return (self.real**2 + self.imag**2) ** 0.5

    def __neg__(self) -> "Jet":
        return self * -1

    def __sub__(self, other: Any) -> "Jet":
        return self + -other

    def __rsub__(self, other: Any) -> "Jet":
        return -self + other

    def __truediv__(self, other: Any) -> "Jet":
        return self * other**-1.0

    def __rtruediv__(self, other: Any) -> Any:
        return self**-1 * other

    __radd__, __rmul__ = __add__, __mul__

    def __array_ufunc__(self, function: Any, method: str, *values: Any) -> Any:
        if function in _OPERATORS:  # a NumPy number stands on the left
            return _OPERATORS[function](complex(values[0]), values[1])
        return self._through(*_DERIVATIVES[function](self.value))


_OPERATORS = {np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul}
_OPERATORS |= {np.divide: operator.truediv, np.power: operator.pow}
_DERIVATIVES: dict[Any, Callable[[Any], tuple[Any, Any, Any]]] = {
    np.exp: lambda z: (np.exp(z), np.exp(z), np.exp(z)),
    np.log: lambda z: (np.log(z), 1 / z, -1 / z**2),
    np.sqrt: lambda z: (z**0.5, 0.5 * z**-0.5, -0.25 * z**-1.5),
    np.sin: lambda z: (np.sin(z), np.cos(z), -np.sin(z)),
    np.cos: lambda z: (np.cos(z), -np.sin(z), -np.cos(z)),
    np.tan: lambda z: (np.tan(z), np.cos(z) ** -2, 2 * np.tan(z) / np.cos(z) ** 2),
    np.arctan: lambda z: (np.arctan(z), 1 / (1 + z**2), -2 * z / (1 + z**2) ** 2),
}
