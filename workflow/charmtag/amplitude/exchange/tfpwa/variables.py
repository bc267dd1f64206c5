"""TF-PWA's fit variables: their names, their `constrains`, and their fitted values."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import pydantic
from pydantic import NonNegativeFloat, PositiveFloat

from charmtag.amplitude.exchange.sources import at, read_json
from charmtag.amplitude.exchange.tfpwa.config import Config, Foreign, Particle, Vertex, origin_of
from charmtag.amplitude.exchange.unknowns import Pair, Unknown, Unknowns
from charmtag.core.errors import InputError, shortened, suggest
from charmtag.settings.documents import Settings, validate

_SPELLED = str.maketrans({":": "/", "+": ".", ",": "", "[": "", "]": "", " ": ""})
_SHORT = {"m": "mass", "g": "width"}
_Edges = tuple[float | None, float | None]


class _OfDecays(Settings):
    fix_chain_idx: int = 0
    fix_chain_val: float = 1.0
    decay_d: NonNegativeFloat | list[NonNegativeFloat] | dict[str, NonNegativeFloat] = 3.0


class _OfParticles(Foreign):
    equal: dict[str, list[list[str]]] = {}


class Constraints(Foreign):
    decay: _OfDecays = _OfDecays()
    particle: _OfParticles = _OfParticles()
    fix_var: dict[str, float | None] = {}
    free_var: list[str] = []
    var_range: dict[str, _Edges] = {}
    var_equal: list[list[str]] = []
    gauss_constr: dict[str, tuple[float, PositiveFloat]] = {}

    @pydantic.model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, given: object) -> object:
        return {k: x for k, x in given.items() if x} if isinstance(given, dict) else given

    @pydantic.model_validator(mode="after")
    def _is_supported(self) -> Self:
        self.refuse(*(self.model_extra or ()))
        return self


class _Fitted(pydantic.RootModel[dict[str, pydantic.FiniteFloat]]):
    pass


def variable(head: str, name: str) -> str:
    return f"{head}_{name}".translate(_SPELLED)


def total_of(chain: Vertex) -> Pair:
    decays = "".join(
        f"{vertex.mother}->{'+'.join(vertex.daughters)}" for vertex in chain.vertices()
    )
    return Pair(variable(decays, "total_0r"), variable(decays, "total_0i"), 1.0)


def coupling_of(vertex: Vertex, wave: int) -> Pair:
    names = (variable(vertex.head, f"g_ls_{wave}{part}") for part in "ri")
    return Pair(next(names), next(names), None if vertex.options.params_polar is False else 1.0)


def shape_keys(particle: Particle) -> list[str]:
    """Return the variables of a resonance's lineshape."""
    if particle.model.startswith("Flatte"):
        return ["mass", *(f"g_{n}" for n in range(len(particle.mass_list)))]
    usual = ["mass", *["width"] * (particle.width is not None)]
    return {"one": [], "exp": ["a"], "LASS": [*usual, "a", "r"]}.get(particle.model, usual)


