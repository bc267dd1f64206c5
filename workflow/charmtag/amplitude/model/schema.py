"""The model file: its schema and its checks."""

import cmath
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat

from charmtag.amplitude.lineshapes.base import Lineshape, Vertex, quantum_numbers
from charmtag.amplitude.lineshapes.shapes import BreitWigner, GounarisSakurai, Resonance
from charmtag.amplitude.model.chains import Chain, Node, resolve_chain
from charmtag.compute.symbols import Real
from charmtag.core.errors import SettingError, checked_at, require_known, suggest
from charmtag.core.units import doubts_about_phase, require_gev
from charmtag.physics.descriptors import parse_chain, parse_decay
from charmtag.physics.particles import Species, species
from charmtag.settings.documents import Document, Settings, load_settings

_FARTHEST_POLE = 10  # in masses of the parent
_HEAVIEST_PARENT = 200.0  # GeV, which admits the Higgs boson but no kaon in MeV


class Barrier(Settings):
    """Blatt-Weisskopf factors; radii are in GeV⁻¹."""

    form: Literal["plain", "threshold"] = "plain"
    parent_radius: NonNegativeFloat = 5.0
    radius: NonNegativeFloat = 3.0


class OwnParticle(Settings):
    mass: NonNegativeFloat
    charge: int | None = None
    jp: Literal["0+", "0-"] | None = None


class Wave(Settings):
    """What one coupling multiplies: a chain, or several with fixed coefficients."""

    chain: str | None = None
    chains: dict[str, float] | None = Field(None, min_length=1)

    @pydantic.model_validator(mode="after")
    def _has_chains(self) -> Self:
        if (self.chain is None) == (self.chains is None):
            raise ValueError("give either chain or chains")
        return self


class Amplitude(Wave):
    magnitude: float | None = None
    fraction: float | None = Field(None, ge=0)
    phase: float

    @pydantic.model_validator(mode="after")
    def _is_unambiguous(self) -> Self:
        if (self.magnitude is None) == (self.fraction is None):
            raise ValueError("give either magnitude or fraction")
        if self.fraction is not None and self.fraction > 2:
            raise SettingError(("fraction",), "fractions are not in percent; divide by 100")
        return self

    @property
    def coefficients(self) -> dict[str, float]:
        return self.chains or {str(self.chain): 1.0}


class Ratio(Settings):
    """The fraction of one coherent sum of amplitudes or parts over that of another."""

    numerator: list[str] = Field(min_length=1)
    denominator: list[str] = Field(min_length=1)


