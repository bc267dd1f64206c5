"""TF-PWA's `particle` and `decay` sections, and the chains that follow from them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import product
from math import prod
from os.path import isfile
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar

import pydantic
from pydantic import AliasChoices, Field, NonNegativeFloat

from charmtag.amplitude.exchange.sources import MOST_CHAINS, at, unsupported
from charmtag.amplitude.spin.waves import couple
from charmtag.core.errors import InputError, SettingError, shortened
from charmtag.physics.descriptors import MAX_VERTICES, jp_text
from charmtag.settings.documents import Schema, Settings, Tree, validate
from charmtag.settings.yaml_files import parse_yaml

_Value = TypeVar("_Value")
Listed = Annotated[list[_Value], pydantic.BeforeValidator(lambda x: x if type(x) is list else [x])]


def _half_integer(given: Any) -> float:
    """TF-PWA would evaluate a text such as 1/2 as Python."""
    with suppress(ValueError, ZeroDivisionError):
        if "e" not in str(given).lower() and 2 * (spin := Fraction(str(given))) in range(-9, 10):
            return float(spin)
    raise ValueError("write a spin up to 9/2, like 1, 0.5 or 1/2")


Spin = Annotated[float, pydantic.BeforeValidator(_half_integer)]


class Foreign(pydantic.BaseModel):
    """TF-PWA ignores keys that it does not know, and so may we."""

    model_config = pydantic.ConfigDict(extra="allow", allow_inf_nan=False, defer_build=True)

    def refuse(self, *keys: str) -> None:
        for key in (key for key in keys if (self.model_extra or {}).get(key) not in (None, "none")):
            raise SettingError((key,), str(unsupported("this option", "remove it")))


class DecayOptions(Settings):
    model: Literal["default", "gls-bf"] = "default"
    p_break: bool = False
    c_break: bool = True
    l_list: list[int] | None = None
    ls_list: list[tuple[Annotated[int, Field(ge=0, le=12)], Spin]] | None = None
    has_barrier_factor: bool = True
    has_ql: bool = True
    has_bprime: bool = True
    barrier_factor_norm: bool = False
    params_polar: bool | None = None
    params_head: str | None = None
    disable: bool = False
    curve_style: Any = None


class Particle(Foreign):
    spin: Annotated[Spin, Field(ge=0)] = Field(0.0, alias="J")
    parity: Literal[1, -1] = Field(-1, validation_alias=AliasChoices("P", "Par"))
    c_parity: Literal[1, -1] | None = Field(None, alias="C")
    mass: NonNegativeFloat | None = Field(None, validation_alias=AliasChoices("mass", "m0"))
    width: NonNegativeFloat | None = Field(None, validation_alias=AliasChoices("width", "g0"))
    model: str = Field("default", validation_alias=AliasChoices("model", "bw"))
    spins: list[Spin] | None = None
    floating: Listed[str] | Literal[False] | None = Field(None, alias="float")
    gauss_constr: dict[str, pydantic.PositiveFloat] | None = None
    params: dict[str, float | bool | list[float | None] | None] | None = None
    bw_l: Annotated[int, Field(ge=0, le=12)] | None = None
    running_width: bool = True
    width_norm: bool = False
    mass_list: list[tuple[NonNegativeFloat, NonNegativeFloat]] = []
    disable: bool = False
    decay_params: Tree = {}
    production_params: Tree = {}

    @property
    def jp(self) -> str:
        return jp_text(self.spin, self.parity)

    @pydantic.model_validator(mode="after")
    def _is_supported(self) -> Self:
        self.refuse("polarization", "coef_head", "default_params", "im_sign", "c_daug2Mass")
        self.refuse("c_daug3Mass")
        return self


class Vertex(NamedTuple):
    """A decay with its `waves` as (L, S), and the decays of its two `daughters`, or None."""

    mother: str
    daughters: tuple[str, str]
    options: DecayOptions
    waves: list[tuple[int, float]]
    origin: str
    below: tuple["Vertex | None", ...] = ()

    @property
    def head(self) -> str:
        """What the names of its parameters start with."""
        return self.options.params_head or f"{self.mother}->{'+'.join(self.daughters)}"

    def vertices(self) -> Iterator["Vertex"]:
        yield self
        for subdecay in filter(None, self.below):
            yield from subdecay.vertices()

    def final_state(self) -> list[str]:
        pairs = zip(self.daughters, self.below, strict=True)
        return [
            leaf
            for name, subdecay in pairs
            for leaf in (subdecay.final_state() if subdecay else [name])
        ]


def origin_of(key: object, default: object) -> str:
    return str(getattr(key, "origin", default))


def section(schema: type[Schema], tree: Mapping[str, Any], key: str, path: Path) -> Schema:
    """Check the mapping under a `key`, which may be missing."""
    stated = next((written for written in tree if written == key), key)
    return validate(schema, tree.get(key) or {}, f"{origin_of(stated, path)}: {key}")


class Config:
    """A configuration file. A name with a list stands for each of the particles in that."""

    def __init__(self, path: Path, tree: Tree) -> None:
        self.path, self.origins = path, dict[str, str]()
        self._keys: dict[str, Tree] = {}
        self._lists: dict[str, list[str]] = {}
        self._decays: dict[str, dict[frozenset[str], Vertex]] = {}
        self._chains: dict[str, list[Vertex]] = {}
        for key in ("particle", "decay"):
            if not isinstance(tree.get(key), dict):
                raise InputError(f"{path}: {key}: this must be a mapping; add it")
        listed = dict(tree["particle"])
        top, finals = (self._named(key, listed.pop(key, None)) for key in ("$top", "$finals"))
        self._add_particles(self._with_included(listed) | top[1] | finals[1])
        self._particles: dict[str, Particle] = {}
        if len(top[0]) != 1:
            raise InputError(f"{path}: particle.$top: name one parent")
        self.parent, self.finals = top[0][0], finals[0]
        for mother, lines in tree["decay"].items():
            origin = origin_of(mother, path)
            is_nested = isinstance(lines, list) and all(isinstance(entry, list) for entry in lines)
            with at(f"{origin}: decay.{mother}"):
                for line in lines if is_nested else [lines]:
                    self._add_decay(mother, line, origin)

    def particle(self, name: str) -> Particle:
        if name not in self._particles:
            origin = f"{self.origins.get(name, self.path)}: {name}"
            self._particles[name] = validate(Particle, self._keys.get(name, {}), origin)
        return self._particles[name]

    def decays_of(self, name: str) -> list[Vertex]:
        return list(self._decays.get(name, {}).values())

    def chains(self) -> list[Vertex]:
        """Return those that end in the final state and have a wave at each vertex, in order."""
        with at(f"{self.path}: decay"):
            allowed = [
                chain
                for chain in self._chains_of(self.parent, ())
                if sorted(chain.final_state()) == sorted(self.finals)
                and all(vertex.waves for vertex in chain.vertices())
            ]
            if not allowed:
                raise ValueError("no chain is allowed; check the names, the spins and p_break")
        return allowed

    def _named(self, key: str, given: Any) -> tuple[list[str], Tree]:
        names = [given] if isinstance(given, str) else given
        if not (isinstance(names, list | dict) and all(isinstance(name, str) for name in names)):
            raise InputError(f"{self.path}: particle.{key}: name the particles here")
        return list(names), given if isinstance(given, dict) else {}

    def _with_included(self, listed: Tree) -> Tree:
        key = next((written for written in listed if written == "$include"), None)
        names = listed.pop("$include", None) or []
        for name in names if isinstance(names, list) else [names]:
            if not (file := next(filter(isfile, [self.path.parent / str(name)]), None)):
                raise InputError(
                    f"{origin_of(key, self.path)}: no file '{shortened(str(name))}'; check the path"
                )
            for particle, keys in parse_yaml(file).items():
                stated = listed.setdefault(particle, keys)
                if isinstance(stated, dict) and isinstance(keys, dict):
                    listed[particle] = keys | stated
        return listed

    def _add_particles(self, listed: Tree) -> None:
        for name, given in listed.items():
            self.origins[name] = origin_of(name, self.path)
            if isinstance(given, dict):
                self._keys[name] = given
                continue
            if not isinstance(given, list) or not all(isinstance(x, str | dict) for x in given):
                raise InputError(f"{self.origins[name]}: {name}: give its keys, or a list of names")
            self._lists.setdefault(name, []).extend(x for x in given if isinstance(x, str))
            for nested in (x for x in given if isinstance(x, dict)):
                self._add_particles(nested)

    def _add_decay(self, core: str, line: Any, origin: str) -> None:
        items = line if isinstance(line, list) else []
        outs = [str(item) for item in items if not isinstance(item, dict)]
        keys = {k: x for item in items if isinstance(item, dict) for k, x in item.items()}
        if len(outs) != 2:
            raise unsupported(f"a decay with {len(outs)} daughters", "give it two")
        names = [self._lists.get(name, [name]) for name in (core, *outs)]
        if prod(map(len, names)) + sum(map(len, self._decays.values())) > MOST_CHAINS:
            raise ValueError(f"there are more than {MOST_CHAINS} decays; use fewer")
        for mother, a, b in product(*names):
            particles = first, *others = [*map(self.particle, (mother, a, b))]
            inherited = others[0].production_params | others[1].production_params
            options = validate(DecayOptions, inherited | first.decay_params | keys, origin)
            if options.disable or any(particle.disable for particle in particles):
                continue
            # A repeated decay keeps its first order, and takes its last options.
            known = self._decays.setdefault(mother, {})
            a, b = known[pair].daughters if (pair := frozenset((a, b))) in known else (a, b)
            known[pair] = Vertex(mother, (a, b), options, _waves(options, *particles), origin)

    def _chains_of(self, name: str, above: tuple[str, ...]) -> list[Vertex]:
        if name in above or len(above) > MAX_VERTICES // 2:
            raise ValueError(f"{name} decays into itself, or too deep a cascade; check its decays")
        if name not in self._chains:
            chains: list[Vertex] = []
            for decay in self.decays_of(name):
                below: list[list[Vertex | None]] = [
                    [*self._chains_of(daughter, (*above, name))] or [None]
                    for daughter in decay.daughters
                ]
                if prod(map(len, below)) + len(chains) > MOST_CHAINS:
                    raise ValueError(f"there are more than {MOST_CHAINS} chains; use fewer")
                chains += [decay._replace(below=pair) for pair in product(*below)]
            self._chains[name] = [
                chain for chain in chains if len(chain.final_state()) <= len(self.finals)
            ]
        return self._chains[name]


def _waves(
    options: DecayOptions, mother: Particle, a: Particle, b: Particle
) -> list[tuple[int, float]]:
    """Return them in TF-PWA's order, by which it numbers their couplings."""
    if options.ls_list is not None:
        return options.ls_list
    c_parity = None if options.c_break else mother.c_parity
    return [
        (round(orbital), spin)
        for spin in couple(a.spin, b.spin)
        for orbital in couple(mother.spin, spin)
        if not orbital % 1
        and (options.p_break or mother.parity * a.parity * b.parity == (-1) ** orbital)
        and c_parity in (None, (-1) ** (orbital + spin))
        and (options.l_list is None or orbital in options.l_list)
    ]