class Variables:
    """A value that TF-PWA would draw at random is NaN, until the `parameters` give it."""

    def __init__(
        self,
        config: Config,
        chains: Sequence[Vertex],
        constraints: Constraints,
        parameters: Path | None,
    ) -> None:
        self._table: dict[str, Unknown] = {}
        self._centres: dict[str, float] = {}
        self._from_config: set[str] = set()
        self.notes: list[str] = []
        with at(f"{config.path}: constrains"):
            if constraints.decay.fix_chain_idx not in range(len(chains)):
                raise ValueError(f"decay.fix_chain_idx: there are {len(chains)} chains, from 0")
        for number, chain in enumerate(chains):
            is_fixed = number == constraints.decay.fix_chain_idx
            size = constraints.decay.fix_chain_val if is_fixed else None
            self._add_pair(total_of(chain), chain.origin, size)
            for vertex in chain.vertices():
                for wave in range(len(vertex.waves)):
                    self._add_pair(coupling_of(vertex, wave), vertex.origin, None if wave else 1.0)
        couplings = set(self._table)
        names = (
            vertex.mother for chain in chains for vertex in chain.vertices() if vertex is not chain
        )
        for name in dict.fromkeys(names):
            origin = config.origins.get(name, str(config.path))
            with at(f"{origin}: {name}"):
                self._add_resonance(name, config.particle(name), origin)
        with at(f"{config.path}: constrains"):
            self._constrain(constraints)
        self._fill(parameters, couplings)
        self.unknowns = Unknowns(self._table, config.path)

    def _add_pair(self, pair: Pair, origin: str, fixed_at: float | None) -> None:
        values = (math.nan, math.nan) if fixed_at is None else (fixed_at, 0.0)
        for name, value in zip(pair[:2], values, strict=True):
            self._table[name] = Unknown(origin, value, is_free=fixed_at is None)

    def _add_resonance(self, name: str, particle: Particle, origin: str) -> None:
        stated = dict(particle.params or {})
        for key, value in (particle.model_extra or {}).items():
            start, mark, rest = key.partition("_")
            is_coupling = rest.isdigit()  # a Flatté's g_0 is no width
            stated[key if is_coupling else _SHORT.get(start, start) + mark + rest] = value
        floats = "".join(particle.floating or [])
        sigmas = {_SHORT.get(key, key): x for key, x in (particle.gauss_constr or {}).items()}
        for key in shape_keys(particle):
            value = stated.get(key, {"mass": particle.mass, "width": particle.width}.get(key))
            if key in _SHORT.values():
                is_free = ("m" if key == "mass" else "g") in floats
            else:
                is_free = key in (particle.floating or []) or value is None or key[0] != "g"
            unknown = Unknown(origin, math.nan if value is None else _number(key, value))
            unknown.is_free = bool(stated.get(f"{key}_free", is_free))
            if any(stated.get(f"{key}_{tail}") is not None for tail in ("min", "max", "range")):
                unknown.bounds = (-math.inf, math.inf)  # a model file has none for lineshapes
            stated_sigma = stated.get(f"{key}_constr") and stated.get(f"{key}_sigma")
            if sigma := stated_sigma or sigmas.get(key):
                unknown.sigma = _number(key, sigma)
                self._centres[variable(name, key)] = unknown.value
            self._table[variable(name, key)] = unknown
            if key in _SHORT.values() and value is not None:
                self._from_config.add(variable(name, key))

    def _known(self, name: str) -> Unknown:
        if name not in self._table:
            raise ValueError(f"unknown variable '{shortened(name)}'; {suggest(name, self._table)}")
        return self._table[name]

    def _constrain(self, constraints: Constraints) -> None:
        for name, (low, high) in constraints.var_range.items():
            edges = (-math.inf if low is None else low, math.inf if high is None else high)
            self._known(name).bounds = edges
        for name, (centre, sigma) in constraints.gauss_constr.items():
            self._known(name).sigma, self._centres[name] = sigma, centre
        for name, value in constraints.fix_var.items():
            unknown = self._known(name)
            unknown.is_free, unknown.value = False, unknown.value if value is None else value
        for name in constraints.free_var:
            self._known(name).is_free = True
        alike = [
            [variable(name, key) for name in names]
            for key, groups in constraints.particle.equal.items()
            for names in groups
        ]
        for first, *others in filter(None, constraints.var_equal + alike):
            for name in (name for name in others if name != first):
                self._known(first).is_free &= self._known(name).is_free
                self._known(name).tie = f"`{first}`"

    def _fill(self, parameters: Path | None, couplings: set[str]) -> None:
        """As in TF-PWA, a fixed mass or width keeps the value of the configuration."""
        fitted: dict[str, float] = {}
        if parameters:
            content = read_json(parameters)
            fitted = validate(_Fitted, content.get("value", content), parameters).root
        else:
            self.notes.append("no fitted values were given, so the couplings start at 1")
        for name, unknown in self._table.items():
            if unknown.is_free or name not in self._from_config:
                unknown.value = fitted.get(name, unknown.value)
            if math.isnan(unknown.value) and name in couplings and not parameters:
                unknown.value = float(name.endswith("r"))
            if math.isnan(unknown.value) and not unknown.tie:
                raise InputError(
                    f"{parameters or origin_of(unknown, '')}: {shortened(name)} has no value; give "
                    "the final_params.json of this configuration, with --parameters"
                )
            if unknown.is_free and name in self._centres and self._centres[name] != unknown.value:
                self.notes.append(
                    f"{name}: its constraint is centred on its stated value here; for a new fit, "
                    f"set that back to {self._centres[name]:g}"
                )
        if unused := sorted(fitted.keys() - self._table.keys()):
            self.notes.append(f"{parameters}: the model has no {shortened(', '.join(unused))}")


def _number(key: str, value: object) -> float:
    if not isinstance(value, int | float):
        raise ValueError(f"{key}: give a number")
    return float(value)
