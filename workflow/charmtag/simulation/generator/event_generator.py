"""Whole e+e- events, as lists of true particles."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from charmtag.compute.jit import kernel_in_place
from charmtag.core.arrays import Array, Table
from charmtag.formats.candidates import daughter_vectors
from charmtag.formats.raw import Collection
from charmtag.physics import kinematics
from charmtag.physics.particles import species
from charmtag.simulation.final_state import PARTICLE, PHOTON, make_secondary
from charmtag.simulation.generator.cascade import grow_events
from charmtag.simulation.generator.coherence import coherence_table
from charmtag.simulation.generator.decay_table import (
    PHASE_SPACE,
    SpecialDecay,
    TableEntry,
    build_table,
)
from charmtag.simulation.generator.momenta import collisions, decay_all
from charmtag.simulation.generator.semileptonic import SemileptonicDecays
from charmtag.simulation.generator.sources import ForcedDecays, ModelDecays
from charmtag.simulation.settings import Physics

Source = ModelDecays | SemileptonicDecays | ForcedDecays


@dataclass(frozen=True)
class Generated:
    """True events: a row of `header` for each, the truth `record`, and the stable particles."""

    header: Table
    record: Collection
    stable: Array  # of PARTICLE


class EventGenerator:
    """Generates the processes of a dataset.

    `particles` is a table as `read_decay_table` returns it. With `forced`, one hadron of each event
    decays to the signal.
    """

    def __init__(
        self,
        physics: Physics,
        particles: Mapping[str, TableEntry],
        forced: ForcedDecays | None = None,
    ) -> None:
        self.physics, self.forced = physics, forced
        self.sources: list[Source] = []
        self.source_charm: list[int] = []
        special = []

        def add(source: Source, parent: str) -> int:
            self.sources.append(source)
            self.source_charm.append(np.sign(species(parent).pdg_id))
            return len(self.sources) - 1

        for replaced in physics.decays.values():
            source = PHASE_SPACE
            if replaced.model is not None:
                source = add(ModelDecays(replaced.model), replaced.decay.parent)
            elif replaced.form_factor is not None:
                drawn = SemileptonicDecays(replaced.decay, replaced.form_factor)
                source = add(drawn, replaced.decay.parent)
            special += [SpecialDecay(*either, source) for either in replaced.with_conjugate()]
        if forced is not None:
            decay = forced.sample.decay
            source = add(forced, decay.parent)
            special += [SpecialDecay(either, None, source) for either in (decay, decay.conjugate())]
        self.coherences: dict[str, Array] = {}
        self.tables = {
            name: build_table(particles, process, special)
            for name, process in physics.processes.items()
        }

    def generate(
        self, process: str, energy: float, count: int, rng: np.random.Generator
    ) -> Generated:
        """Return `count` events of `process` at the collision `energy`, in GeV."""
        table = self.tables[process]
        signal_charm, wanted = np.zeros(count, dtype=np.int64), np.empty((0, 2), dtype=np.int64)
        if self.forced is not None:
            signal_charm, wanted = rng.choice([-1, 1], count), self.forced.wanted
        if process not in self.coherences:
            # Forced decays need no correlation, because their efficiency is measured relative to
            # the generated tags.
            listed = {} if self.forced else self.physics.processes[process].coherence
            self.coherences[process] = coherence_table(table, listed, energy)
        coherence = self.coherences[process]
        nodes, starts = grow_events(table, energy, signal_charm, wanted, coherence, rng)
        modelled = nodes.take(np.flatnonzero(nodes["source"] >= 0))
        decays = self._model_decays(modelled, table.species["charm"][modelled["species"]], rng)
        systems = collisions(self.physics.beam, energy, nodes["lightest"][starts[:-1]], rng)
        alpha, radiation = self.physics.processes[process].alpha, self.physics.final_state_radiation
        momenta = decay_all(table.species, nodes, systems, alpha, decays, radiation, rng)
        header = {}
        if self.forced is not None:
            header = _forced_header(
                self.forced, decays[modelled["source"] == len(self.sources) - 1], signal_charm
            )
        return Generated(header, *_particles(table.species, nodes, starts, momenta))

    def _model_decays(self, nodes: Array, charm: Array, rng: np.random.Generator) -> Array:
        decays = np.zeros((len(nodes), nodes["count"].max(initial=0), 4))
        for index, source in enumerate(self.sources):
            charges = charm * self.source_charm[index]
            for charge in source.charges:
                is_drawn = (charges == charge) | (len(source.charges) == 1)
                if len(rows := np.flatnonzero((nodes["source"] == index) & is_drawn)):
                    drawn = source.draw(len(rows), rng, charge)
                    decays[rows, : drawn.shape[1]] = kinematics.mirror(drawn, charges[rows])
        return decays


def _forced_header(forced: ForcedDecays, decays: Array, signal_charm: Array) -> Table:
    """Keep each signal decay as the model saw it: as written, at rest and before radiation."""
    charge = signal_charm * forced.signal.charm
    count = len(forced.sample.decay.daughters)
    as_written = kinematics.mirror(decays[:, :count], charge)
    header = {
        "forced_charge": charge.astype(np.int8),
        "generator_density": forced.density(as_written, charge),
    }
    for position, name in enumerate(daughter_vectors("true", count)):
        header |= kinematics.as_columns(name, as_written[:, position].astype(np.float32))
    return header


def _particles(
    species_rows: Array, nodes: Array, starts: Array, momenta: tuple[Array, Array, Array, Array]
) -> tuple[Collection, Array]:
    """Return the truth record, without resonances and radiated photons, and the final state."""
    counts = np.empty(len(starts) - 1, dtype=np.int64)
    ids, mothers, positions = (np.empty(len(nodes), dtype=kind) for kind in ("i2", "i1", "i1"))
    recorded = _fill_record(species_rows, nodes, starts, positions, counts, ids, mothers)
    stable = np.empty(len(nodes) + len(momenta[-1]), dtype=PARTICLE)
    count = _fill_final_state(species_rows, nodes, starts, positions, *momenta, stable)
    return Collection(counts, {"id": ids[:recorded], "mother": mothers[:recorded]}), stable[:count]


@kernel_in_place
def _fill_record(
    species_rows: Array,
    nodes: Array,
    starts: Array,
    positions: Array,
    counts: Array,
    ids: Array,
    mothers: Array,
) -> int:
    end = 0
    for event in range(len(counts)):
        first = end
        for i in range(starts[event], starts[event + 1]):
            mother = nodes[i]["mother"]
            positions[i], ids[end] = end - first, species_rows[nodes[i]["species"]]["pdg_id"]
            mothers[end] = positions[mother] if mother >= 0 else -1
            end += ids[end] != 0  # the next node overwrites a resonance
        counts[event] = end - first
    return end


@kernel_in_place
def _fill_final_state(
    species_rows: Array,
    nodes: Array,
    starts: Array,
    positions: Array,
    lab: Array,
    origins: Array,
    photons: Array,
    emitters: Array,
    stable: Array,
) -> int:
    end = radiated = 0
    for event in range(len(starts) - 1):
        for i in range(starts[event], starts[event + 1]):
            properties, particle = species_rows[nodes[i]["species"]], stable[end]
            particle["event"], particle["mc"] = event, positions[i]
            particle["pdg_id"], particle["charge"] = properties["pdg_id"], properties["charge"]
            particle["mass"], particle["decay_length"] = (
                properties["mass"],
                properties["decay_length"],
            )
            for mu in range(4):
                particle["p4"][mu] = lab[i, mu]
            for axis in range(3):
                particle["origin"][axis] = origins[i, axis]
            end += nodes[i]["count"] == 0  # the next node overwrites one that has decayed
        while radiated < len(emitters) and emitters[radiated] < starts[event + 1]:
            p3 = photons[radiated, 1], photons[radiated, 2], photons[radiated, 3]
            make_secondary(stable[end], PHOTON, 0, 0.0, p3)
            stable[end]["event"] = event
            for axis in range(3):
                stable[end]["origin"][axis] = origins[emitters[radiated], axis]
            end, radiated = end + 1, radiated + 1
    return end
