"""The extended likelihood of one spectrum, with its gradient and its Hessian.

The expectation is a sum of terms, each a size times a density. Sizes are products of parameters
and have exact derivatives. Those of a density are finite differences in its own parameters.
"""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.stats.parameters import Parameters
from charmtag.yields.model.densities import Density
from charmtag.yields.model.spaces import Observations, Probe

FLOOR = 1e-9  # events of a flat shape, so that no observation has a density of 0
_DIFFERENCE = 0.01  # of a parameter's step
STIFFNESSES = (0.01, 1.0, 100.0, 1e4)


class Term(NamedTuple):
    """A component, or one basis shape of it. `size` names the parameters whose product scales it.

    `integral` is the density's, 1 or 0. With `counted`, the size is the number of events that this
    density has in this window. The terms with `is_background` must not be negative together.
    """

    component: str
    density: Density
    size: tuple[str, ...]
    integral: float = 1.0
    counted: tuple[Density, Probe] | None = None
    is_background: bool = False

    @property
    def shape_names(self) -> list[str]:
        return [*self.density.names, *(self.counted[0].names if self.counted else ())]

    def unit(self, values: Array, probes: Sequence[Probe]) -> list[Array]:
        """Return what a size of 1 puts at each probe, and in the whole range.

        `values` has the shape (sets, `shape_names`).
        """
        count = len(self.density.names)
        parts = [self.density.at(values[:, :count], probe) for probe in probes]
        parts.append(np.full((len(parts[0]) if parts else 1, 1), self.integral))
        if self.counted is None:
            return parts
        share = np.maximum(self.counted[0].at(values[:, count:], self.counted[1]), 1e-12)
        return [part / share for part in parts]


@cache
def _stencil(count: int) -> Array:
    """Return offsets: none, each parameter up, each down, and each pair up."""
    unit = np.eye(count)
    pairs = [first + second for first, second in combinations(unit, 2)]
    return np.vstack([np.zeros(count), unit, -unit, *pairs])


def _second_differences(numbers: Array, count: int) -> Array:
    centre, up, down = numbers[0], numbers[1 : count + 1], numbers[count + 1 : 2 * count + 1]
    matrix = np.diag(up + down - 2 * centre)
    for (k, m), both in zip(combinations(range(count), 2), numbers[2 * count + 1 :], strict=True):
        matrix[k, m] = matrix[m, k] = both - up[k] - up[m] + centre
    return matrix


class _Moving(NamedTuple):
    """A term whose shape floats: the positions of its free parameters, and its stencil."""

    row: int
    free: Array
    steps: Array
    offsets: Array


class Expectation(NamedTuple):
    """The expectation at a channel's places, and its derivatives (parameters, places)."""

    values: Array
    slopes: Array


