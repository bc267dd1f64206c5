"""Reading a user's ntuples, a chunk at a time, as candidate tables."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from charmtag.core.arrays import Array, Table, group_labels, length
from charmtag.core.errors import InputError
from charmtag.core.version import VERSION
from charmtag.formats import candidates
from charmtag.formats.digests import remembered
from charmtag.formats.events.decoding import (
    CHUNK,
    Decoded,
    Decoder,
    needed_branches,
    unused_columns,
)
from charmtag.formats.tables import open_file, place_of
from charmtag.importing.audit import INTEGER_COLUMNS, Audit, check_values, place_in_sample
from charmtag.importing.merged_jobs import MergedJobs
from charmtag.importing.recoil import SignalDecay
from charmtag.importing.settings import NtupleSample, Source
from charmtag.physics import kinematics
from charmtag.physics.particles import Species


def check_files(sample: NtupleSample, key: str) -> None:
    """Open each file, and look for every tree and branch, without reading events.

    A file that has passed with these layouts is opened again only if it has changed.
    """

    def check(path: Path) -> None:
        with open_file(path) as file:
            for table, _, source in sample.sources():
                rows = file.tree(source.tree)
                needed_branches(source, rows, f"{place_of(rows)}: {key}.{table}")

    layouts = json.dumps([VERSION, *(source.model_dump() for _, _, source in sample.sources())])
    paths = sample.paths()
    remembered(f"checked/{hashlib.sha256(layouts.encode()).hexdigest()[:20]}", paths, check)
    for path in paths if any(source.side_files for _, _, source in sample.sources()) else ():
        if not all(side.is_file() for side in sample.side_paths([path])):
            check(path)  # which says what is missing


class Importer:
    """Reads the files of one sample as candidate tables, and checks their rows on the way.

    Args:
        sample: The files and their layouts.
        momenta: The prefix that the daughters' four-vectors get, such as "sig".
        masses: The masses of the signal's daughters, in GeV.
        parent_mass: The mass of the signal's parent, in GeV.
        density: If given, it computes the generator density of a table of signal candidates.
        key: The sample's dotted key in the config, for messages.
        names: The names of the signal's daughters, which a layout with `recoil` needs.
    """

    def __init__(
        self,
        sample: NtupleSample,
        momenta: str,
        masses: Sequence[float],
        parent_mass: float,
        density: Callable[[Table], Array] | None = None,
        key: str = "",
        names: Sequence[str] = (),
    ) -> None:
        self._sample, self._momenta, self._density, self._key = sample, momenta, density, key
        self._decay = SignalDecay(masses, parent_mass, names)
        generated = getattr(sample, candidates.GENERATED, [])
        has_charge = all(source.charge is not None for source in generated)
        self._generated_keys = ["energy", "mode", *["charge"] * has_charge]
        parent = Species("parent", parent_mass)
        daughters = [
            Species(f"daughter{position}", mass) for position, mass in enumerate(masses, 1)
        ]
        self.audits = [Audit(source, parent, daughters) for _, _, source in sample.sources()]
        self._notes: list[str] = []
        self._merged_jobs = MergedJobs(sample, self._decay, key, self._notes.append)

    def read(self, path: Path, number: int, most: int | None = None) -> Iterator[tuple[str, Table]]:
        """Yield pieces of the tables, each with its table's name.

        `number` goes into the column `file`. With `most`, only that many rows of each tree are
        read.
        """
        with open_file(path) as file:
            # A trial of the first rows cannot tell whether their numbers come back.
            jobs = {} if most else self._merged_jobs.of_rows(file, path)
            for (table, position, source), audit in zip(
                self._sample.sources(), self.audits, strict=True
            ):
                rows, done = file.tree(source.tree), 0
                place = place_in_sample(rows, self._key, table)
                audit.start_file(place, rows.entries // source.lines_per_event)
                if audit.is_of_one_file and table != candidates.GENERATED:
                    self._notes += unused_columns(source, rows, place)
                decoder = Decoder(
                    source, self._decay.mapped_masses(source), self._decay.parent_mass
                )
                for decoded in islice(decoder.chunks(rows, place, most or CHUNK), most and 1):
                    check_values(decoded.columns, place)
                    chunk, to_check = self._decay.completed(source, decoded)
                    audit.add(to_check)
                    piece = self._as_candidates(table, source, chunk, number)
                    if (table, position) in jobs:
                        job = jobs[table, position][done : (done := done + length(piece))]
                        piece["file"] = piece["file"] + candidates.FILES_PER_SAMPLE * job
                    if np.isnan(piece.get("generator_density", 1)).any():
                        raise InputError(
                            f"{place}: generated_with: some true momenta are no decay of the "
                            "model; mend their mapping, or drop them with cut"
                        )
                    yield table, self._complete(table, piece)
                if not rows.entries:
                    self._notes.append(f"{place}: empty, so it counts as 0")
                    yield table, self._complete(table, {})

    def finish(self) -> list[str]:
        """Raise InputError if what was read shows a wrong unit or order, or return warnings."""
        return self._notes + [note for audit in self.audits for note in audit.finish()]

    def _as_candidates(self, table: str, source: Source, chunk: Decoded, number: int) -> Table:
        charge = np.sign(chunk.columns["charge"])
        if table == candidates.GENERATED:
            return _summed(chunk.columns | {"charge": charge}, self._generated_keys)
        piece = chunk.columns | {"file": np.full(len(charge), number), "charge": charge}
        vectors = [*chunk.vectors.values(), *chunk.momenta.transpose(1, 0, 2)]
        true = source.true_names(len(self._decay.masses))
        for name, p4 in zip(source.vector_names(self._momenta), vectors, strict=True):
            # In the candidate tables, the true momenta of conjugate decays are stored mirrored.
            as_stored = kinematics.mirror(p4[:, None], charge)[:, 0] if name in true else p4
            piece |= kinematics.as_columns(name, as_stored)
        holds_signal = table == candidates.DOUBLE_TAGS or not self._sample.double_tags
        if self._density is not None and true and holds_signal:
            piece["generator_density"] = self._density(piece)
        return piece

    def _complete(self, table: str, piece: Table) -> Table:
        """Give a piece all of its table's columns. Those that only other trees map are NaN."""
        names = [*self._generated_keys, "count"]
        if table != candidates.GENERATED:
            sources = getattr(self._sample, table)
            names = [name for source in sources for name in source.provides(self._momenta)]
        missing = np.full(length(piece), np.nan)
        return {
            name: piece.get(name, missing).astype(np.int64 if name in INTEGER_COLUMNS else float)
            for name in dict.fromkeys(names)
        }


def _summed(generated: Table, keys: Sequence[str]) -> Table:
    """Add up the generated decays that agree in `keys`, since a tree may have a row for each."""
    groups = group_labels([generated[key] for key in keys])
    first = np.unique(groups, return_index=True)[1]
    counts = np.bincount(groups, generated["count"] * generated["weight"])
    return {key: generated[key][first] for key in keys} | {"count": counts}
