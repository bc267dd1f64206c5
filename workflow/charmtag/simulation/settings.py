"""Settings of a toy dataset, and of an analysis's forced samples."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from charmtag.amplitude.model.schema import Model
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.core.units import require_gev
from charmtag.physics.descriptors import Decay, check_conservation, parse_decay
from charmtag.physics.form_factors import FormFactor, Masses, ModifiedPole
from charmtag.physics.missing import is_lepton
from charmtag.physics.particles import conjugate, species
from charmtag.physics.topology import OMEGA, decay_code, is_hyperon
from charmtag.settings.documents import Document, Energy, Name, Settings, Share
from charmtag.simulation.detector.card import DetectorCard

BUNDLED_TABLES = {"belle2": "DECAY_BELLE2.DEC"}  # in the decaylanguage package
MOST_DAUGHTERS = 16
_LEPTONS = ("e+", "e-", "mu+", "mu-")
_TAUS = ("tau+", "tau-")
_DECAY_KEYS = ("model", "phase_space", "semileptonic")
_OMEGA_DAUGHTERS = ("pi+", "pi-", "pi0")
# A final state needs this much energy to spare, in GeV, to count as open.
THRESHOLD_MARGIN = 0.002


class Beam(Settings):
    crossing_angle: float = 0.011  # rad, of each beam
    energy_spread: NonNegativeFloat  # GeV, of the collision energy
    initial_state_radiation: bool = True

    @pydantic.field_validator("energy_spread")
    @classmethod
    def _is_in_gev(cls, spread: float) -> float:
        return require_gev(spread, most=0.1)


class Process(Settings):
    """Two-body final states follow 1 + alpha cos²θ. Conjugates are implied."""

    final_states: dict[str, PositiveFloat] = Field(min_length=1)
    alpha: float = Field(0, ge=-1, le=1)
    cross_section: NonNegativeFloat  # nb
    cross_section_at: dict[float, NonNegativeFloat] = {}
    scale: NonNegativeFloat = 1.0
    coherence: dict[str, Annotated[float, Field(ge=-1, le=1)]] = {}

    @pydantic.model_validator(mode="after")
    def _is_coherent_in_neutral_pairs(self) -> Self:
        pairs = {frozenset(text.split()) for text in self.final_states}
        if self.coherence and pairs != {frozenset(("D0", "anti-D0"))}:
            raise SettingError(("coherence",), "only D0 anti-D0 pairs have one; remove it")
        for text in self.coherence:
            decay = checked_at(("coherence", text), parse_decay, text)
            checked_at(("coherence", text), decay_code, decay.parent, decay.daughters)
            checked_at(("coherence", text), check_conservation, decay)
        return self

    def threshold(self) -> float:
        return min(checked_at(("final_states", text), _mass_of, text) for text in self.final_states)


def _mass_of(final_state: str) -> float:
    particles = [species(name) for name in final_state.split()]
    if not 2 <= len(particles) <= MOST_DAUGHTERS:
        raise ValueError(f"list 2 to {MOST_DAUGHTERS} particles, separated by spaces")
    if sum(particle.charge or 0 for particle in particles):
        raise ValueError("charge is not conserved; check the signs")
    return sum(particle.mass for particle in particles)


class GeneratedDecay(Settings):
    """A charm hadron's decay: by an amplitude model, by a form factor, or flat in phase space."""

    model: Model | None = None
    phase_space: str | None = None
    semileptonic: str | None = None
    form_factor: FormFactor | None = None

    @property
    def decay(self) -> Decay:
        return parse_decay(self.model.decay if self.model else getattr(self, self.decay_key))

    @property
    def decay_key(self) -> str:
        """The key that says which decay this is."""
        return next(key for key in _DECAY_KEYS if getattr(self, key) is not None)

    @pydantic.model_validator(mode="after")
    def _is_a_charm_decay(self) -> Self:
        if sum(getattr(self, key) is not None for key in _DECAY_KEYS) != 1:
            raise ValueError("give either model or phase_space, or semileptonic with form_factor")
        decay = self.decay
        decay_code(decay.parent, (name for name in decay.daughters if name not in _TAUS))
        check_conservation(decay)
        if self.model is not None:
            checked_at(("model",), lepton_pair, self.model)
            checked_at(("model",), _check_is_drawn_at_rest, self.model)
        if self.semileptonic is not None:
            self._check_form_factor(checked_at(("semileptonic",), _semileptonic_masses, decay))
        elif self.form_factor is not None:
            raise SettingError(("form_factor",), f"write semileptonic in place of {self.decay_key}")
        return self

    def _check_form_factor(self, masses: Masses) -> None:
        if (form := self.form_factor) is None:
            raise SettingError(
                ("form_factor",), "a semileptonic decay needs it; write {form: pole, pole: 2.112}"
            )
        form.check_poles(masses)
        if isinstance(form, ModifiedPole) and form.alpha * masses.q2_range[1] >= form.pole**2:
            raise SettingError(("form_factor", "alpha"), "the decay reaches its pole; lower it")


def has_tau(decay: Decay) -> bool:
    return any(name in _TAUS for name in decay.daughters)


def _semileptonic_masses(decay: Decay) -> Masses:
    masses = Masses.of(decay)
    # A charged lepton and its neutrino have neighbouring PDG codes, of opposite signs.
    charged, neutrino = sorted(
        (species(name).pdg_id for name in decay.daughters if is_lepton(name)), key=abs
    )
    if charged % 2 == 0 or charged + neutrino != (1 if charged < 0 else -1):
        raise ValueError("the neutrino does not match its lepton; pair them like e+ nu_e")
    return masses


