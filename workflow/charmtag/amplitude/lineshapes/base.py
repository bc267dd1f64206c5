"""What every lineshape has, and the list of all of them."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from math import sqrt
from operator import or_
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat
from pydantic.fields import FieldInfo

from charmtag.amplitude.lineshapes.barriers import BarrierFormula
from charmtag.amplitude.model.coupling_keys import Coupling
from charmtag.compute.symbols import Complex, Real
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.core.units import doubts_about_phase
from charmtag.physics.descriptors import WAVES, parse_wave
from charmtag.settings.documents import Settings

DEFAULT_SHAPE = "breit_wigner"
_NO_PARAMETERS = ("q0_mass", "asymmetry")


def _spin_parity(text: Any) -> str:
    if not re.fullmatch(r"([0-4]|[13579]/2)[+-]", str(text)):
        raise ValueError(
            f"'{text}' is no spin and parity; write it like 1- or 3/2+, with a spin up to 9/2"
        )
    return str(text)


SpinParity = Annotated[str, pydantic.BeforeValidator(_spin_parity)]
Orbital = Annotated[int, Field(ge=0, lt=len(WAVES))]
Daughter = str | NonNegativeFloat  # of a channel: a particle's name, or its mass in GeV


class Vertex(NamedTuple):
    """A resonance's decay into two daughters, in each event.

    `s`, `sa` and `sb` are their squared masses in GeV², as symbols or arrays (events,). `wave` is
    the orbital momentum, and `radius` that of the barrier in GeV⁻¹. `mass_of` gives a particle's
    mass in GeV, and `pole_q2` the squared breakup momentum at a pole's mass, in GeV².
    """

    s: Real
    sa: Real
    sb: Real
    wave: int
    radius: float
    mass_of: Callable[[str | float], float]
    pole_q2: Callable[[float], Real]


class Lineshape(Settings):
    """A resonance in a model file. A subclass adds its own keys, and its `amplitude`.

    `NAME` is what the file calls it under `shape`. Each key with a float is a parameter, which
    may float in a fit. Keys that end in `phase` are in radians.
    """

    NAME: ClassVar[str]
    IS_TRACED: ClassVar[bool] = True  # if not, `amplitude` is called with arrays
    ALL: ClassVar[dict[str, type["Lineshape"]]] = {}

    jp: SpinParity
    shape: str = DEFAULT_SHAPE
    floating: list[str] = []
    constrained: dict[str, PositiveFloat] = {}  # Gaussian widths about the stated values
    equals: dict[str, str] = {}  # parameters that follow another resonance's, like rho+.mass
    radius: NonNegativeFloat | None = None  # GeV⁻¹, if not that of the model's barrier
    barrier: BarrierFormula | None = None  # of its decay, in place of the model's
    q0_mass: PositiveFloat | None = None  # where q0 is taken, if not at the pole
    width_wave: Orbital | None = None  # in which its width runs, if not in its chain's
    weak: bool = False  # whether its decay may violate parity
    waves: dict[str, Coupling] = {}  # of its decay, which all its chains share
    asymmetry: float | None = Field(None, ge=-1, le=1)  # it stands for two fixed `waves`

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "NAME" in vars(cls):
            if cls.amplitude is Lineshape.amplitude and cls.amplitudes is Lineshape.amplitudes:
                raise TypeError(f"the lineshape {cls.NAME} has no method amplitude")
            Lineshape.ALL[cls.NAME] = cls

    def amplitude(self, vertex: Vertex) -> Complex:
        """Return the lineshape in each event, without barriers, as `compute.symbols` allows."""
        raise NotImplementedError

    def amplitudes(self, vertex: Vertex) -> Mapping[str, Complex]:
        """Return each of the `term_couplings`' terms. A shape without any has one, with no name."""
        return {"": self.amplitude(vertex)}

    def term_couplings(self) -> dict[str, Coupling]:
        """Return the couplings in which the shape is linear."""
        return {}

    def wave_couplings(self) -> dict[str, Coupling]:
        if self.asymmetry is None:
            return self.waves
        return {
            f"{sign}1/2": Coupling.model_validate(
                {"magnitude": sqrt((1 + alpha) / 2), "phase": 0, "fixed": True}
            )
            for sign, alpha in (("+", self.asymmetry), ("-", -self.asymmetry))
        }

    def with_coupling(self, key: str, coupling: Coupling) -> Self:
        """Return a copy with another coupling for one of its waves or terms."""
        if self.asymmetry is not None:
            return self
        return self.model_copy(update={"waves": self.waves | {key: coupling}})

    def peak(self, term: str = "") -> tuple[float, float]:
        """Return the mass and width in GeV that the sampler follows; a width of 0 means none."""
        values = self.values()
        return values.get("mass", 0.0), values.get("width", 0.0) if "mass" in values else 0.0

    def particles(self) -> Iterator[tuple[str, str]]:
        """Yield each key that names a particle, with that name."""
        yield from ()

    def values(self) -> dict[str, float]:
        """Return the parameters by name."""
        numbers = {key: value for key, value in self if isinstance(value, float)}
        return {key: value for key, value in numbers.items() if key not in _NO_PARAMETERS}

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
        for key in ("floating", "constrained", "equals"):
            for name in getattr(self, key):
                require_known((key,), "parameter", name, self.values())
        for name in self.equals.keys() & {*self.floating, *self.constrained}:
            raise SettingError(("equals", name), "it floats too; let only the other one float")
        return self

    @pydantic.model_validator(mode="after")
    def _lists_its_waves_once(self) -> Self:
        labels = {checked_at(("waves", label), parse_wave, label) for label in self.waves}
        if len(labels) < len(self.waves):
            raise SettingError(("waves",), "a wave is listed twice; remove one")
        if self.asymmetry is not None and (self.waves or not self.weak or self.jp[:-1] != "1/2"):
            raise SettingError(
                ("asymmetry",),
                "it replaces the waves of a weak decay of spin 1/2; check those keys",
            )
        return self


class SumOfTerms(Lineshape):
    """A shape that is linear in the couplings of its `terms`, so that those cost a fit little."""

    terms: dict[str, Coupling] = {}

    def possible_terms(self) -> list[str]:
        raise NotImplementedError

    def term_couplings(self) -> dict[str, Coupling]:
        return self.terms

    def with_coupling(self, key: str, coupling: Coupling) -> Self:
        if key not in self.term_couplings():
            return super().with_coupling(key, coupling)
        return self.model_copy(update={"terms": self.term_couplings() | {key: coupling}})

    @pydantic.model_validator(mode="after")
    def _has_known_terms(self) -> Self:
        for name in self.terms:
            require_known(("terms", name), "term", name, self.possible_terms())
        if not self.term_couplings():
            raise SettingError(("terms",), f"give some of {', '.join(self.possible_terms())}")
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
    fields: dict[str, Any] = {}
    for key in keys_of_all_shapes():
        having = (kind for kind in Lineshape.ALL.values() if key in kind.model_fields)
        types = (kind.model_fields[key].rebuild_annotation() for kind in having)
        fields[key] = (reduce(or_, types), None)
    fields["jp"] = (str | None, None)  # the PDG's, for a name that it lists
    return pydantic.create_model("Resonance", __base__=Settings, **fields)
