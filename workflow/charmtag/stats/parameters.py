"""The parameters of a fit. Two that have the same name are one parameter."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import InputError, suggest


class Constraint(NamedTuple):
    """A Gaussian term in the likelihood, which stands for an earlier measurement."""

    centre: float
    width: float


@dataclass(frozen=True)
class Parameter:
    """One real number of a fit.

    `value` is where a fit starts, or where it stays if the parameter `is_fixed`. `step` is a
    change that has a moderate effect on the likelihood; minimisers use it as their unit.
    """

    name: str
    value: float
    step: float = 1.0
    bounds: tuple[float, float] = (-np.inf, np.inf)
    is_fixed: bool = False
    constraint: Constraint | None = None

    def __post_init__(self) -> None:
        low, high = self.bounds
        if not low <= self.value <= high:
            raise InputError(
                f"{self.name}: the value {self.value:g} is not between {low:g} and {high:g}; "
                "change the value or the bounds"
            )

    def shared_with(self, other: "Parameter") -> "Parameter":
        """Return the one parameter that both declare. It starts where the first one does."""
        if other == self:
            return self
        is_same = abs(self.value - other.value) < 1e-12 * max(abs(self.value), self.step)
        if self.is_fixed != other.is_fixed or (self.is_fixed and not is_same):
            raise InputError(f"{self.name} is shared, but not fixed alike; state it once")
        if self.constraint and other.constraint and self.constraint != other.constraint:
            raise InputError(f"{self.name} is shared, but has two constraints; state it once")
        low, high = max(self.bounds[0], other.bounds[0]), min(self.bounds[1], other.bounds[1])
        if low > high:
            raise InputError(f"{self.name} is shared, but its bounds do not overlap; widen them")
        return replace(
            self,
            value=min(max(self.value, low), high),
            bounds=(low, high),
            constraint=self.constraint or other.constraint,
        )


class Parameters(Mapping[str, Parameter]):
    """Parameters by name. Only this class knows their positions in a vector of values.

    Every vector here has one entry for each parameter, fixed or not, in the order of the names.

    >>> peak = Parameters([Parameter("mean", 1.9), Parameter("sigma", 0.01)])
    >>> both = Parameters([Parameter("slope", 0.0), Parameter("mean", 1.8)]) | peak
    >>> list(both), both.positions(peak).tolist()
    (['slope', 'mean', 'sigma'], [1, 2])
    """

    def __init__(self, parameters: Iterable[Parameter] = ()) -> None:
        self._by_name: dict[str, Parameter] = {}
        for parameter in parameters:
            earlier = self._by_name.get(parameter.name)
            self._by_name[parameter.name] = earlier.shared_with(parameter) if earlier else parameter
        self._positions = {name: position for position, name in enumerate(self._by_name)}

    def __getitem__(self, name: str) -> Parameter:
        return self._by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def __or__(self, other: "Parameters") -> "Parameters":
        return Parameters([*self.values(), *other.values()])

    def position(self, name: str) -> int:
        if name not in self._positions:
            raise InputError(f"unknown parameter '{name}'; {suggest(name, self)}")
        return self._positions[name]

    def positions(self, names: Iterable[str]) -> Array:
        return np.array([self.position(name) for name in names], dtype=int)

    def named(self, vector: Array) -> dict[str, float]:
        """Return the entries of a vector by the parameters' names."""
        return dict(zip(self, vector.tolist(), strict=True))

    def vector(self, values: Mapping[str, float]) -> Array:
        """The inverse of `named`. Missing values are the stated ones; other names are ignored."""
        return np.array([values.get(name, p.value) for name, p in self._by_name.items()], float)

    @cached_property
    def start(self) -> Array:
        """The vector of the stated values."""
        return np.array([parameter.value for parameter in self.values()], dtype=float)

    @cached_property
    def steps(self) -> Array:
        return np.array([parameter.step for parameter in self.values()], dtype=float)

    @cached_property
    def bounds(self) -> Array:
        """The lower and the upper bounds, with shape (2, parameters)."""
        return np.reshape([parameter.bounds for parameter in self.values()], (-1, 2)).T

    @cached_property
    def free(self) -> list[str]:
        """The names of those that a fit may move."""
        return [name for name, parameter in self.items() if not parameter.is_fixed]

    @cached_property
    def constraints(self) -> tuple[Array, Array]:
        """The centres of the constraints, and 1/width². Both are 0 where there is none."""
        none = Constraint(0.0, np.inf)
        pairs = [parameter.constraint or none for parameter in self.values()]
        centres, widths = np.reshape(pairs, (-1, 2)).T
        return centres, widths**-2.0

    def starting_at(self, values: Mapping[str, float]) -> "Parameters":
        """Return these parameters, with other stated values for some of them."""
        return self._changed(values)

    def fixed_at(self, values: Mapping[str, float]) -> "Parameters":
        """Return these parameters, with some of them fixed."""
        return self._changed(values, is_fixed=True)

    def _changed(self, values: Mapping[str, float], is_fixed: bool = False) -> "Parameters":
        self.positions(values)  # refuses an unknown name
        return Parameters(
            replace(parameter, value=values[name], is_fixed=is_fixed or parameter.is_fixed)
            if name in values
            else parameter
            for name, parameter in self.items()
        )
