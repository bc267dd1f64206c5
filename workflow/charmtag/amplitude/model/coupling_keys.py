"""How a model file states a complex coupling, and what a fit may do with it."""

import cmath
from typing import Annotated, Any, Literal, Self

import pydantic

from charmtag.core.errors import SettingError, checked_at
from charmtag.expressions.algebra import CONSTANTS, parse_algebra
from charmtag.settings.documents import Interval, Settings

Part = Literal["magnitude", "phase"]
PARTS: tuple[Part, Part] = ("magnitude", "phase")
FORMULA = "="  # it starts the name of a factor that is a formula of couplings


def formula_factor(coefficient: float | str) -> tuple[complex, tuple[str, ...]]:
    """Split a chain's coefficient into a number, and the name of a factor if it can vary."""
    if not isinstance(coefficient, str):
        return coefficient, ()
    formula = parse_algebra(coefficient)
    if formula.has_conditions:
        raise ValueError("a coefficient must be smooth; remove its conditions")
    if formula.names - CONSTANTS.keys():
        return 1.0, (FORMULA + coefficient,)
    if not cmath.isfinite(number := complex(formula.check({}))):
        raise ValueError(f"the coefficient {coefficient} is not finite; mend it")
    return number if number.imag else number.real, ()


def polarisation_factor(axis: str) -> str:
    """Name the factor of a Pauli matrix, or without an `axis` that of the unit matrix."""
    return f"(polarisation {axis})"


def _as_list(given: Any) -> Any:
    if isinstance(given, bool):
        return list(PARTS) if given else []
    return [given] if isinstance(given, str) else given


FixedParts = Annotated[
    list[Part], pydantic.BeforeValidator(_as_list, json_schema_input_type=bool | Part | list[Part])
]


class Coupling(Settings):
    """A `magnitude` and a `phase` in radians, or a formula of other couplings that it `equals`."""

    magnitude: float | None = None
    phase: float | None = None
    fixed: FixedParts = []
    bounds: dict[Part, Interval] = {}
    equals: str | None = None

    @property
    def value(self) -> complex:
        """The stated number, or 0 without a magnitude."""
        return (self.magnitude or 0.0) * cmath.exp(1j * (self.phase or 0.0))

    @property
    def is_polar(self) -> bool:
        """Whether a fit must move its magnitude and phase, and not its two Cartesian parts."""
        return len(set(self.fixed)) == 1 or bool(self.bounds)

    @property
    def is_fixed(self) -> bool:
        return len(set(self.fixed)) == len(PARTS)

    def polar(self, value: complex) -> tuple[float, float]:
        """Return a number's magnitude and phase, as this coupling would state them.

        With a fixed phase the magnitude has a sign. A bounded phase is taken in the bounds' turn.
        """
        if "phase" in self.fixed:
            magnitude, phase = (
                (value * cmath.exp(-1j * (self.phase or 0.0))).real,
                self.phase or 0.0,
            )
        else:
            middle = sum(self.bounds.get("phase", ())) / 2
            magnitude, phase = abs(value), cmath.phase(value * cmath.exp(-1j * middle)) + middle
        return self._bounded("magnitude", magnitude), self._bounded("phase", phase)

    def with_value(self, value: complex) -> Self:
        """Return a copy that states another number. One that is tied stays as it is."""
        if self.equals:
            return self
        return self.model_copy(update=dict(zip(PARTS, self.polar(complex(value)), strict=True)))

    def _bounded(self, part: Part, value: float) -> float:
        low, high = self.bounds.get(part, (value, value))
        return min(max(value, low), high)

    def _require_size(self) -> None:
        if self.magnitude is None:
            raise SettingError(("magnitude",), "this is required; add it")

    @pydantic.model_validator(mode="after")
    def _is_stated_once(self) -> Self:
        if self.equals is not None:
            for key in ("magnitude", "fraction", "phase", "fixed", "bounds"):
                if getattr(self, key, None) not in (None, [], {}):
                    raise SettingError((key,), "equals gives the coupling already; remove this")
            if checked_at(("equals",), parse_algebra, self.equals).has_conditions:
                raise SettingError(("equals",), "a tie must be smooth; remove its conditions")
            return self
        if self.phase is None:
            raise SettingError(("phase",), "this is required; add it")
        self._require_size()
        for part, (low, high) in self.bounds.items():
            if (value := getattr(self, part)) is not None and not low <= value <= high:
                raise SettingError(("bounds", part), f"they exclude the stated {value:g}; move it")
        if "phase" not in self.fixed and self.is_polar and (self.magnitude or 0) < 0:
            raise SettingError(("magnitude",), "only a fixed phase allows a sign; add π to that")
        return self
