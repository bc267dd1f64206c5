"""What every lineshape has, and the list of all of them."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import pydantic
from pydantic import PositiveFloat
from pydantic.fields import FieldInfo

from charmtag.amplitude.model.chains import QuantumNumbers
from charmtag.compute.symbols import Complex, Real
from charmtag.core.errors import SettingError, require_known
from charmtag.core.units import doubts_about_phase
from charmtag.settings.documents import Settings

DEFAULT_SHAPE = "breit_wigner"


def _spin_parity(text: Any) -> str:
    if not re.fullmatch(r"[012][+-]", str(text)):
        raise ValueError(f"'{text}' is no spin and parity; write it like 1-, with a spin up to 2")
    return str(text)


def quantum_numbers(jp: str) -> QuantumNumbers:
    """Return the spin and parity of a text such as 1-."""
    return QuantumNumbers(int(jp[0]), int(f"{jp[1]}1"))


class Vertex(NamedTuple):
    """A resonance's decay into two daughters, in each event.

    `s`, `sa` and `sb` are their squared masses in GeV², as symbols or arrays (events,). `wave` is
    the orbital momentum, `radius` that of the barrier in GeV⁻¹, and `mass_of` gives a particle's
    mass in GeV.
    """

    s: Real
    sa: Real
    sb: Real
    wave: int
    radius: float
    mass_of: Callable[[str], float]


class Lineshape(Settings):
    """A resonance in a model file. A subclass adds its own keys, and its `amplitude`.

    `NAME` is what the file calls it under `shape`. Each key with a float is a parameter, which
    may float in a fit. Keys that end in `phase` are in radians.
    """

    NAME: ClassVar[str]
    IS_TRACED: ClassVar[bool] = True  # if not, `amplitude` is called with arrays
    ALL: ClassVar[dict[str, type["Lineshape"]]] = {}

    jp: Annotated[str, pydantic.BeforeValidator(_spin_parity)]
    shape: str = DEFAULT_SHAPE
    floating: list[str] = []
    constrained: dict[str, PositiveFloat] = {}  # Gaussian widths about the stated values

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "NAME" in vars(cls):
            if cls.amplitude is Lineshape.amplitude:
                raise TypeError(f"the lineshape {cls.NAME} has no method amplitude")
            Lineshape.ALL[cls.NAME] = cls

    def amplitude(self, vertex: Vertex) -> Complex:
        """Return the lineshape in each event, without barriers, as `compute.symbols` allows."""
        raise NotImplementedError

    def peak(self) -> tuple[float, float]:
        """Return the mass and width in GeV that the sampler follows; a width of 0 means none."""
        values = self.values()
        return values.get("mass", 0.0), values.get("width", 0.0) if "mass" in values else 0.0

    def particles(self) -> Iterator[tuple[str, str]]:
        """Yield each key that names a particle, with that name."""
        yield from ()

    def values(self) -> dict[str, float]:
        """Return the parameters by name."""
        return {key: value for key, value in self if isinstance(value, float)}

    def with_value(self, key: str, value: float) -> Self:
        """Return a copy in which one of the `values` is changed."""
        return self.model_copy(update={key: float(value)})

    def with_floating(self, key: str) -> Self:
        """Return a copy in which one more of the `values` floats."""
        return self.model_copy(update={"floating": [*dict.fromkeys([*self.floating, key])]})

    def unit_warnings(self) -> Iterator[str]:
        """Yield a warning for each number that looks like MeV or degrees, after its key."""
        values = self.values()
        widths = {f"constrained.{key}": self.constrained.get(key, 0) for key in ("mass", "width")}
        for key, width in ({"width": values.get("width", 0)} | widths).items():
            if width > values.get("mass", width):
                yield f"{key}: {width:g} exceeds the mass; if it is MeV, write {width / 1000:g}"
        for key in (key for key in values if key.endswith("phase")):
            yield from (f"{key}: {text}" for text in doubts_about_phase(values[key]))

    @pydantic.model_validator(mode="after")
    def _floats_known_parameters(self) -> Self:
        for key in ("floating", "constrained"):
            for name in getattr(self, key):
                require_known((key,), "parameter", name, self.values())
        return self


def parse_lineshape(given: Any) -> Any:
    """Return the lineshape that a mapping describes, checked by the class of its `shape`."""
    if not isinstance(given, Mapping):
        return given
    name = str(given.get("shape") or DEFAULT_SHAPE)
    require_known(("shape",), "shape", name, Lineshape.ALL)
    kind, of_any_shape = Lineshape.ALL[name], keys_of_all_shapes()
    # Stored fits have the keys of all shapes, with null for those that are not used.
    keys = {
        key: value for key, value in given.items() if value is not None or key not in of_any_shape
    }
    for key in keys:
        if key in of_any_shape and key not in kind.model_fields:
            raise SettingError((key,), f"the shape {name} does not use this; remove it")
    return kind.model_validate(keys)


def keys_of_all_shapes() -> dict[str, FieldInfo]:
    """Return every key that some shape has."""
    return {
        key: field for kind in Lineshape.ALL.values() for key, field in kind.model_fields.items()
    }


def schema_of_all_shapes() -> type[Settings]:
    """Return one schema with all of those keys, for editors."""
    fields: dict[str, Any] = {
        key: (field.annotation, field) for key, field in keys_of_all_shapes().items()
    }
    return pydantic.create_model("Resonance", __base__=Settings, **fields)
