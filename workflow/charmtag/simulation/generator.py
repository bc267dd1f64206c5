"""Whole e+e- events, as lists of true particles."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array, Table, offsets
from charmtag.formats.candidates import daughter_vectors
from charmtag.formats.raw import Collection
from charmtag.particles import species
from charmtag.simulation.cascade import grow_events
from charmtag.simulation.coherence import coherence_table
from charmtag.simulation.decay_table import PHASE_SPACE, SpecialDecay, build_table
from charmtag.simulation.momenta import collisions, decay_all
from charmtag.simulation.settings import Physics
from charmtag.simulation.sources import ForcedDecays, ModelDecays


@dataclass(frozen=True)
class Generated:
    """`stable` has event, pdg_id, charge, mass, p4, origin and its position mc in the `record`."""

    header: Table
    record: Collection
    stable: Table


class EventGenerator:
    def __init__(
        self, physics: Physics, particles: Mapping[str, Any], forced: ForcedDecays | None = None
    ) -> None:
        self.physics, self.forced = physics, forced
        self.sources: list[ModelDecays | ForcedDecays] = []
        self.source_charm: list[int] = []
        special = []

        def add(source: ModelDecays | ForcedDecays, parent: str) -> int:
            self.sources.append(source)
            self.source_charm.append(np.sign(species(parent).pdg_id))
            return len(self.sources) - 1

        for each in physics.decays.values():
            source = PHASE_SPACE
            if each.model is not None:
                source = add(ModelDecays(each.model), each.decay.parent)
            special.append(SpecialDecay(each.decay, each.branching_fraction, source))
        if forced is not None:
            decay = forced.sample.decay
            special.append(SpecialDecay(decay, None, add(forced, decay.parent)))
        self.coherences: dict[str, Array] = {}
        self.tables = {
            name: build_table(particles, process, special)
            for name, process in physics.processes.items()
        }

    def generate(
        self, process: str, energy: float, count: int, rng: np.random.Generator
    ) -> Generated:
        table = self.tables[process]
        signal_charm, wanted = np.zeros(count, dtype=np.int64), np.empty((0, 2), dtype=np.int64)
        if self.forced is not None:
            signal_charm, wanted = rng.choice([-1, 1], count), self.forced.wanted
        if process not in self.coherences:
            # Efficiencies count against the generated tags, so forced decays need no correlation.
            listed = {} if self.forced else self.physics.processes[process].coherence
            self.coherences[process] = coherence_table(table, listed, energy)
        coherence = self.coherences[process]
        nodes, starts = grow_events(table, energy, signal_charm, wanted, coherence, rng)
        modelled = nodes[nodes["source"] >= 0]
        decays = self._model_decays(modelled, table.species["charm"][modelled["species"]], rng)
        systems = collisions(self.physics.beam, energy, nodes["lightest"][starts[:-1]], rng)
        alpha, radiation = self.physics.processes[process].alpha, self.physics.final_state_radiation
        momenta = decay_all(table.species, nodes, systems, alpha, decays, radiation, rng)
        header = {}
        if self.forced is not None:
            header = _forced_header(
                self.forced, decays[modelled["source"] == len(self.sources) - 1], signal_charm
            )
        return Generated(header, *_particles(table.species, nodes, starts, *momenta))

    def _model_decays(self, nodes: Array, charm: Array, rng: np.random.Generator) -> Array:
        decays = np.zeros((len(nodes), nodes["count"].max(initial=0), 4))
        for index, source in enumerate(self.sources):
            rows = np.flatnonzero(nodes["source"] == index)
            if len(rows):
                drawn = source.draw(len(rows), rng)
                charge = charm[rows] * self.source_charm[index]
                decays[rows, : drawn.shape[1]] = kinematics.mirror(drawn, charge)
        return decays


def _forced_header(forced: ForcedDecays, decays: Array, signal_charm: Array) -> Table:
    """Keep each signal decay as the model saw it: as written, at rest and before radiation."""
    charge = signal_charm * forced.signal.charm
    count = len(forced.sample.decay.daughters)
    as_written = kinematics.mirror(decays[:, :count], charge)
    header = {
        "forced_charge": charge.astype(np.int8),
        "generator_density": forced.density(as_written),
    }
    for position, name in enumerate(daughter_vectors("true", count)):
        header |= kinematics.as_columns(name, as_written[:, position].astype(np.float32))
    return header


def _particles(
    known: Array,
    nodes: Array,
    starts: Array,
    lab: Array,
    origins: Array,
    photons: Array,
    emitters: Array,
) -> tuple[Collection, Table]:
    """Return the truth record, without resonances and radiated photons, and the final state."""
    event = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    pdg_id = known["pdg_id"][nodes["species"]]
    recorded = pdg_id != 0
    counts = np.bincount(event[recorded], minlength=len(starts) - 1)
    position = np.cumsum(recorded) - 1 - offsets(counts)[event]
    mothers = nodes["mother"][recorded]
    record = {
        "id": pdg_id[recorded].astype(np.int16),
        "mother": np.where(mothers >= 0, position[mothers], -1).astype(np.int8),
    }
    rows = np.flatnonzero(nodes["count"] == 0)
    kinds, none = nodes["species"][rows], np.zeros(len(emitters), dtype=np.int64)
    stable = {
        "event": np.concatenate([event[rows], event[emitters]]),
        "pdg_id": np.concatenate([pdg_id[rows], none + species("gamma").pdg_id]),
        "charge": np.concatenate([known["charge"][kinds], none]),
        "mass": np.concatenate([known["mass"][kinds], none]),
        "decay_length": np.concatenate([known["decay_length"][kinds], none]),
        "mc": np.concatenate([position[rows], none - 1]),
        "p4": np.concatenate([lab.take(rows, axis=0), photons]),
        "origin": np.concatenate([origins.take(rows, axis=0), origins[emitters]]),
    }
    return Collection(counts, record), stable
