"""Reading a user's ntuples, a chunk at a time, as candidate tables."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from charmtag.core.arrays import Array, Table, group_labels, length
from charmtag.core.errors import InputError
from charmtag.expressions import warning_of_differences
from charmtag.expressions.spelling import ENTRY
from charmtag.formats import candidates
from charmtag.formats.events.decoding import (
    CHUNK,
    Decoded,
    Decoder,
    needed_branches,
    unused_columns,
)
from charmtag.formats.tables import File, Rows, open_file, place_of
from charmtag.importing.audit import Audit
from charmtag.importing.merged_jobs import EventNumbers, Numbering, count_jobs
from charmtag.importing.settings import NtupleSample, Source
from charmtag.physics import kinematics
from charmtag.physics.particles import Species

_INTEGERS = ("file", "run", "event", "mode", "charge")


def check_files(sample: NtupleSample, key: str) -> None:
    """Open every file, and look for every tree and branch, without reading events."""
    for path in sample.paths():
        with open_file(path) as file:
            for table, _, source in sample.sources():
                rows = file.tree(source.tree)
                needed_branches(source, rows, f"{place_of(rows)}: {key}.{table}")


class Importer:
    """The signal is a parent's decay into daughters of `masses`, whose prefix is `momenta`.

    `density`, where given, computes the signal candidates' generator density. `key` is the
    sample's place in the config, for messages.
    """

    def __init__(
        self,
        sample: NtupleSample,
        momenta: str,
        masses: Sequence[float],
        parent_mass: float,
        density: Callable[[Table], Array] | None = None,
        key: str = "",
    ) -> None:
        self._sample, self._momenta, self._density, self._key = sample, momenta, density, key
        self._masses, self._parent_mass = masses, parent_mass
        parent = Species("parent", parent_mass)
        daughters = [Species(f"daughter{k}", mass) for k, mass in enumerate(masses, 1)]
        self.audits = [Audit(source, parent, daughters) for _, _, source in sample.sources()]
        self._notes: list[str] = []

    def read(self, path: Path, number: int, most: int | None = None) -> Iterator[tuple[str, Table]]:
        """Yield pieces of the tables, from at `most` so many rows of each tree."""
        with open_file(path) as file:
            # A trial of the first rows cannot tell whether their numbers come back.
            jobs = {} if most else self._merged_jobs(file, path)
            for (table, position, source), audit in zip(
                self._sample.sources(), self.audits, strict=True
            ):
                rows, done = file.tree(source.tree), 0
                place = self._place(rows, table)
                audit.start_file(place, rows.entries // source.lines_per_event)
                if audit.is_of_one_file and table != candidates.GENERATED:
                    self._notes += unused_columns(source, rows, place)
                decoder = Decoder(source, self._masses, self._parent_mass)
                for chunk in islice(decoder.chunks(rows, place, most or CHUNK), most and 1):
                    _check_values(chunk.columns, place)
                    audit.add(chunk)
                    own = self._own(table, source, chunk, number)
                    if (table, position) in jobs:
                        job = jobs[table, position][done : (done := done + length(own))]
                        own["file"] = own["file"] + candidates.FILES_PER_SAMPLE * job
                    if np.isnan(own.get("generator_density", 1)).any():
                        raise InputError(
                            f"{place}: generated_with: some true momenta are no decay of the "
                            "model; mend their mapping, or drop them with cut"
                        )
                    yield table, self._complete(table, own)
                if not rows.entries:
                    self._notes.append(f"{place}: empty, so it counts as 0")
                    yield table, self._complete(table, {})

    def finish(self) -> list[str]:
        """Raise InputError if what was read shows a wrong unit or order, or return warnings."""
        return self._notes + [note for audit in self.audits for note in audit.finish()]

    def _place(self, rows: Rows, table: str) -> str:
        return f"{place_of(rows)}: {'.'.join(filter(None, [self._key, table]))}"

    def _numbering(self, rows: Rows, table: str, source: Source) -> Numbering:
        if source.columns["event"] == ENTRY:
            return Numbering()
        keys = {key: source.columns[key] for key in ("run", "event", "mode")}
        unused: dict[str, object] = {"daughters": [], "dalitz": None, "vectors": {}}
        unused |= {
            "conjugate_order": [],
            "weight": None,
            "generator_density": None,
            "columns": keys,
        }
        lean = source.model_copy(update=unused)
        try:
            needed_branches(lean, rows, "")
        except InputError:  # the cut needs the four-vectors
            lean = source
        numbers, place = EventNumbers(), self._place(rows, table)
        with warning_of_differences(None):  # the import itself counts them
            for chunk in Decoder(lean, self._masses, self._parent_mass).chunks(rows, place):
                _check_values(chunk.columns, place)
                numbers.add(chunk.columns | {"charge": np.sign(chunk.columns["charge"])})
        found = numbers.numbering()
        self._notes += [f"{place}: {found.note}"] if found.note else []
        return found

    def _merged_jobs(self, file: File, path: Path) -> dict[tuple[str, int], Array]:
        """Return, for each layout whose numbers repeat, the job that wrote each row."""
        if self._sample.merged_jobs is False:
            return {}
        numberings = {
            (table, position): self._numbering(file.tree(source.tree), table, source)
            for table, position, source in self._sample.sources()
            if table != candidates.GENERATED
        }
        if not any(own.repeats for own in numberings.values()):
            return {}
        place = f"{path}: {self._key}".removesuffix(": ")
        count = count_jobs(numberings.values(), place)
        if self._sample.merged_jobs is None:
            self._notes.append(
                f"{place}: run and event numbers come back, so the file is read as "
                f"{count} merged jobs with events of their own; confirm that with "
                "merged_jobs: true beside files, or write false if they are the same events"
            )
        return {key: own.jobs for key, own in numberings.items() if own.jobs is not None}

    def _own(self, table: str, source: Source, chunk: Decoded, number: int) -> Table:
        if table == candidates.GENERATED:
            return _summed(chunk.columns)
        charge = np.sign(chunk.columns["charge"])
        own = chunk.columns | {"file": np.full(len(charge), number), "charge": charge}
        vectors = [*chunk.vectors.values(), *chunk.momenta.transpose(1, 0, 2)]
        true = source.true_names(len(self._masses))
        for name, p4 in zip(source.vector_names(self._momenta), vectors, strict=True):
            # The tables hold true momenta as those of the decay as written.
            as_stored = kinematics.mirror(p4[:, None], charge)[:, 0] if name in true else p4
            own |= kinematics.as_columns(name, as_stored)
        holds_signal = table == candidates.DOUBLE_TAGS or not self._sample.double_tags
        if self._density is not None and true and holds_signal:
            own["generator_density"] = self._density(own)
        return own

    def _complete(self, table: str, own: Table) -> Table:
        """A column that only other trees map is NaN."""
        names: Sequence[str] = candidates.GENERATED_COLUMNS
        if table != candidates.GENERATED:
            sources = getattr(self._sample, table)
            names = [name for each in sources for name in each.provides(self._momenta)]
        missing = np.full(length(own), np.nan)
        return {
            name: own.get(name, missing).astype(np.int64 if name in _INTEGERS else float)
            for name in dict.fromkeys(names)
        }


def _summed(generated: Table) -> Table:
    """A tree of generated decays may have a row for each."""
    groups = group_labels([generated["energy"], generated["mode"]])
    first = np.unique(groups, return_index=True)[1]
    counts = np.bincount(groups, generated["count"] * generated["weight"])
    return {key: generated[key][first] for key in ("energy", "mode")} | {"count": counts}


def _check_values(table: Table, place: str) -> None:
    faults = {
        f"{key} is not finite": ~np.isfinite(table[key])
        for key in (*_INTEGERS, "energy", "weight", "count")
        if key in table
    }
    faults["charge is 0, not positive or negative"] = table["charge"] == 0
    faults["generator_density is not positive"] = ~(table["generator_density"] > 0)
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(
                f"{place}: {fault} in {np.count_nonzero(rows)} rows; "
                "mend its mapping, or drop them with cut"
            )