class Model(Document):
    """A model file: a decay, its resonances, and the amplitudes with their couplings."""

    decay: str
    particles: dict[str, OwnParticle] = {}
    barrier: Barrier = Barrier()
    resonances: dict[str, Resonance]
    reference: str
    amplitudes: dict[str, Amplitude] = Field(min_length=1)
    groups: dict[str, Annotated[list[str], Field(min_length=1)]] = {}
    ratios: dict[str, Ratio] = {}

    def species(self, name: str) -> Species:
        """Return a particle that the file defines, or else the PDG's."""
        defined = self.particles.get(name)
        if defined is None:
            return species(name)
        parity = quantum_numbers(defined.jp).parity if defined.jp else None
        return Species(name, defined.mass, defined.charge, parity=parity)

    def vertex(self, node: Node, s: Real, sa: Real, sb: Real) -> Vertex:
        """Return a resonance's decay, given its own and its daughters' squared masses in GeV²."""
        return Vertex(
            s, sa, sb, node.wave, self.barrier.radius, lambda name: self.species(name).mass
        )

    @cached_property
    def parent(self) -> Species:
        return self.species(parse_decay(self.decay).parent)

    @cached_property
    def daughters(self) -> list[Species]:
        return [self.species(name) for name in parse_decay(self.decay).daughters]

    @property
    def daughter_names(self) -> list[str]:
        return [daughter.name for daughter in self.daughters]

    @cached_property
    def chains(self) -> list[Chain]:
        """Every chain of every amplitude, in the file's order."""
        chains = []
        for name, amplitude in self.amplitudes.items():
            for number, (text, coefficient) in enumerate(amplitude.coefficients.items(), 1):
                key = ("amplitudes", name, "chains" if amplitude.chains else "chain")
                trees = checked_at(key, self._resolve, text)
                part = f"{name}.{number}" if len(amplitude.coefficients) > 1 else name
                chains.append(Chain(name, part, coefficient, trees))
        return chains

    def _resolve(self, text: str) -> tuple[Node, ...]:
        descriptor = parse_chain(text)
        if descriptor.name != self.parent.name:
            raise ValueError(f"the chain starts at {descriptor.name}; use {self.parent.name}")
        wanted = self.daughter_names
        if Counter(descriptor.final_state()) != Counter(wanted):
            raise ValueError(
                f"the chain ends in {' '.join(descriptor.final_state())}, "
                f"but the decay in {' '.join(wanted)}; make them agree"
            )
        resonances = {name: quantum_numbers(shape.jp) for name, shape in self.resonances.items()}
        return resolve_chain(descriptor, self.daughters, resonances)

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        checked_at(("decay",), self._check_decay)
        for name, resonance in self.resonances.items():
            for key in ("mass", "width", "q0_mass"):
                value = getattr(resonance, key, None) or 0.0
                if value > _FARTHEST_POLE * self.parent.mass:
                    checked_at(("resonances", name, key), require_gev, value)
            for key, particle in resonance.particles():
                checked_at(("resonances", name, key), self.species, particle)
        require_known(("reference",), "amplitude", self.reference, self.amplitudes)
        reference = self.amplitudes[self.reference]
        if not (reference.magnitude or reference.fraction):
            raise SettingError(("reference",), "its coupling is zero; choose a large amplitude")
        known = [*self.amplitudes, *(chain.part for chain in self.chains)]
        for name, members in self.groups.items():
            if name in known:
                raise SettingError(("groups", name), "an amplitude has this name; choose another")
            _require_all(("groups", name), members, known)
        for name, ratio in self.ratios.items():
            _require_all(("ratios", name), ratio.numerator + ratio.denominator, known)
        return self

    def _check_decay(self) -> None:
        particles = [self.parent, *self.daughters]
        if len(self.daughters) < 3:
            raise ValueError("an amplitude model needs at least three daughters")
        for particle in particles:
            if particle.spin != 0:
                raise ValueError(
                    f"{particle.name} has spin; the parent and daughters must have none"
                )
        if sum(daughter.mass for daughter in self.daughters) >= self.parent.mass:
            raise ValueError("the daughters outweigh the parent; masses are in GeV")
        charges = [particle.charge for particle in particles if particle.charge is not None]
        if len(charges) == len(particles) and charges[0] != sum(charges[1:]):
            raise ValueError("charge is not conserved; check the daughters' signs")

    @property
    def parameters(self) -> dict[str, float]:
        """The stated lineshape parameters of the resonances in use, named like `rho+.mass`."""
        used = set().union(*(chain.resonances() for chain in self.chains))
        return {
            f"{name}.{key}": value
            for name, resonance in self.resonances.items()
            if name in used
            for key, value in resonance.values().items()
        }

    @property
    def free_parameters(self) -> dict[str, float]:
        """The parameters that float, each with the width of its constraint, or infinity."""
        free = {
            f"{name}.{key}": resonance.constrained.get(key, float("inf"))
            for name, resonance in self.resonances.items()
            for key in (*resonance.floating, *resonance.constrained)
        }
        in_use = self.parameters
        return {name: width for name, width in free.items() if name in in_use}

    def _resonant_nodes(self) -> Iterator[Node]:
        return (node for chain in self.chains for node in chain.trees[0].resonant_nodes())

    def lineshape(self, name: str, values: Mapping[str, float]) -> Lineshape:
        """Return a resonance's lineshape, with those `parameters` moved that `values` name.

        If a daughter is unstable, q0 vanishes at a different pole mass in every event. Each event
        would then put a cusp into the likelihood. So there, q0 stays at the stated mass.
        """
        shape = self.resonances[name]
        moved = {
            key: values[f"{name}.{key}"] for key in shape.values() if f"{name}.{key}" in values
        }
        cascades = (node.name for node in self._resonant_nodes() if len(node.leaves) > 2)
        if "mass" in moved and isinstance(shape, BreitWigner) and name in cascades:
            shape = shape.with_value("q0_mass", shape.q0_mass or shape.mass)
        for key, value in moved.items():
            shape = shape.with_value(key, value)
        return shape

    def _require_parameters(self, names: Iterable[str]) -> None:
        known = self.parameters
        for name in names:
            if name not in known:
                raise ValueError(f"no chain has the parameter '{name}'; {suggest(name, known)}")

    def with_parameters(self, values: Mapping[str, float]) -> "Model":
        """Return a model file that states other `parameters`, such as the fitted ones."""
        self._require_parameters(values)
        resonances = {name: self.lineshape(name, values) for name in self.resonances}
        return self.model_copy(update={"resonances": resonances})

    def with_floating(self, names: Collection[str]) -> "Model":
        """Return a model file in which these `parameters` float too."""
        self._require_parameters(names)
        resonances = dict(self.resonances)
        for resonance, key in (name.rsplit(".", 1) for name in names):
            resonances[resonance] = resonances[resonance].with_floating(key)
        return self.model_copy(update={"resonances": resonances})

    def with_couplings(self, couplings: Iterable[complex]) -> "Model":
        """Return a model file that states these couplings, one for each amplitude."""
        amplitudes = {
            name: amplitude.model_copy(
                update={"magnitude": float(abs(c)), "phase": cmath.phase(c), "fraction": None}
            )
            for (name, amplitude), c in zip(self.amplitudes.items(), couplings, strict=True)
        }
        return self.model_copy(update={"amplitudes": amplitudes})

    def warnings(self) -> list[str]:
        """Point out numbers that look like MeV or degrees, and poles below their threshold."""
        of_units = [
            f"resonances.{name}.{text}"
            for name, resonance in self.resonances.items()
            for text in resonance.unit_warnings()
        ]
        for name, amplitude in self.amplitudes.items():
            of_units += [
                f"amplitudes.{name}.phase: {text}" for text in doubts_about_phase(amplitude.phase)
            ]
        if self.parent.mass > _HEAVIEST_PARENT:
            of_units.append(
                f"particles.{self.parent.name}.mass: it looks like MeV; write all in GeV"
            )
        found = {}
        for node in self._resonant_nodes():
            shape = self.resonances[node.name]
            threshold = sum(self.daughters[leaf].mass for leaf in node.leaves)
            is_running = isinstance(shape, BreitWigner | GounarisSakurai)
            if is_running and len(node.leaves) == 2 and shape.peak()[0] < threshold:
                found[node.name] = (
                    f"resonances.{node.name}: its mass lies below the threshold of "
                    f"{threshold:.4f} GeV, where a running width has no meaning; "
                    "consider shape: flatte"
                )
        return [*of_units, *found.values()]


class Candidates(Settings):
    """Amplitudes that might be added to a model, with the resonances that it lacks."""

    resonances: dict[str, Resonance] = {}
    amplitudes: dict[str, Wave] = {}

    def added_to(self, model: Model) -> Model:
        """Return the model with every candidate, at a coupling of zero."""
        tree = model.model_dump()
        for key, added in self:
            for name in added.keys() & tree[key].keys():
                raise SettingError((key, name), "the model has this name; choose another")
        tree["resonances"] |= self.resonances
        tree["amplitudes"] |= {
            name: dict(wave) | {"magnitude": 0, "phase": 0}
            for name, wave in self.amplitudes.items()
        }
        try:
            return Model.model_validate(tree)
        except pydantic.ValidationError as error:
            raise error.errors()[0]["ctx"]["error"] from None


def _require_all(key: tuple[str, ...], members: list[str], known: list[str]) -> None:
    for member in members:
        require_known(key, "amplitude or part", member, known)


def phase_space_model(decay: str) -> Model:
    """Return a model without amplitudes, which gives a sampler the masses of a decay."""
    return Model.model_construct(decay=decay, resonances={}, reference="", amplitudes={})


def load_model(path: Path) -> Model:
    return load_settings(Model, path)
