"""The blocks of a model file, apart from its resonances."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat

from charmtag.amplitude.lineshapes.barriers import BarrierFormula
from charmtag.amplitude.lineshapes.base import SpinParity
from charmtag.amplitude.model.coupling_keys import Coupling, FixedParts
from charmtag.core.errors import SettingError
from charmtag.settings.documents import Label, Settings

Axis = Literal["x", "y", "z"]
AXES: tuple[Axis, ...] = ("x", "y", "z")


class Barrier(Settings):
    """Blatt-Weisskopf factors, and the breakup momentum q0 at a pole. Radii are in GeV⁻¹."""

    form: Literal["plain", "threshold"] = "plain"
    parent_radius: NonNegativeFloat = 5.0
    radius: NonNegativeFloat = 3.0
    normalised_at: Literal["z=1", "z=0", "pole"] | None = None  # by default, the formalism's
    daughter_masses: Literal["event", "nominal"] = "event"  # in a running width's q0
    below_threshold: Literal["modulus", "zero", "effective"] = "modulus"


class OwnParticle(Settings):
    mass: NonNegativeFloat
    charge: int | None = None
    jp: SpinParity | None = None


class Polarisation(Settings):
    """The parent's: a vector for spin 1/2, or for any spin the `populations` of its helicities."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    floating: list[Axis] = []
    populations: list[NonNegativeFloat] | None = None  # from the highest helicity down

    @property
    def axes(self) -> list[Axis]:
        """Those along which the vector has, or may get, a component."""
        return [axis for axis in AXES if getattr(self, axis) or axis in self.floating]

    @pydantic.model_validator(mode="after")
    def _is_physical(self) -> Self:
        size = self.x**2 + self.y**2 + self.z**2
        if size > 1 + 1e-9 or (self.floating and size >= 1):
            raise ValueError("its length is at most 1, and less if it floats; shorten it")
        if self.populations is not None and (self.axes or not sum(self.populations)):
            raise SettingError(("populations",), "give some above 0, and no vector beside them")
        return self


class CpViolation(Settings):
    """A coupling is multiplied by (1 ± `magnitude`) exp(± i `phase`), with − for antiparticles."""

    magnitude: float = 0.0
    phase: float = 0.0
    fixed: FixedParts = []


def _switched(given: Any) -> Any:
    return ({} if given else None) if isinstance(given, bool) else given


class Wave(Settings):
    """What one coupling multiplies: a chain, or several, each times a number or a formula."""

    chain: str | None = None
    chains: dict[str, Annotated[float | str, Field(union_mode="left_to_right")]] | None = Field(
        None, min_length=1
    )
    barrier: BarrierFormula | None = None  # of the parent's vertex, in place of the model's

    @pydantic.model_validator(mode="after")
    def _has_chains(self) -> Self:
        if (self.chain is None) == (self.chains is None):
            raise ValueError("give either chain or chains")
        return self

    @property
    def coefficients(self) -> dict[str, float | str]:
        return self.chains or {str(self.chain): 1.0}

    def parts(self, name: str) -> Iterator[tuple[str, str, float | str]]:
        """Yield each part's name, chain and coefficient, given the amplitude's `name`."""
        for number, (text, coefficient) in enumerate(self.coefficients.items(), 1):
            yield f"{name}.{number}" if len(self.coefficients) > 1 else name, text, coefficient


class Amplitude(Coupling, Wave):
    fraction: float | None = Field(None, ge=0)
    label: Label = None
    cp_violation: Annotated[
        CpViolation | None,
        pydantic.BeforeValidator(_switched, json_schema_input_type=bool | CpViolation | None),
    ] = None

    def with_value(self, value: complex) -> Self:
        return super().with_value(value).model_copy(update={"fraction": None})

    def _require_size(self) -> None:
        if (self.magnitude is None) == (self.fraction is None):
            raise ValueError("give either magnitude or fraction")
        if self.fraction is not None and self.fraction > 2:
            raise SettingError(("fraction",), "fractions are not in percent; divide by 100")


class Ratio(Settings):
    """The fraction of one coherent sum of amplitudes or parts over that of another."""

    numerator: list[str] = Field(min_length=1)
    denominator: list[str] = Field(min_length=1)
    label: Label = None


class LabelledGroup(Settings):
    amplitudes: list[str] = Field(min_length=1)
    label: Label = None


def _members(given: Any) -> Any:
    return LabelledGroup.model_validate(given).amplitudes if isinstance(given, dict) else given


Group = Annotated[
    list[str],
    Field(min_length=1),
    pydantic.BeforeValidator(_members, json_schema_input_type=list[str] | LabelledGroup),
]
