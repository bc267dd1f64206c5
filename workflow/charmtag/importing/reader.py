"""Reading a user's ntuples, a chunk at a time, as candidate tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array, Table, length
from charmtag.errors import InputError, warn
from charmtag.expressions import parse
from charmtag.formats import candidates
from charmtag.formats.trees import open_root
from charmtag.importing.settings import NtupleSample, Source

_INTEGERS = ("file", "run", "event", "mode", "charge")


def _place(path: Path, source: Source, key: str) -> str:
    return f"{path}: tree '{source.tree}': {key}"


def check_files(sample: NtupleSample, key: str) -> None:
    """Open every file, and look for every tree and branch, without reading events."""
    for path in sample.paths():
        with open_root(path) as file:
            for table, _, source in sample.sources():
                source.branches(
                    file.tree(source.tree).branches, _place(path, source, f"{key}.{table}")
                )


@dataclass(frozen=True)
class Importer:
    """`density`, where given, computes the generator density of double tags."""

    sample: NtupleSample
    momenta: str
    masses: list[float]
    density: Callable[[Table], Array] | None = None

    def read(self, path: Path, number: int) -> Iterator[tuple[str, Table]]:
        """Yield pieces of the tables. A column that only other trees map is NaN."""
        with open_root(path) as file:
            for table, _, source in self.sample.sources():
                tree, place = file.tree(source.tree), _place(path, source, table)
                if not tree.entries:
                    warn(f"{place}: empty, so it counts as 0")
                for chunk in tree.read_in_chunks(source.branches(tree.branches, place)):
                    try:
                        yield table, self._converted(table, source, source.selected(chunk), number)
                    except InputError as error:
                        raise InputError(f"{place}: {error}") from None

    def _converted(self, table: str, source: Source, chunk: Table, number: int) -> Table:
        own = {name: parse(text)(chunk) for name, text in source.columns.items()}
        own["file"] = np.full(length(chunk), number)
        own |= {
            key: source.optional(key, chunk) for key in ("charge", "weight", "generator_density")
        }
        own["charge"] = np.sign(own["charge"])
        vectors = [vector.read(chunk, source.scale) for vector in source.vectors.values()]
        if source.daughters:
            vectors += list(source.momenta(chunk, self.masses).transpose(1, 0, 2))
        for name, p4 in zip(source.vector_names(self.momenta), vectors, strict=True):
            own |= kinematics.as_columns(name, p4)
        if self.density is not None and table == candidates.DOUBLE_TAGS:
            own["generator_density"] = self.density(own)
        _check_values(own)
        names = {
            name: None
            for each in getattr(self.sample, table)
            for name in each.provides(self.momenta)
        }
        missing = np.full(length(chunk), np.nan)
        return {
            name: own.get(name, missing).astype(np.int64 if name in _INTEGERS else float)
            for name in names
        }


def _check_values(table: Table) -> None:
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
                f"{fault} in {np.count_nonzero(rows)} rows; mend its mapping, or drop them with cut"
            )
