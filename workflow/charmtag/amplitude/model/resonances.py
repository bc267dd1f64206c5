"""A resonance in a model file: its quantum numbers, its shape and that shape's parameters."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat

from charmtag.amplitude.lineshapes.custom import check_lineshape
from charmtag.amplitude.model.chains import QuantumNumbers
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.core.units import doubts_about_phase
from charmtag.settings.documents import Name, Settings, folder_of

SHAPE_KEYS = {
    "breit_wigner": ("mass", "width"),
    "constant_width": ("mass", "width"),
    "gounaris_sakurai": ("mass", "width"),
    "flatte": ("mass", "channels"),
    "lass": (
        "mass",
        "width",
        "background_magnitude",
        "background_phase",
        "resonance_phase",
        "scattering_length",
        "effective_range",
    ),
    "flat": (),
    "custom": ("function",),
}
_OPTIONAL = {"breit_wigner": ("q0_mass",), "custom": ("mass", "width", "parameters")}
_STRONGEST_COUPLING = 10.0  # GeV²; those of the f0(980) and a0(980) are below 1
_ALWAYS = ("jp", "shape", "floating", "constrained")


def _spin_parity(text: Any) -> str:
    if not re.fullmatch(r"[012][+-]", str(text)):
        raise ValueError(f"'{text}' is no spin and parity; write it like 1-, with a spin up to 2")
    return str(text)


SpinParity = Annotated[str, pydantic.BeforeValidator(_spin_parity)]


def quantum_numbers(jp: str) -> QuantumNumbers:
    return QuantumNumbers(int(jp[0]), int(f"{jp[1]}1"))


class FlatteChannel(Settings):
    daughters: tuple[str, str]
    coupling: NonNegativeFloat  # GeV²


class Resonance(Settings):
    jp: SpinParity
    shape: str = "breit_wigner"
    mass: PositiveFloat | None = None
    width: PositiveFloat | None = None
    q0_mass: PositiveFloat | None = None
    channels: list[FlatteChannel] | None = Field(None, min_length=1)
    background_magnitude: float | None = None
    background_phase: float | None = None
    resonance_phase: float | None = None
    scattering_length: float | None = None
    effective_range: float | None = None
    function: str | None = None
    parameters: dict[Name, float] | None = None
    floating: list[str] = []
    constrained: dict[str, PositiveFloat] = {}  # Gaussian widths about the stated values

    @pydantic.model_validator(mode="before")
    @classmethod
    def _function_is_beside_its_model(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("function"), str):
            return given
        path = folder_of(given, "function") / Path(given["function"]).expanduser()
        return given | {"function": str(path.absolute())}

    @pydantic.field_serializer("function", when_used="json-unless-none")
    def _may_move_with_the_analysis(self, function: str) -> str:
        """In settings and fits, a path below the working directory is relative to it."""
        path = Path(function)
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

    @pydantic.model_validator(mode="after")
    def _has_the_keys_of_its_shape(self) -> Self:
        require_known(("shape",), "shape", self.shape, SHAPE_KEYS)
        wanted = SHAPE_KEYS[self.shape]
        optional = _OPTIONAL.get(self.shape, ())
        for key, value in self:
            if key in wanted and value is None:
                raise SettingError((key,), f"the shape {self.shape} needs this; add it")
            if key not in (*_ALWAYS, *wanted, *optional) and value is not None:
                raise SettingError((key,), f"the shape {self.shape} does not use this; remove it")
        for key in ("floating", "constrained"):
            for name in getattr(self, key):
                require_known((key,), "parameter", name, self.values())
        if self.function is not None:
            checked_at(("function",), check_lineshape, self.function, self.values())
        return self

    def values(self) -> dict[str, float]:
        """Return the numerical parameters; a Flatté's couplings are coupling1, coupling2, ..."""
        couplings = {f"coupling{n}": own.coupling for n, own in enumerate(self.channels or [], 1)}
        plain = {key: value for key, value in self if isinstance(value, float) and key != "q0_mass"}
        return plain | couplings | (self.parameters or {})

    def doubts(self) -> Iterator[str]:
        """Yield warnings of numbers that look like MeV or degrees, each after its key."""
        widths = {"width": self.width or 0.0}
        widths |= {
            f"constrained.{k}": own for k, own in self.constrained.items() if k in ("mass", "width")
        }
        for key, width in widths.items():
            if self.mass and width > self.mass:
                yield f"{key}: {width:g} exceeds the mass; if it is MeV, write {width / 1000:g}"
        for number, channel in enumerate(self.channels or []):
            if channel.coupling > _STRONGEST_COUPLING:
                yield f"channels.{number}.coupling: it is very large; its unit is GeV²"
        for key in ("background_phase", "resonance_phase"):
            yield from (f"{key}: {text}" for text in doubts_about_phase(getattr(self, key) or 0))

    def with_value(self, key: str, value: float) -> "Resonance":
        update: dict[str, Any] = {key: float(value)}
        if key in (self.parameters or {}):
            update = {"parameters": (self.parameters or {}) | update}
        elif key.startswith("coupling"):
            channels = list(self.channels or [])
            index = int(key.removeprefix("coupling")) - 1
            channels[index] = channels[index].model_copy(update={"coupling": float(value)})
            update = {"channels": channels}
        return self.model_copy(update=update)

    def with_floating(self, key: str) -> "Resonance":
        return self.model_copy(update={"floating": [*dict.fromkeys([*self.floating, key])]})