class SpectrumChannel:
    """Its places are the observations, then those that must not be negative, then the range.

    The NLL is divided by the typical weight, so that it has the usual scale with any weights.
    An expectation as far below 0 as a flat shape of g events is above adds `stiffness` · g²/2.
    """

    def __init__(
        self,
        terms: Sequence[Term],
        parameters: Parameters,
        observations: Observations,
        guarded: Probe | None = None,
    ) -> None:
        self.terms, self.parameters, self._is_signed = terms, parameters, observations.is_signed
        self.scale, self.stiffness = observations.typical_weight, STIFFNESSES[0]
        self.weights = observations.weights / self.scale
        self._squares = observations.squares / self.scale**2
        self.is_weighted = bool(
            (abs(self.weights - self._squares) > 1e-6 * abs(self.weights)).any()
        )
        self.observed, self.guarded = slice(len(self.weights)), slice(len(self.weights), -1)
        self._probes = [observations.probe] if guarded is None else [observations.probe, guarded]
        self._guards_background = guarded is not None and any(t.is_background for t in terms)
        self._sizes = [parameters.positions(term.size).tolist() for term in terms]
        self._columns = [parameters.positions(term.shape_names) for term in terms]
        self._moving = [moving for row in range(len(terms)) if (moving := self._stencil_of(row))]
        self._units = np.vstack([self._unit(row, parameters.start) for row in range(len(terms))])
        self._last: tuple[object, tuple[float, Array, Array], Expectation] | None = None

    def is_convex(self, free: Collection[str]) -> bool:
        """Whether the expectation is linear in these parameters, and no weight is negative."""
        moves = any(name in free for term in self.terms for name in term.shape_names)
        is_linear = all(sum(name in free for name in term.size) < 2 for term in self.terms)
        return is_linear and not (moves or self._is_signed)

    def _stencil_of(self, row: int) -> _Moving | None:
        names = dict.fromkeys(self.terms[row].shape_names)
        free = self.parameters.positions(n for n in names if not self.parameters[n].is_fixed)
        if not len(free):
            return None
        steps = _DIFFERENCE * self.parameters.steps[free]
        return _Moving(
            row, free, steps, _stencil(len(free)) * steps @ (free[:, None] == self._columns[row])
        )

    def _unit(self, row: int, values: Array, offsets: Array | None = None) -> Array:
        term, sets = self.terms[row], values[None, self._columns[row]]
        parts = term.unit(sets if offsets is None else sets + offsets, self._probes)
        if self._guards_background:
            parts.insert(2, parts[1] * term.is_background)
        return np.hstack(parts) / self.scale

    def _size_derivatives(self, values: Array) -> tuple[Array, Array]:
        numbers, slopes = values.tolist(), np.zeros((len(self.terms), len(values)))
        for row, positions in enumerate(self._sizes):
            for k, position in enumerate(positions):
                slopes[row, position] += prod(
                    numbers[p] for p in positions[:k] + positions[k + 1 :]
                )
        return self._sizes_at(values), slopes

    def _sizes_at(self, values: Array) -> Array:
        numbers = values.tolist()
        return np.array([prod(numbers[p] for p in positions) for positions in self._sizes])

    def in_sizes(self, values: Array) -> Expectation:
        """Return the expectation with its derivatives in the sizes alone."""
        for moving in self._moving:
            self._units[moving.row] = self._unit(moving.row, values)
        sizes, slopes = self._size_derivatives(values)
        return Expectation(sizes @ self._units + FLOOR, slopes.T @ self._units)

    def is_negative(self, values: Array) -> bool:
        is_guarded = len(self._probes) > 1
        return is_guarded and bool((self.in_sizes(values).values[self.guarded] < 0).any())

    def _nll(self, expected: Array) -> float:
        densities, deficits = expected[self.observed], np.minimum(expected[self.guarded], 0)
        if not (densities > 0).all():
            return np.inf
        penalty = 0.5 * self.stiffness * deficits @ deficits
        return float(expected[-1] - self.weights @ np.log(densities) + penalty)

    def value(self, values: Array) -> float:
        for moving in self._moving:
            self._units[moving.row] = self._unit(moving.row, values)
        return self._nll(self._sizes_at(values) @ self._units + FLOOR)

    def derivatives(self, values: Array) -> tuple[float, Array, Array]:
        return self._evaluated(values)[0]

    def expectation(self, values: Array) -> Expectation:
        return self._evaluated(values)[1]

    def gradient_variance(self, values: Array) -> Array:
        expected, slopes = self.expectation(values)
        scores = slopes[:, self.observed] / expected[self.observed]
        return (scores * self._squares) @ scores.T

    def _evaluated(self, values: Array) -> tuple[tuple[float, Array, Array], Expectation]:
        key = values.tobytes(), self.stiffness
        if self._last is None or self._last[0] != key:
            self._last = key, *self._differentiated(values)
        return self._last[1:]

    def _differentiated(self, values: Array) -> tuple[tuple[float, Array, Array], Expectation]:
        units, (sizes, size_slopes) = self._units, self._size_derivatives(values)
        tables = [self._unit(moving.row, values, moving.offsets) for moving in self._moving]
        for moving, table in zip(self._moving, tables, strict=True):
            units[moving.row] = table[0]
        expected, slopes = sizes @ units + FLOOR, size_slopes.T @ units
        # The NLL's first and second derivatives in the expectation at each place.
        second = self.stiffness * (expected < 0)
        first = second * expected
        first[self.observed] = -self.weights / expected[self.observed]
        second[self.observed] = -first[self.observed] / expected[self.observed]
        first[-1], second[-1] = 1, 0
        hessian = self._size_curvatures(values, units @ first)
        for (row, free, steps, _), table in zip(self._moving, tables, strict=True):
            count = len(free)
            rates = (table[1 : count + 1] - table[count + 1 : 2 * count + 1]) / (2 * steps[:, None])
            slopes[free] += sizes[row] * rates
            mixed = np.outer(rates @ first, size_slopes[row])
            hessian[free] += mixed
            hessian[:, free] += mixed.T
            curvatures = _second_differences((table - table[0]) @ first, count)
            hessian[free[:, None], free] += sizes[row] * curvatures / np.outer(steps, steps)
        hessian += (slopes * second) @ slopes.T
        return (self._nll(expected), slopes @ first, hessian), Expectation(expected, slopes)

    def _size_curvatures(self, values: Array, rates: Array) -> Array:
        """`rates` are the NLL's derivatives in the terms' sizes."""
        hessian = np.zeros((len(values), len(values)))
        for positions, rate in zip(self._sizes, rates, strict=True):
            for k, m in combinations(range(len(positions)), 2):
                others = (values[p] for n, p in enumerate(positions) if n not in (k, m))
                hessian[positions[k], positions[m]] += rate * prod(others)
        return hessian + hessian.T
