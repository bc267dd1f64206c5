"""Plain columns of numbers, computed from the files that we read or written to a new one."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from charmtag.core.arrays import Table, concatenate, length
from charmtag.core.atomic import atomic_path
from charmtag.core.errors import InputError
from charmtag.expressions import parse, warning_of_differences
from charmtag.expressions.spelling import ENTRY
from charmtag.formats.digests import digests_of
from charmtag.formats.events.decoding import CHUNK
from charmtag.formats.events.files import Events
from charmtag.formats.file_lists import expand
from charmtag.formats.tables import Rows, open_file, place_of
from charmtag.stats.weights import SWEIGHT, SWeights

_WRITTEN = (".root", ".csv", ".npy")


def _evaluated(rows: Rows, formulas: Mapping[str, str], cuts: Mapping[str, str]) -> list[Table]:
    known, needed = dict.fromkeys([*rows.branches, *rows.short_names, ENTRY]), set()
    for key, text in {**formulas, **cuts}.items():
        try:
            expression = parse(text)
        except ValueError as error:
            raise InputError(f"{key}: {error}") from None
        try:
            needed |= expression.columns(known) - {ENTRY}
        except ValueError as error:
            raise InputError(f"{place_of(rows)}: {key}: the branch {error}") from None
    tables, start = [], 0
    for count, chunk in rows.read_in_chunks(needed, CHUNK):
        chunk = {ENTRY: np.arange(start, start := start + count)} | chunk
        try:
            with np.errstate(all="ignore"):
                table = {key: parse(text)(chunk).astype(float) for key, text in formulas.items()}
                tables.append(
                    table | {key: parse(text).passes(chunk) for key, text in cuts.items()}
                )
        except InputError as error:
            raise InputError(f"{place_of(rows)}: {error}") from None
    return tables


def paths_of(source: Path) -> list[Path]:
    """Return a file, or the files of a pattern or of a list."""
    try:
        return expand([str(source)])
    except ValueError as error:
        raise InputError(str(error)) from None


def read_columns(
    source: Path, tree: str | None, formulas: Mapping[str, str], cuts: Mapping[str, str]
) -> Table:
    """Evaluate expressions on every row of a file, of a pattern's files or of a list of files.

    `formulas` give numbers, and `cuts` give true or false. Their keys name them in messages.
    """
    paths = paths_of(source)
    digests, tables = digests_of(paths) if len(paths) > 1 else {}, []
    first_with: dict[str | None, Path] = {}
    for path in paths:
        with open_file(path) as file, warning_of_differences(str(path)):
            rows = file.tree(tree)
            chunks = _evaluated(rows, formulas, cuts) if rows.branches else []
        if chunks and (twin := first_with.setdefault(digests.get(str(path)), path)) != path:
            raise InputError(f"{path}: holds the same events as {twin}; list only one of them")
        tables += chunks
    if not tables:
        raise InputError(f"{source}: has no rows; check the file")
    return concatenate(tables)


def read_sweights(path: Path) -> SWeights:
    with open_file(path) as file:
        rows = file.tree(None)
        if SWEIGHT not in rows.branches or not rows.entries:
            raise InputError(f"{path}: has no column {SWEIGHT}; write it with charmtag yields")
        names = [name for name in rows.branches if name.startswith(SWEIGHT)]
        chunks = [chunk for _, chunk in rows.read_in_chunks(names, CHUNK)]
    return SWeights.from_columns(concatenate(chunks))


def with_sweights(events: Events, path: Path) -> Events:
    """Return the events with the sWeights of a file, which has one row for each of them."""
    if len(sweights := read_sweights(path)) != len(events.momenta):
        raise InputError(
            f"{path}: has {len(sweights)} rows, but {events.source} has {len(events.momenta)} "
            "events; fit the same files, and give any cut to charmtag yields, not to the layout"
        )
    if (events.weights != 1).any():
        raise InputError(
            f"{events.source}: has weights of its own; give them to charmtag yields as --weight, "
            "and set weight: 1 in the layout"
        )
    return Events(events.momenta, sweights, events.generator_density, events.source)


def check_written_suffix(path: Path) -> None:
    if path.suffix.lower() not in _WRITTEN:
        raise InputError(f"{path}: unknown kind of table; use one of {', '.join(_WRITTEN)}")


def write_columns(path: Path, tree: str, table: Table) -> None:
    """Write a ROOT tree, a CSV file with a header, or a NumPy array with named fields."""
    check_written_suffix(path)
    if path.suffix.lower() == ".root":
        from charmtag.formats.trees import write_root  # uproot is slow to import

        with write_root(path, compression="portable") as writer:
            writer.extend(tree, table)
        return
    records = np.empty(length(table), [(name, column.dtype) for name, column in table.items()])
    for name, column in table.items():
        records[name] = column
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        if path.suffix.lower() == ".npy":
            np.save(file, records)
        else:
            np.savetxt(file, records, "%.15g", ",", header=",".join(table), comments="")