def _check_is_drawn_at_rest(model: Model) -> None:
    """A model's decays are drawn in the parent's rest frame, before its flight is known."""
    if model.polarisation is not None:
        raise SettingError(("polarisation",), "the toy's parents are unpolarised; remove it")
    for node in model.resonant_nodes():
        if is_hyperon(node.name) and tuple(sorted(node.leaves)) in model.narrow_masses:
            raise ValueError(
                f"{node.name} would decay without flying; make it a daughter of the decay instead"
            )


def with_omega_decayed(decay: Decay) -> Decay:
    """Return the final state that is reconstructed, in which each ω is π+ π− π0."""
    parts = (_OMEGA_DAUGHTERS if name == OMEGA else [name] for name in decay.daughters)
    return Decay(decay.parent, tuple(name for part in parts for name in part))


def lepton_pair(model: Model) -> tuple[int, ...]:
    """Return the positions of spinless leptons, which every chain must make from one vector."""
    pair = tuple(
        k for k, one in enumerate(model.daughters) if one.name in _LEPTONS and not one.spin
    )
    for chain in model.chains if pair else ():
        makers = [node for node in chain.trees[0].resonant_nodes() if node.leaves == pair]
        if len(pair) != 2 or not makers or makers[0].spin != 1:
            raise ValueError(
                "leptons must come as one pair from a spin-1 resonance; mend the chains"
            )
    return pair


class ReplacedDecay(GeneratedDecay):
    """Takes the place of every way in which the decay table reaches this final state.

    The decay as written has `branching_fraction` times 1 + `cp_asymmetry`, and its conjugate has it
    times 1 − `cp_asymmetry`.
    """

    branching_fraction: Share
    cp_asymmetry: float = Field(0, ge=-1, le=1)

    def with_conjugate(self) -> list[tuple[Decay, float]]:
        """Return the decay and its conjugate, each with its own branching fraction."""
        return [
            (self.decay, self.branching_fraction * (1 + self.cp_asymmetry)),
            (self.decay.conjugate(), self.branching_fraction * (1 - self.cp_asymmetry)),
        ]


class Physics(Settings):
    """All that decides the generated events, apart from their number."""

    beam: Beam
    processes: dict[Name, Process] = Field(min_length=1)
    decays: dict[Name, ReplacedDecay] = {}
    final_state_radiation: bool = True


class Detectors(Settings):
    data: DetectorCard
    mc: DetectorCard


class Dataset(Physics, Document):
    luminosities: dict[Energy, PositiveFloat] = Field(min_length=1)  # pb⁻¹ by energy
    decay_table: str = "belle2"
    detectors: Detectors
    inclusive_mc_size: PositiveFloat = 1.0
    events_per_job: PositiveInt = 500_000

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> Self:
        energies = [str(energy) for energy in self.luminosities]
        for name, process in self.processes.items():
            key = ("processes", name)
            for energy in process.cross_section_at:
                require_known((*key, "cross_section_at"), "energy", str(energy), energies)
            threshold = checked_at(key, process.threshold)
            for energy in self.luminosities:
                if self.expected_events(name, energy) and energy < threshold + THRESHOLD_MARGIN:
                    raise SettingError(key, f"closed at {energy} GeV; set its cross section to 0")
        self._check_decays()
        return self

    def _check_decays(self) -> None:
        codes: dict[tuple[int, bool], str] = {}
        totals: dict[str, float] = {}
        for name, replaced in self.decays.items():
            decay = replaced.decay
            taus = has_tau(decay)
            code = decay_code(decay.parent, (d for d in decay.daughters if d not in _TAUS))
            if codes.setdefault((code, taus), name) != name:
                raise SettingError(("decays", name), "another entry has this final state; drop one")
            for either, fraction in replaced.with_conjugate():
                totals[either.parent] = totals.get(either.parent, 0) + fraction
                if totals[either.parent] > 1:
                    raise SettingError(
                        ("decays", name), f"the {either.parent}'s fractions exceed 1; lower them"
                    )

    @property
    def named_particles(self) -> list[str]:
        """Those that its processes and decays produce. The decay table takes over from them."""
        states = (state for process in self.processes.values() for state in process.final_states)
        names = {name for state in states for name in state.split()}
        names |= {name for replaced in self.decays.values() for name in replaced.decay.daughters}
        return sorted(names | set(map(conjugate, names)))

    def expected_events(self, process: str, energy: float) -> float:
        """Return the number of events at the full luminosity."""
        settings = self.processes[process]
        return (
            1000
            * self.luminosities[energy]
            * settings.cross_section_at.get(energy, settings.cross_section)
        )


class ForcedSample(GeneratedDecay):
    """Events in which one hadron decays to the signal and the other to a tag, if there are any."""

    process: str
    events: PositiveInt
    density: Literal["importance", "mixed", "model", "flat"] = "importance"

    @pydantic.model_validator(mode="after")
    def _can_be_drawn(self) -> Self:
        if self.model is not None and lepton_pair(self.model) and self.density != "model":
            raise SettingError(("density",), "a model with leptons needs density: model; set it")
        if self.form_factor is not None and self.density == "flat":
            raise SettingError(("density",), "the decays follow form_factor; remove one of the two")
        return self

    @property
    def is_unweighted(self) -> bool:
        """Whether the events follow the stated decay as they are."""
        return self.model is None or self.density == "model"


class ForcedBackground(ForcedSample):
    """The same with a background's decay in the signal's place. Nothing reweights it."""

    density: Literal["model"] = "model"
