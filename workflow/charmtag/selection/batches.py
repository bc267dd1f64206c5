"""A candidate file in batches of whole events, so that memory does not grow with the file."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from charmtag.core.arrays import Array, Table, take
from charmtag.core.errors import StorageError
from charmtag.formats.trees import Tree

CELLS = 20_000_000  # numbers held at once

Preparation = Callable[[Table], Table]


def _batch_numbers(table: Table, batches: int) -> Array:
    """Scatter the events evenly, whatever the pattern of their numbers."""
    run, event = np.abs(table["run"]).astype(np.uint64), table["event"].astype(np.uint64)
    mixed = (event + (run << np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)  # Fibonacci hashing
    return ((mixed >> np.uint64(32)) * np.uint64(batches)) >> np.uint64(32)


def _spill(tree: Tree, columns: list[str], prepare: Preparation, paths: list[Path]) -> np.dtype:
    """Append each row to its batch's file, and return the type of the rows."""
    empty = prepare(tree.read(columns, slice(0, 0)))
    kind = np.dtype([(name, values.dtype) for name, values in empty.items()])
    for path in paths:
        path.touch()
    for _, chunk in tree.read_in_chunks(columns, max(1, CELLS // (4 * len(columns)))):
        chunk, numbers = prepare(chunk), _batch_numbers(chunk, len(paths))
        for number, path in enumerate(paths):
            batch = take(chunk, numbers == number)
            with path.open("ab") as file:
                file.write(np.rec.fromarrays([batch[name] for name in empty], dtype=kind).data)
    return kind


def _read_back(path: Path, kind: np.dtype) -> Table:
    rows = np.fromfile(path, kind)
    return {name: np.ascontiguousarray(rows[name]) for name in kind.names or ()}


def whole_events(
    trees: Mapping[str, Tree],
    columns: Mapping[str, list[str]],
    preparations: Mapping[str, Preparation],
) -> Iterator[dict[str, Table]]:
    """Yield batches of the trees' tables, with all rows of an event in the same batch.

    In an imported file, the rows of one event may lie far apart, because the tags come one after
    the other. So a large file is first distributed over temporary files. Rows keep their order.

    `columns` lists what to read of each tree. Each tree's function in `preparations` sees every row
    once, in the file's order.
    """
    batches = -(-sum(tree.entries * len(columns[name]) for name, tree in trees.items()) // CELLS)
    if batches <= 1:
        yield {name: preparations[name](tree.read(columns[name])) for name, tree in trees.items()}
        return
    with TemporaryDirectory(prefix="charmtag_") as folder:
        paths = {
            name: [Path(folder, f"{name}_{number}") for number in range(batches)] for name in trees
        }
        try:
            kinds = {
                name: _spill(tree, columns[name], preparations[name], paths[name])
                for name, tree in trees.items()
            }
        except OSError as error:
            raise StorageError(f"{folder}: {error.strerror}; set TMPDIR to a larger disk") from None
        for number in range(batches):
            yield {name: _read_back(paths[name][number], kinds[name]) for name in trees}
