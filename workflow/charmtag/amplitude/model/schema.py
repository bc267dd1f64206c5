"""The model file: its schema and its checks."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import pydantic
from pydantic import Field

from charmtag.amplitude.lineshapes.base import Lineshape
from charmtag.amplitude.lineshapes.catalogue import Resonances
from charmtag.amplitude.lineshapes.shapes import BreitWigner, Narrow
from charmtag.amplitude.model import checks
from charmtag.amplitude.model.blocks import (
    Amplitude,
    Barrier,
    Group,
    OwnParticle,
    Polarisation,
    Ratio,
)
from charmtag.amplitude.model.chains import Chain, ChainResolver, Node, Particle, Term, Variant
from charmtag.amplitude.model.coupling_keys import Coupling, formula_factor, polarisation_factor
from charmtag.amplitude.model.semileptonic import BLOCK, FormFactors, Roles, SemileptonicResolver
from charmtag.amplitude.spin.waves import QuantumNumbers, quantum_numbers
from charmtag.core.errors import checked_at, require_known, suggest
from charmtag.physics.descriptors import parse_chain, parse_decay
from charmtag.physics.particles import Species, species
from charmtag.physics.resonances import listed
from charmtag.settings.documents import Document, LabelText, Name, load_settings


class Model(Document):
    """A model file: a decay, its resonances, and the amplitudes with their couplings."""

    decay: str
    particles: dict[str, OwnParticle] = {}
    formalism: Literal["covariant", "zemach", "helicity", "semileptonic"] = "covariant"
    contraction: Literal["mixed", "relative", "recoil"] = "mixed"
    projector: Literal["event", "pole"] = "event"
    polarisation: Polarisation | None = None
    form_factors: FormFactors | None = None
    barrier: Barrier = Barrier()
    resonances: Resonances = {}
    couplings: dict[Name, Coupling] = {}
    reference: str
    amplitudes: dict[str, Amplitude] = Field(min_length=1)
    groups: dict[str, Group] = {}
    ratios: dict[str, Ratio] = {}
    labels: dict[str, LabelText] = Field({}, exclude=True)  # of resonances and groups

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _completed(cls, given: Any, validate: pydantic.ModelWrapValidatorHandler[Self]) -> Self:
        """Add what the file leaves to the PDG, and the widths that it leaves to be computed."""
        if not isinstance(given, Mapping):
            return validate(given)
        model = validate(_with_unlisted_resonances(given))
        checks.require_consistent(model)
        for name in model.labels:
            known = [*model.resonances, *model.groups]
            require_known(("labels", name), "resonance or group", name, known)
        groups = (given.get("groups") or {}).items()
        labels = {
            n: one["label"] for n, one in groups if isinstance(one, dict) and one.get("label")
        }
        if labels:
            model = model.model_copy(update={"labels": model.labels | labels})
        if model.widths_to_compute():
            from charmtag.amplitude.sampling.widths import width_tables  # it needs numba

            return model.model_copy(update={"resonances": model.resonances | width_tables(model)})
        return model

    def species(self, name: str) -> Species:
        """Return a particle that the file defines, or else the PDG's."""
        defined = self.particles.get(name)
        if defined is None:
            return species(name)
        spin, parity, _ = quantum_numbers(defined.jp) if defined.jp else (0, None, False)
        return Species(name, defined.mass, defined.charge, spin, parity)

    def mass_of(self, daughter: str | float) -> float:
        """Return the mass in GeV of a channel's daughter, which is a name or that mass itself."""
        return self.species(daughter).mass if isinstance(daughter, str) else daughter

    @cached_property
    def parent(self) -> Species:
        return self.species(parse_decay(self.decay).parent)

    @cached_property
    def daughters(self) -> list[Species]:
        return [self.species(name) for name in parse_decay(self.decay).daughters]

    @property
    def daughter_names(self) -> list[str]:
        return [daughter.name for daughter in self.daughters]

    @property
    def daughter_numbers(self) -> list[QuantumNumbers]:
        return [QuantumNumbers(one.spin, one.parity, not one.mass) for one in self.daughters]

    @property
    def daughter_kinds(self) -> list[str]:
        """A text for each daughter, which is the same for those that cannot be told apart."""
        texts = (text for one in self.amplitudes.values() for text in one.coefficients)
        first = next(texts, None)
        return (
            self.resolver().kinds_of_daughters(parse_chain(first)) if first else self.daughter_names
        )

    @property
    def normalised_at(self) -> str:
        return self.barrier.normalised_at or ("z=1" if self.formalism == "covariant" else "pole")

    @property
    def charges(self) -> tuple[int, ...]:
        """1 stands for the decay as written, and -1 for its conjugate if that can differ."""
        violates_cp = any(amplitude.cp_violation for amplitude in self.amplitudes.values())
        return (1, -1) if violates_cp else (1,)

    def resolver(self) -> ChainResolver:
        particles = {
            name: Particle(
                quantum_numbers(shape.jp),
                shape.weak,
                shape.mass if isinstance(shape, Narrow) else None,
                tuple(shape.wave_couplings()),
                tuple(shape.term_couplings()),
            )
            for name, shape in self.resonances.items()
        }
        daughters = [*zip(self.daughter_names, self.daughter_numbers, strict=True)]
        kind = SemileptonicResolver if self.form_factors else ChainResolver
        return kind(QuantumNumbers(self.parent.spin, None), daughters, particles)

    @cached_property
    def chains(self) -> list[Chain]:
        """Every chain of every amplitude in the file's order, once for each of its factors."""
        chains, resolver = [], self.resolver()
        axes = self.polarisation.axes if self.polarisation else []
        spins = {axis: (polarisation_factor(axis),) for axis in ("", *axes)} if axes else {"": ()}
        for name, amplitude in self.amplitudes.items():
            key = ("amplitudes", name, "chains" if amplitude.chains else "chain")
            for part, text, stated in amplitude.parts(name):
                number, formula = checked_at(key, formula_factor, stated)
                for found, signs, factors in checked_at(key, self._variants, resolver, text):
                    trees = tuple(tree._replace(barrier=amplitude.barrier or "") for tree in found)
                    chains += [
                        Chain(name, part, number, trees, signs, (*factors, *formula, *spin), axis)
                        for axis, spin in spins.items()
                    ]
        return chains

    def _variants(self, resolver: ChainResolver, text: str) -> list[Variant]:
        descriptor = parse_chain(text)
        if descriptor.name != self.parent.name:
            raise ValueError(f"the chain starts at {descriptor.name}; use {self.parent.name}")
        wanted = self.daughter_names
        if Counter(descriptor.final_state()) != Counter(wanted):
            raise ValueError(
                f"the chain ends in {' '.join(descriptor.final_state())}, "
                f"but the decay in {' '.join(wanted)}; make them agree"
            )
        checks.require_in_formalism(self, descriptor)
        return resolver.variants(descriptor)

    @cached_property
    def terms(self) -> dict[Term, list[Chain]]:
        """The chains, by the product of couplings that multiplies them."""
        terms: dict[Term, list[Chain]] = {}
        for chain in self.chains:
            terms.setdefault(chain.term, []).append(chain)
        return terms

    def resonant_nodes(self) -> Iterator[Node]:
        return (node for chain in self.chains for node in chain.trees[0].resonant_nodes())

    @cached_property
    def narrow_masses(self) -> dict[tuple[int, ...], float]:
        """Those of the narrow particles in GeV, by their daughters' positions. Outer ones lead."""
        nodes = sorted(self.resonant_nodes(), key=lambda node: -len(node.leaves))
        shapes = {tuple(sorted(node.leaves)): self.resonances[node.name] for node in nodes}
        return {leaves: one.mass for leaves, one in shapes.items() if isinstance(one, Narrow)}

    def threshold(self, leaves: Iterable[int]) -> float:
        """Return the least mass that some of the daughters can have together, in GeV."""
        loose, total = set(leaves), 0.0
        for inside, mass in self.narrow_masses.items():
            if loose.issuperset(inside):
                loose, total = loose.difference(inside), total + mass
        return total + sum(self.daughters[leaf].mass for leaf in sorted(loose))

    @property
    def highest_lepton_mass(self) -> float:
        """The root of the largest q² of a semileptonic decay, in GeV."""
        return self.parent.mass - self.threshold(Roles.of(self.daughters).hadrons)

    def mass_range(self, node: Node) -> tuple[float, float]:
        others = set(range(len(self.daughters))).difference(node.leaves)
        return self.threshold(node.leaves), self.parent.mass - self.threshold(others)

    def widths_to_compute(self) -> list[str]:
        """Return the resonances whose widths run by their sub-decays, and have no table yet."""
        return [
            *dict.fromkeys(
                node.name
                for node in self.resonant_nodes()
                if isinstance(shape := self.resonances[node.name], BreitWigner)
                and not shape.width_table
                and (shape.running == "sub_decays" or node.is_point_like)
            )
        ]

    @property
    def coupling_sets(self) -> list[dict[str, Coupling]]:
        """The waves of each resonance, and its terms, with names like `K1.S` and `pipi.pole1`."""
        return [
            {f"{name}.{key}": coupling for key, coupling in couplings.items()}
            for name, shape in self.resonances.items()
            for couplings in (shape.wave_couplings(), shape.term_couplings())
            if couplings
        ]

    @property
    def named_couplings(self) -> dict[str, Coupling]:
        """Those of the amplitudes, followed by all others."""
        of_resonances = {name: one for found in self.coupling_sets for name, one in found.items()}
        return {**self.amplitudes, **self.couplings, **of_resonances}

    @property
    def parameters(self) -> dict[str, float]:
        """The stated lineshape parameters of the resonances in use, named like `rho+.mass`.

        The pole masses of any form factors count among them.
        """
        used = self.with_leaders({node.name for node in self.resonant_nodes()})
        return {
            f"{name}.{key}": value
            for name, resonance in self.resonances.items()
            if name in used
            for key, value in resonance.values().items()
        } | (self.form_factors.poles() if self.form_factors else {})

    def with_leaders(self, resonances: Collection[str]) -> set[str]:
        """Add to some resonances those whose parameters they follow."""
        leaders = (one for name in resonances for one in self.resonances[name].equals.values())
        return {*resonances, *(leader.rpartition(".")[0] for leader in leaders)}

    def with_followers(self, values: Mapping[str, float]) -> dict[str, float]:
        """Add to the `values` of some parameters those of the parameters that equal them."""
        return dict(values) | {
            f"{name}.{key}": values[leader]
            for name, shape in self.resonances.items()
            for key, leader in shape.equals.items()
            if leader in values
        }

    @property
    def free_parameters(self) -> dict[str, float]:
        """The parameters that float, each with the width of its constraint, or infinity."""
        free = {
            f"{name}.{key}": resonance.constrained.get(key, float("inf"))
            for name, resonance in self.resonances.items()
            for key in (*resonance.floating, *resonance.constrained)
        } | (self.form_factors.free_poles() if self.form_factors else {})
        in_use = self.parameters
        return {name: width for name, width in free.items() if name in in_use}

    def lineshape(self, name: str, values: Mapping[str, float]) -> Lineshape:
        """Return a resonance's lineshape, with those `parameters` moved that `values` name.

        If a daughter is unstable, q0 vanishes at a different pole mass in every event. Each event
        would then put a cusp into the likelihood. So there, q0 stays at the stated mass.
        """
        shape = self.resonances[name]
        moved = {
            key: values[f"{name}.{key}"] for key in shape.values() if f"{name}.{key}" in values
        }
        if "mass" in moved and isinstance(shape, BreitWigner) and self._has_cusps(name, shape):
            shape = shape.with_value("q0_mass", shape.q0_mass or shape.mass)
        for key, value in moved.items():
            shape = shape.with_value(key, value)
        return shape

    def _has_cusps(self, name: str, shape: BreitWigner) -> bool:
        """A table has kinks too. A narrow daughter counts as stable, as a nominal mass does."""
        daughters = (
            one for node in self.resonant_nodes() if node.name == name for one in node.children
        )
        wide = (one for one in daughters if tuple(sorted(one.leaves)) not in self.narrow_masses)
        varies = self.barrier.daughter_masses == "event" and any(one.children for one in wide)
        return varies or bool(shape.width_table and shape.width_table.interpolation == "linear")

    def _require_parameters(self, names: Iterable[str]) -> None:
        known = self.parameters
        for name in names:
            if name not in known:
                raise ValueError(f"no chain has the parameter '{name}'; {suggest(name, known)}")

    def with_parameters(self, values: Mapping[str, float]) -> "Model":
        """Return a model file that states other `parameters`, such as the fitted ones."""
        self._require_parameters(values)
        moved = self.with_followers(values)
        resonances = {name: self.lineshape(name, moved) for name in self.resonances}
        form_factors = self.form_factors and self.form_factors.at(values)
        return self.model_copy(update={"resonances": resonances, BLOCK: form_factors})

    def with_floating(self, names: Collection[str]) -> "Model":
        """Return a model file in which these `parameters` float too."""
        self._require_parameters(names)
        resonances, form_factors = dict(self.resonances), self.form_factors
        for name in names:
            resonance, key = name.rsplit(".", 1)
            if form_factors and resonance == BLOCK:
                form_factors = form_factors.with_floating(key)
                continue
            resonance, key = resonances[resonance].equals.get(key, name).rsplit(".", 1)
            resonances[resonance] = resonances[resonance].with_floating(key)
        return self.model_copy(update={"resonances": resonances, BLOCK: form_factors})

    def with_couplings(self, couplings: Iterable[complex]) -> "Model":
        """Return a model file that states these couplings, one for each amplitude."""
        pairs = zip(self.amplitudes.items(), couplings, strict=True)
        return self.with_named({name: amplitude.with_value(c) for (name, amplitude), c in pairs})

    def with_named(self, changed: Mapping[str, Coupling]) -> "Model":
        """Return a model file in which some of the `named_couplings` are replaced."""
        blocks: dict[str, dict[str, Any]] = {
            key: dict(getattr(self, key)) for key in ("amplitudes", "couplings", "resonances")
        }
        for name, coupling in changed.items():
            if name in self.amplitudes or name in self.couplings:
                blocks["amplitudes" if name in self.amplitudes else "couplings"][name] = coupling
            else:
                owner, key = name.rsplit(".", 1)
                blocks["resonances"][owner] = blocks["resonances"][owner].with_coupling(
                    key, coupling
                )
        return self.model_copy(update=blocks)

    def warnings(self) -> list[str]:
        return checks.doubts(self)


def _with_unlisted_resonances(given: Mapping[str, Any]) -> Mapping[str, Any]:
    """List those resonances of the chains which the file does not, if the PDG has their names."""
    with suppress(AttributeError, KeyError, TypeError, ValueError):  # validation names such faults
        stated = given.get("resonances") or {}
        keys = (dict(amplitude) for amplitude in given["amplitudes"].values())
        texts = [text for one in keys for text in one.get("chains") or [one.get("chain")]]
        names = [found.name for text in texts for found in parse_chain(text).resonances()]
        if added := {name: None for name in names if name not in stated and listed(name)}:
            return {**given, "resonances": {**stated, **added}}
    return given


def phase_space_model(decay: str) -> Model:
    """Return a model without amplitudes, which gives a sampler the masses of a decay."""
    return Model.model_construct(decay=decay, reference="", amplitudes={})


def load_model(path: Path) -> Model:
    return load_settings(Model, path)
