"""A user's own lineshapes: a formula, or a Python function that a file names as FILE.py:NAME.

The function is called as function(s, sa, sb, wave, **parameters), with arrays of the squared masses
of the resonance and of its two daughters, and returns one complex number an event.
"""

import inspect
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pydantic
from pydantic import PositiveFloat

from charmtag.amplitude.lineshapes.barriers import formula_variables, running_width
from charmtag.amplitude.lineshapes.base import Lineshape, Vertex
from charmtag.compute.symbols import Complex
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError, SettingError, checked_at
from charmtag.expressions.algebra import parse_algebra
from charmtag.settings.documents import Name
from charmtag.settings.functions import beside_its_file, loaded, movable


def _check(function: str, parameters: Mapping[str, float]) -> None:
    try:
        inspect.signature(loaded(function)).bind("s", "sa", "sb", "wave", **parameters)
    except TypeError as error:
        arguments = ", ".join(["s", "sa", "sb", "wave", *parameters])
        raise ValueError(f"{error}; define it with the arguments ({arguments})") from None


def _evaluated(
    function: str, s: Array, sa: Array, sb: Array, wave: int, parameters: Mapping[str, float]
) -> Array:
    try:
        # Copies, because other chains share these arrays.
        result = loaded(function)(s.copy(), sa.copy(), sb.copy(), wave, **parameters)
        values = np.array(np.broadcast_to(result, s.shape), dtype=complex)
    except Exception as error:  # the user's code may raise anything
        raise InputError(
            f"{function}: {type(error).__name__}: {error}; mend the function"
        ) from None
    if not np.isfinite(values).all():
        where = s[~np.isfinite(values)][0]
        raise InputError(
            f"{function}: not finite at s = {where:.6g} GeV² with {dict(parameters)}; mend it"
        )
    return values


class _Own(Lineshape):
    """Any `mass` and `width` also guide the sampler."""

    mass: PositiveFloat | None = None
    width: PositiveFloat | None = None
    parameters: dict[Name, float] | None = None

    def values(self) -> dict[str, float]:
        return super().values() | (self.parameters or {})

    def with_value(self, key: str, value: float) -> Self:
        if key not in (parameters := self.parameters or {}):
            return super().with_value(key, value)
        return self.model_copy(update={"parameters": parameters | {key: float(value)}})


class Formula(_Own):
    """A formula in s, which is interpreted like a cut, and runs as fast as the built-in shapes."""

    NAME = "formula"
    formula: str

    def amplitude(self, vertex: Vertex) -> Complex:
        return parse_algebra(self.formula)(self._variables(vertex) | self.values())

    def _variables(self, vertex: Vertex) -> dict[str, Any]:
        variables = formula_variables(*vertex[:4])
        if self.mass and self.width:
            variables["running_width"] = running_width(vertex, self.mass, self.width)
        return variables

    @pydantic.model_validator(mode="after")
    def _can_be_evaluated(self) -> Self:
        s, light = np.ones(2), np.full(2, 0.1)
        variables = self._variables(Vertex(s, light, light, 0, 1.0, float, abs))
        for name in variables.keys() & self.values().keys():
            raise SettingError(("parameters", name), "a variable has this name; choose another")
        formula = checked_at(("formula",), parse_algebra, self.formula)
        checked_at(("formula",), formula.check, variables | self.values())
        return self


class Custom(_Own):
    """A user's function, called with arrays."""

    NAME = "custom"
    IS_TRACED = False
    function: str

    @pydantic.model_validator(mode="before")
    @classmethod
    def _function_is_beside_its_model(cls, given: Any) -> Any:
        return beside_its_file(given)

    @pydantic.field_serializer("function", when_used="json")
    def _may_move_with_the_analysis(self, function: str) -> str:
        return movable(function)

    @pydantic.model_validator(mode="after")
    def _takes_its_parameters(self) -> Self:
        checked_at(("function",), _check, self.function, self._arguments())
        return self

    def amplitude(self, vertex: Vertex) -> Array:
        return _evaluated(self.function, *vertex[:4], self._arguments())

    def _arguments(self) -> dict[str, float]:
        """The barrier's radius is no argument."""
        declared = self.parameters or {}
        return {key: x for key, x in self.values().items() if key != "radius" or key in declared}
