"""The model file: its schema and its checks."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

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
    decay: str
    particles: dict[str, OwnParticle] = {}
    barrier: Barrier = Barrier()
    resonances: dict[str, Resonance]
    reference: str
    amplitudes: dict[str, Amplitude] = Field(min_length=1)
    groups: dict[str, Annotated[list[str], Field(min_length=1)]] = {}
    ratios: dict[str, Ratio] = {}

    def species(self, name: str) -> Species:
        own = self.particles.get(name)
        if own is None:
            return species(name)
        parity = quantum_numbers(own.jp).parity if own.jp else None
        return Species(name, own.mass, own.charge, parity=parity)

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
        resonances = {name: quantum_numbers(each.jp) for name, each in self.resonances.items()}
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
        everyone = [self.parent, *self.daughters]
        if len(self.daughters) < 3:
            raise ValueError("an amplitude model needs at least three daughters")
        for each in everyone:
            if each.spin != 0:
                raise ValueError(f"{each.name} has spin; the parent and daughters must have none")
        if sum(daughter.mass for daughter in self.daughters) >= self.parent.mass:
            raise ValueError("the daughters outweigh the parent; masses are in GeV")
        charges = [each.charge for each in everyone if each.charge is not None]
        if len(charges) == len(everyone) and charges[0] != sum(charges[1:]):
            raise ValueError("charge is not conserved; check the daughters' signs")

    @property
    def parameters(self) -> dict[str, float]:
        """The lineshape parameters of the resonances in use, named like `rho+.mass`."""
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
            f"{name}.{key}": own.constrained.get(key, float("inf"))
            for name, own in self.resonances.items()
            for key in (*own.floating, *own.constrained)
        }
        return {name: width for name, width in free.items() if name in self.parameters}

    def _with_resonances(
        self, changes: Iterable[tuple[str, Any]], change: Callable[..., Lineshape]
    ) -> "Model":
        resonances = dict(self.resonances)
        for name, value in changes:
            if name not in self.parameters:
                raise ValueError(
                    f"no chain has the parameter '{name}'; {suggest(name, self.parameters)}"
                )
            resonance, key = name.rsplit(".", 1)
            resonances[resonance] = change(resonances[resonance], key, value)
        return self.model_copy(update={"resonances": resonances})

    def with_parameters(self, values: Mapping[str, float]) -> "Model":
        """Move lineshape parameters as a fit does.

        With an unstable daughter, q0 vanishes at a different pole mass for every event, which
        would put a cusp into the likelihood for each. So q0 stays at the stated mass there.
        """
        nodes = [node for chain in self.chains for node in chain.trees[0].resonant_nodes()]
        cascades = {node.name for node in nodes if len(node.leaves) > 2}
        pinned = {
            name: own.model_copy(update={"q0_mass": own.q0_mass or own.mass})
            for name, own in self.resonances.items()
            if name in cascades and f"{name}.mass" in values and isinstance(own, BreitWigner)
        }
        model = self.model_copy(update={"resonances": self.resonances | pinned})
        return model._with_resonances(
            values.items(), lambda shape, key, n: shape.with_value(key, n)
        )

    def with_free_values(self, values: Iterable[float]) -> "Model":
        """Move the free parameters to `values`, given in their order."""
        return self.with_parameters(dict(zip(self.free_parameters, values, strict=True)))

    def with_floating(self, names: Iterable[str]) -> "Model":
        return self._with_resonances(
            ((name, None) for name in names), lambda own, key, _: own.with_floating(key)
        )

    def with_couplings(self, couplings: Iterable[tuple[float, float]]) -> "Model":
        """Return the model with each amplitude's (magnitude, phase) replaced."""
        amplitudes = {
            name: amplitude.model_copy(
                update={"magnitude": float(magnitude), "phase": float(phase), "fraction": None}
            )
            for (name, amplitude), (magnitude, phase) in zip(
                self.amplitudes.items(), couplings, strict=True
            )
        }
        return self.model_copy(update={"amplitudes": amplitudes})

    def warnings(self) -> list[str]:
        """Point out numbers that look like MeV or degrees, and poles below their threshold."""
        doubts = [
            f"resonances.{name}.{text}"
            for name, own in self.resonances.items()
            for text in own.doubts()
        ]
        for name, amplitude in self.amplitudes.items():
            doubts += [
                f"amplitudes.{name}.phase: {text}" for text in doubts_about_phase(amplitude.phase)
            ]
        if self.parent.mass > _HEAVIEST_PARENT:
            doubts.append(f"particles.{self.parent.name}.mass: it looks like MeV; write all in GeV")
        found = {}
        for node in (node for chain in self.chains for node in chain.trees[0].resonant_nodes()):
            shape = self.resonances[node.name]
            threshold = sum(self.daughters[leaf].mass for leaf in node.leaves)
            is_running = isinstance(shape, BreitWigner | GounarisSakurai)
            if is_running and len(node.leaves) == 2 and shape.peak()[0] < threshold:
                found[node.name] = (
                    f"resonances.{node.name}: its mass lies below the threshold of "
                    f"{threshold:.4f} GeV, where a running width has no meaning; "
                    "consider shape: flatte"
                )
        return [*doubts, *found.values()]


class Candidates(Settings):
    """Amplitudes that might be added to a model, with the resonances that it lacks."""

    resonances: dict[str, Resonance] = {}
    amplitudes: dict[str, Wave] = {}

    def added_to(self, model: Model) -> Model:
        """Return the model with every candidate, at a coupling of zero."""
        tree = model.model_dump()
        for key, own in self:
            for name in own.keys() & tree[key].keys():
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
