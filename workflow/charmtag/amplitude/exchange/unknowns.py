"""The real parameters of another program's fit: their values, their flags and their ties."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from charmtag.amplitude.exchange.sources import at
from charmtag.expressions.algebra import parse_algebra
from charmtag.settings.documents import after_their_needs


@dataclass
class Unknown:
    """A `tie` is a formula of other unknowns between backticks. `sigma` is a constraint's width."""

    origin: str
    value: float = 0.0
    is_free: bool = False
    bounds: tuple[float, float] | None = None
    sigma: float | None = None
    tie: str | None = None


class Pair(NamedTuple):
    """The unknowns of a complex coupling. A polar one has the `radians` in its phase's unit."""

    first: str
    second: str
    radians: float | None = None

    def value(self, values: Mapping[str, float]) -> complex:
        a, b = values[self.first], values[self.second]
        return complex(a, b) if self.radians is None else a * cmath.exp(1j * b * self.radians)


class Unknowns:
    def __init__(self, table: Mapping[str, Unknown], source: object) -> None:
        self.table, needs = table, dict[str, set[str]]()
        for name, unknown in table.items():
            with at(unknown.origin):
                needs[name] = (
                    parse_algebra(unknown.tie).names & table.keys() if unknown.tie else set()
                )
        with at(source):
            self._order = after_their_needs(needs, "a tie")
        self._moves: dict[str, frozenset[str]] = {}
        self._roots: dict[str, str] = {}
        for name in self._order:
            unknown, below = table[name], (self._moves[other] for other in needs[name])
            itself = [name] if unknown.is_free and not unknown.tie else []
            self._moves[name] = frozenset(itself).union(*below)
            self._roots[name] = self._roots.get((unknown.tie or "").strip("` "), name)
        self.values = self.values_with({})

    def values_with(self, moved: Mapping[str, float]) -> dict[str, float]:
        """Return all values, with some free unknowns `moved`."""
        values: dict[str, float] = {}
        for name in self._order:
            unknown = self.table[name]
            with at(unknown.origin):
                stated = moved.get(name, unknown.value)
                value = complex(parse_algebra(unknown.tie).check(values) if unknown.tie else stated)
                if value.imag or not math.isfinite(value.real):
                    raise ValueError(f"{name} is no finite real number; check it")
            values[name] = value.real
        return values

    def moves(self, *names: str) -> frozenset[str]:
        """Return the free unknowns on which some others depend."""
        return frozenset().union(*(self._moves.get(name, ()) for name in names))

    def root(self, name: str) -> str:
        """Follow the ties that only repeat another unknown."""
        return self._roots.get(name, name)
