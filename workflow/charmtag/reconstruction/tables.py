"""From a block of events to its rows of the three candidate tables."""

from collections.abc import Iterator

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array, Table, concatenate, length, take
from charmtag.expressions import parse
from charmtag.formats.candidates import DATA, DOUBLE_TAGS, GENERATED, SINGLE_TAGS
from charmtag.formats.raw import RawEvents
from charmtag.modes import DecayTree
from charmtag.reconstruction.builder import Builder, Particles, pair_up
from charmtag.reconstruction.columns import DOUBLES, INTEGERS, Channels
from charmtag.reconstruction.event_fits import PairFitter
from charmtag.reconstruction.record import Record
from charmtag.reconstruction.settings import Side
from charmtag.reconstruction.sides import photon_columns, side_columns, side_variables
from charmtag.truth import tree_key

CHARGES = (1, -1)


class BlockReconstruction:
    def __init__(
        self,
        raw: RawEvents,
        channels: Channels,
        sample: str,
        crossing_angle: float,
        weight: float,
        file: int,
    ) -> None:
        self.channels, self.sample, self.weight, self.file = channels, sample, weight, file
        self.header, self.tags, self.signal = raw.header, channels.tags, channels.signal
        self.record = None if sample == DATA else Record(raw.mc)
        self.builder = Builder(raw, channels.settings, self.record)
        self.collision = kinematics.collision(raw.header["energy"], crossing_angle)

    def tables(self) -> dict[str, Table]:
        pieces: dict[str, list[Table]] = {SINGLE_TAGS: [], DOUBLE_TAGS: []}
        for single, double in self._candidates():
            pieces[SINGLE_TAGS].append(single)
            pieces[DOUBLE_TAGS].append(double)
        columns = self.channels.columns(self.sample)
        tables = {name: _merged(own, columns[name]) for name, own in pieces.items()}
        return tables if self.record is None else tables | {GENERATED: self._generated(self.record)}

    def _mesons(self, tree: DecayTree, side: Side) -> Particles:
        found = self.builder.combined(tree, side.mass)
        if side.keep is None:
            return found
        variables = side_variables(found, self.collision[found["event"]])
        return found.take(parse(side.keep).passes(variables))

    def _candidates(self) -> Iterator[tuple[Table, Table]]:
        settings = self.channels.settings
        photons = self.builder.particles(DecayTree("gamma"))
        for charge in CHARGES:
            signals = self._mesons(self.signal.with_charge(charge), settings.signal)
            for mode, tree in self.tags.items():
                tags = self._mesons(tree.with_charge(charge), settings.tag)
                single = self._single_tags(tags, mode, charge)
                tag_rows, signal_rows = pair_up([tags, signals]).T
                tag, signal = tags.take(tag_rows), signals.take(signal_rows)
                collision = self.collision[tag["event"]]
                double = take(single, tag_rows) | take(self.header, tag["event"])
                double |= self._side("sig", signal, [self.signal], charge)
                double |= photon_columns("tag", tag) | photon_columns("sig", signal)
                double |= PairFitter(settings, signal, tag, photons, collision).columns(mode)
                yield single, double

    def _single_tags(self, tags: Particles, mode: str, charge: int) -> Table:
        event = tags["event"]
        constants = {"file": self.file, "mode": self.channels.modes[mode].id}
        table = {key: self.header[key][event] for key in ("run", "event", "energy")}
        for key, value in {**constants, "charge": charge, "weight": self.weight}.items():
            table[key] = np.full(len(event), value)
        table["position"] = event
        table["tag_candidate"] = np.arange(len(event)) - np.searchsorted(event, event)
        return table | self._side("tag", tags, list(self.tags.values()), charge)

    def _side(self, prefix: str, mesons: Particles, listed: list[DecayTree], charge: int) -> Table:
        event = mesons["event"]
        columns = side_columns(prefix, mesons, self.collision[event])
        if self.record is not None:
            charm = mesons.tree.charm
            keys = [tree_key(tree.with_charge(charge)) for tree in listed]
            columns[f"{prefix}_matched"] = mesons["truth"] >= 0
            columns[f"{prefix}_generated"] = np.isin(self.record.decay_keys[charm][event], keys)
            columns[f"{prefix}_decay"] = self.record.codes[charm][event]
        return columns

    def _generated(self, record: Record) -> Table:
        """Count true tag decays; in a forced sample, only those opposite the forced decay."""
        energies, which = np.unique(self.header["energy"], return_inverse=True)
        rows = []
        for mode, tree in self.tags.items():
            counts = np.zeros(len(energies))
            for charge in CHARGES:
                own = tree.with_charge(charge)
                found = record.decay_keys[own.charm] == tree_key(own)
                found &= self.header.get("forced_charge", charge) == charge
                counts += self.weight * np.bincount(which[found], minlength=len(energies))
            ids = np.full(len(energies), self.channels.modes[mode].id, dtype=np.int32)
            rows.append({"energy": energies, "mode": ids, "count": counts})
        return concatenate(rows)


def _merged(pieces: list[Table], columns: list[str]) -> Table:
    """Join the modes in event order. A column that a mode lacks is NaN there."""
    order = np.argsort(np.concatenate([piece["position"] for piece in pieces]), kind="stable")

    def joined(column: str) -> Array:
        kind = INTEGERS.get(column, "f8" if column in DOUBLES else "f4")
        parts = [
            piece[column] if column in piece else np.full(length(piece), np.nan) for piece in pieces
        ]
        return np.concatenate(parts, dtype=kind, casting="unsafe")[order]

    return {column: joined(column) for column in columns}
