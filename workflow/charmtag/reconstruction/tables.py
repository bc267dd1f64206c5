"""From a block of events to its rows of the three candidate tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from charmtag.core.arrays import Array, Table, concatenate, length, take
from charmtag.expressions import parse
from charmtag.formats.candidates import DOUBLE_TAGS, GENERATED, SIGNAL_MC, SINGLE_TAGS, UNTAGGED
from charmtag.physics.modes import ELECTRONS, DecayTree
from charmtag.physics.particles import species
from charmtag.physics.truth import tree_key
from charmtag.reconstruction.builder import Builder, Fitted, Particles, pair_up
from charmtag.reconstruction.columns import DOUBLES, INTEGERS, Channels
from charmtag.reconstruction.detected import Detected
from charmtag.reconstruction.event_fits import PairFitter
from charmtag.reconstruction.recoil import true_q2, with_missing_particle
from charmtag.reconstruction.record import Record
from charmtag.reconstruction.settings import Side
from charmtag.reconstruction.sides import photon_columns, side_columns, side_variables

CHARGES = (1, -1)
Reader = tuple[Channels, list[float]]  # an analysis that reads a block, with its energies


class BlockReconstruction:
    """Reconstructs one block of events for one or more analyses.

    Analyses with the same cuts on tracks, photons and intermediate particles share their lists.
    `weight` and `file` fill the columns of those names.
    """

    def __init__(self, detected: Detected, sample: str, weight: float, file: int) -> None:
        self.detected, self.sample, self.weight, self.file = detected, sample, weight, file
        self.header, self.record = detected.raw.header, detected.record
        self._builders: dict[tuple[object, ...], Builder] = {}
        self._fitted: Fitted = {}

    def all_tables(self, readers: Sequence[Reader]) -> list[dict[str, Table]]:
        """Return each analysis's tables.

        The analyses that accept the most photons run first, so that the others can reuse their
        fits.
        """

        def photons(position: int) -> int:
            builder = self._builder(*readers[position])
            return len(builder.particles(DecayTree("gamma")))

        order = sorted(range(len(readers)), key=photons, reverse=True)
        tables = {position: self.tables(*readers[position]) for position in order}
        return [tables[position] for position in range(len(readers))]

    def tables(self, channels: Channels, energies: Sequence[float]) -> dict[str, Table]:
        builder, columns = self._builder(channels, energies), channels.columns(self.sample)
        pieces: dict[str, list[Table]] = {name: [] for name in columns}
        for name, piece in (self._tagged if channels.modes else self._untagged)(channels, builder):
            pieces[name].append(piece)
        tables = {name: _merged(parts, columns[name]) for name, parts in pieces.items()}
        if self.record is not None:
            tables[GENERATED] = self._generated(channels, self.record)
        return tables

    def _builder(self, channels: Channels, energies: Sequence[float]) -> Builder:
        settings, tracks = channels.settings, self.detected.tracks
        # Few events have electrons, and without tags the others are of no use.
        leaves = {node.name for node in channels.signal.descendants()}
        needs_pair = not channels.modes and leaves >= set(ELECTRONS)
        key = (settings.objects(), needs_pair, *energies)
        if key not in self._builders:
            wanted = np.isin(self.header["energy"], energies)
            for name in ELECTRONS if needs_pair else ():
                electrons = tracks.passing(settings.track_cut(name))
                electrons = electrons & (tracks.table["charge"] == species(name).charge)
                wanted &= np.bincount(tracks.event[electrons], minlength=len(wanted)) > 0
            self._builders[key] = Builder(self.detected, settings, wanted, self._fitted)
        return self._builders[key]

    def _kept(self, mesons: Particles, side: Side) -> Particles:
        if side.keep is None:
            return mesons
        cut = parse(side.keep)
        return mesons.take(cut.passes(side_variables(mesons, self.detected.collision, cut.names)))

    def _untagged(self, channels: Channels, builder: Builder) -> Iterator[tuple[str, Table]]:
        side, (mode,) = channels.settings.signal, UNTAGGED.values()
        for charge in _charges(channels.signal):
            signals = self._kept(
                builder.mesons(channels.signal.with_charge(charge), side.mass), side
            )
            keys = self._keys(signals, mode, charge)
            yield SINGLE_TAGS, keys | self._signal_side(channels, builder, signals)

    def _tagged(self, channels: Channels, builder: Builder) -> Iterator[tuple[str, Table]]:
        settings, side, listed = channels.settings, channels.tag_side, channels.tags
        photons = builder.particles(DecayTree("gamma"))
        for charge in CHARGES:
            tags_by_mode = {
                mode: self._kept(builder.mesons(tree.with_charge(charge), side.mass), side)
                for mode, tree in listed.items()
                if charge in _charges(tree)
            }
            if not tags_by_mode:
                continue
            tagged = np.concatenate([tags["event"] for tags in tags_by_mode.values()])
            tree = channels.signal.with_charge(charge)
            signals = builder.combined(tree, settings.signal.mass, events=tagged)
            signals = self._kept(signals, settings.signal)
            for mode, tags in tags_by_mode.items():
                single = self._keys(tags, channels.modes[mode].id, charge)
                single |= side_columns("tag", tags, side, builder)
                single |= self._truth("tag", builder, tags, list(listed.values()))
                yield SINGLE_TAGS, single
                tag_rows, signal_rows = pair_up([tags, signals]).T
                tag, signal = tags.take(tag_rows), signals.take(signal_rows)
                double = take(single, tag_rows) | photon_columns("tag", tag)
                if tree.missing is not None:
                    signal, recoil = with_missing_particle(builder, tag, signal, settings.excited)
                    double |= recoil
                double |= self._signal_side(channels, builder, signal)
                if self.record is not None and tree_key(tag.tree.of_other_flavour()) == tree_key(
                    tree
                ):
                    double |= _matched_either_way(builder, tag, signal, double)
                if settings.fits:
                    collision = self.detected.collision[tag["event"]]
                    double |= PairFitter(settings, signal, tag, photons, collision).columns(mode)
                yield DOUBLE_TAGS, double

    def _keys(self, mesons: Particles, mode: int, charge: int) -> Table:
        event = mesons["event"]
        constants = {"file": self.file, "mode": mode, "charge": charge, "weight": self.weight}
        table = {key: self.header[key][event] for key in ("run", "event", "energy")}
        table |= {key: np.full(len(event), value) for key, value in constants.items()}
        table["position"] = event
        return table | {"tag_candidate": np.arange(len(event)) - np.searchsorted(event, event)}

    def _signal_side(self, channels: Channels, builder: Builder, mesons: Particles) -> Table:
        columns = take(self.header, mesons["event"]) | photon_columns("sig", mesons)
        columns |= side_columns("sig", mesons, channels.settings.signal, builder)
        if channels.has_true_q2 and self.sample == SIGNAL_MC:
            columns["true_q2"] = true_q2(columns, channels.signal)
        return columns | self._truth("sig", builder, mesons, [channels.signal])

    def _truth(
        self, prefix: str, builder: Builder, mesons: Particles, listed: list[DecayTree]
    ) -> Table:
        if (record := self.record) is None:
            return {}
        event, charm = mesons["event"], np.full(len(mesons), mesons.tree.charm)
        truth = builder.truth(mesons)
        keys = [key for tree in listed for key in _both_keys(tree)]
        if mesons.tree.is_self_conjugate:
            # A self-conjugate candidate has no flavour. We give it that of the true meson that it
            # matches, or else that of a meson that decayed to this final state.
            is_as_written, is_conjugate = (
                record.decay_keys[sign * mesons.tree.charm][event]
                == tree_key(mesons.tree.with_charge(sign))
                for sign in CHARGES
            )
            charm[is_conjugate & ~is_as_written] *= -1
            charm = np.where(truth >= 0, np.sign(record.ids[truth]), charm)

        def of_meson(values: dict[int, Array]) -> Array:
            return np.where(charm > 0, values[1][event], values[-1][event])

        is_generated = np.isin(of_meson(record.decay_keys), keys)
        columns = {
            f"{prefix}_matched": truth >= 0,
            f"{prefix}_generated": is_generated,
            f"{prefix}_decay": of_meson(record.codes),
        }
        if prefix == "sig" and "forced_charge" in self.header:
            # Only the forced decay counts as generated, so only it may count as found. If the other
            # meson also decayed to the signal, its candidates get the weight 0. They are kept,
            # because they compete for the best candidate as they do in data.
            is_forced = charm == self.header["forced_charge"][event] * listed[0].charm
            columns["weight"] = np.where(is_generated & ~is_forced, 0.0, self.weight)
        return columns

    @cached_property
    def _energies(self) -> tuple[Array, Array]:
        """The block's energies, and which of them each event has."""
        energies = np.unique(self.header["energy"])
        return energies, np.searchsorted(energies, self.header["energy"])

    def _generated(self, channels: Channels, record: Record) -> Table:
        """Count true tag decays; in a forced sample, only those opposite the forced decay."""
        energies, which = self._energies
        trees = {channels.modes[mode].id: tree for mode, tree in channels.tags.items()}
        rows = []
        for mode, tree in (trees or dict.fromkeys(UNTAGGED.values(), channels.signal)).items():
            for charge in CHARGES:
                charged_tree = tree.with_charge(charge)
                is_generated = record.decay_keys[charged_tree.charm] == tree_key(charged_tree)
                is_generated &= self.header.get("forced_charge", charge) == charge
                counts = self.weight * np.bincount(which[is_generated], minlength=len(energies))
                ids, charges = (np.full(len(energies), n, dtype=np.int32) for n in (mode, charge))
                rows.append({"energy": energies, "mode": ids, "charge": charges, "count": counts})
        return concatenate(rows)


def _matched_either_way(builder: Builder, tag: Particles, signal: Particles, table: Table) -> Table:
    """Also count a double tag as matched if its two sides are swapped.

    If both sides have the same final state, such as K+ π− against K+ π−, nothing tells them apart.
    """
    crossed = np.logical_and(
        *(
            builder.truth(replace(mesons, tree=mesons.tree.of_other_flavour())) >= 0
            for mesons in (tag, signal)
        )
    )
    return {name: table[name] | crossed for name in ("tag_matched", "sig_matched")}


@cache
def _both_keys(tree: DecayTree) -> list[int]:
    return [tree_key(tree.with_charge(charge)) for charge in CHARGES]


def _charges(tree: DecayTree) -> tuple[int, ...]:
    """A self-conjugate final state is one candidate, not two."""
    return CHARGES[:1] if tree.is_self_conjugate else CHARGES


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
