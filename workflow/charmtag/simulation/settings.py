"""Settings of a toy dataset, and of an analysis's forced signal sample."""

from typing import Literal, Self

import pydantic
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from charmtag.amplitude.model import Model
from charmtag.descriptors import Decay, check_conservation, parse_decay
from charmtag.documents import Document, Name, Settings, Share
from charmtag.errors import SettingError, checked_at, require_known
from charmtag.particles import species
from charmtag.simulation.card import DetectorCard
from charmtag.topology import decay_code

BUNDLED_TABLES = {"belle2": "DECAY_BELLE2.DEC"}  # in the decaylanguage package
MOST_DAUGHTERS = 16
# A final state needs this much energy to spare, in GeV, to count as open.
THRESHOLD_MARGIN = 0.002


class Beam(Settings):
    crossing_angle: float = 0.011  # of each beam
    energy_spread: NonNegativeFloat  # of the collision energy
    initial_state_radiation: bool = True


class Process(Settings):
    """Two-body final states follow 1 + alpha cos²θ. Conjugates are implied."""

    final_states: dict[str, PositiveFloat] = Field(min_length=1)
    alpha: float = Field(0, ge=-1, le=1)
    cross_section: NonNegativeFloat  # nb
    cross_section_at: dict[float, NonNegativeFloat] = {}
    scale: NonNegativeFloat = 1.0

    def threshold(self) -> float:
        return min(checked_at(("final_states", text), _mass_of, text) for text in self.final_states)


def _mass_of(final_state: str) -> float:
    particles = [species(name) for name in final_state.split()]
    if not 2 <= len(particles) <= MOST_DAUGHTERS:
        raise ValueError(f"list 2 to {MOST_DAUGHTERS} particles, separated by spaces")
    if sum(each.charge or 0 for each in particles):
        raise ValueError("charge is not conserved; check the signs")
    return sum(each.mass for each in particles)


class ReplacedDecay(Settings):
    """Takes the place of every way in which the decay table reaches this final state."""

    branching_fraction: Share
    model: Model | None = None
    phase_space: str | None = None

    @property
    def decay(self) -> Decay:
        return parse_decay(self.model.decay if self.model else str(self.phase_space))

    @pydantic.model_validator(mode="after")
    def _is_a_charm_decay(self) -> Self:
        if (self.model is None) == (self.phase_space is None):
            raise ValueError("give either model or phase_space")
        decay_code(self.decay.parent, self.decay.daughters)
        check_conservation(self.decay)
        return self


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
    luminosities: dict[float, PositiveFloat] = Field(min_length=1)  # pb⁻¹ by energy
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
        codes: dict[int, str] = {}
        totals: dict[int, float] = {}
        for name, replaced in self.decays.items():
            decay = replaced.decay
            if codes.setdefault(decay_code(decay.parent, decay.daughters), name) != name:
                raise SettingError(("decays", name), "another entry has this final state; drop one")
            parent = abs(species(decay.parent).pdg_id)
            totals[parent] = totals.get(parent, 0) + replaced.branching_fraction
            if totals[parent] > 1:
                raise SettingError(
                    ("decays", name), f"the {decay.parent}'s fractions exceed 1; lower them"
                )

    def expected_events(self, process: str, energy: float) -> float:
        """Return the number of events at the full luminosity."""
        own = self.processes[process]
        return (
            1000 * self.luminosities[energy] * own.cross_section_at.get(energy, own.cross_section)
        )


class ForcedSample(Settings):
    """Events in which one meson decays to the signal and the other to a tag."""

    process: str
    events: PositiveInt
    density: Literal["importance", "model", "flat"] = "importance"
    model: Model
