"""Backgrounds without a peak."""

from collections.abc import Mapping
from math import comb
from typing import ClassVar

import numpy as np
from pydantic import Field

from charmtag.core.arrays import Array
from charmtag.stats.parameters import Constraint, Parameter
from charmtag.yields.model.grid import Grid
from charmtag.yields.shapes.base import Guess, Shape

Values = Mapping[str, Array]


def _exponential(exponent: Array) -> Array:
    return np.exp(exponent - exponent.max(axis=-1, keepdims=True))


class Exponential(Shape):
    """exp(slope · x), with the slope in the inverse units of the variable."""

    NAME = "exponential"
    IS_SMOOTH = NEEDS_A_SLOPE = True

    def parameters(self, guess: Guess) -> list[Parameter]:
        return [Parameter("slope", guess.slope, 0.3 / (guess.high - guess.low))]

    def density(self, grid: Grid, values: Values) -> Array:
        return _exponential(values["slope"] * grid.centres)

    def narrowest(self, guess: Guess, values: Mapping[str, float]) -> float | None:
        return 1 / abs(values["slope"]) if values["slope"] else None


def argus_slope(name: str = "slope") -> Parameter:
    """Its wide constraint matters only where the component is all but empty."""
    return Parameter(name, 0.0, 3.0, constraint=Constraint(0.0, 50.0))


class Argus(Shape):
    """x u^power exp(slope · u), with u = 1 − x²/endpoint²: Phys. Lett. B 241, 278 (1990).

    Unless they are stated, the endpoint is fixed at the end of the range, and the power at ½.
    """

    NAME = "argus"
    IS_SMOOTH = True

    def parameters(self, guess: Guess) -> list[Parameter]:
        step = (guess.high - guess.low) / 100
        return [
            argus_slope(),
            Parameter("endpoint", guess.high, step, (guess.low, np.inf), is_fixed=True),
            Parameter("power", 0.5, 0.05, (0.0, 10.0), is_fixed=True),
        ]

    def density(self, grid: Grid, values: Values) -> Array:
        # The first two factors are integrated over each cell, since they are steep at the endpoint.
        u = np.maximum(1 - (np.maximum(grid.edges, 0) / values["endpoint"]) ** 2, 0)
        integral = u ** (values["power"] + 1)
        middle = (u[:, 1:] + u[:, :-1]) / 2
        return (integral[:, :-1] - integral[:, 1:]) * _exponential(values["slope"] * middle)


class LinearShape(Shape):
    """A polynomial over the fit range, which is linear in its coefficients c1, c2, ...

    Where all of them float, the fit moves the sizes of the rows of `basis` in their place. The
    likelihood is then convex, and stays well defined when the component is empty.
    """

    SHORT_KEY = "degree"
    IS_SMOOTH = IS_SIGNED = True
    IS_BASIS_SIGNED: ClassVar[bool] = False
    degree: int = Field(1, ge=0, le=8)

    def functions(self, x: Array) -> Array:
        """Return f0, f1, ... at x, which goes from 0 to 1. The shape is f0 + Σ ck fk."""
        raise NotImplementedError

    def basis(self, x: Array) -> tuple[Array, Array]:
        """Return shapes that span the polynomials, and each one's sum, which is 0 or 1."""
        raise NotImplementedError

    def conversion(self, x: Array) -> Array:
        """Return the matrix from the sizes of the basis to a multiple of 1, c1, c2, ..."""
        return np.linalg.lstsq(self.functions(x).T, self.basis(x)[0].T)[0]

    def density(self, grid: Grid, values: Values) -> Array:
        first, *others = self.functions(unit_interval(grid))
        return sum((values[f"c{k}"] * row for k, row in enumerate(others, 1)), first[None])


def unit_interval(grid: Grid) -> Array:
    return (np.arange(grid.cells) + 0.5) / grid.cells


class Chebyshev(LinearShape):
    """1 + Σ ck Tk(x), with the range mapped to (−1, 1)."""

    NAME = "chebyshev"
    IS_BASIS_SIGNED = True

    def parameters(self, guess: Guess) -> list[Parameter]:
        return [Parameter(f"c{k}", 0.0, 0.1) for k in range(1, self.degree + 1)]

    def functions(self, x: Array) -> Array:
        return np.polynomial.chebyshev.chebvander(2 * x - 1, self.degree).T

    def basis(self, x: Array) -> tuple[Array, Array]:
        rows = self.functions(x)
        rows[1:] -= rows[1:].mean(axis=1, keepdims=True)
        return rows / len(x), np.eye(len(rows))[0]


class Bernstein(LinearShape):
    """Bernstein polynomials. The k-th has the share ck of the events, and the 0-th the rest."""

    NAME = "bernstein"

    def parameters(self, guess: Guess) -> list[Parameter]:
        even = 1 / (self.degree + 1)
        return [Parameter(f"c{k}", even, 0.05, (0.0, 1.0)) for k in range(1, self.degree + 1)]

    def functions(self, x: Array) -> Array:
        rows = self.basis(x)[0]
        rows[1:] -= rows[0]
        return rows

    def basis(self, x: Array) -> tuple[Array, Array]:
        n = self.degree
        rows = np.array([comb(n, k) * x**k * (1 - x) ** (n - k) for k in range(n + 1)])
        return rows / rows.sum(axis=1, keepdims=True), np.ones(n + 1)

    def harmless_bounds(self) -> dict[str, float]:
        return {f"c{k}": 0.0 for k in range(1, self.degree + 1)}


class Polynomial(Bernstein):
    NAME = "polynomial"
