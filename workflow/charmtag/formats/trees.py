"""Reading and writing ROOT trees, with every failure turned into one clear message."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import awkward as ak
import numpy as np
import uproot

from charmtag.arrays import Array, Table, chunks, concatenate, length
from charmtag.atomic import atomic_path
from charmtag.errors import InputError, suggest
from charmtag.formats.results import FORMAT, check_format

_BASKET = 50_000
_VERSION = "charmtag_format"
_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # uproot and its decompressors raise many kinds
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise InputError(
            f"{path}: damaged or not a ROOT file ({reason}); copy or produce it again"
        ) from None


class Tree:
    def __init__(self, path: Path, name: str, source: Any) -> None:
        self.path, self.name, self._source = path, name, source
        self.entries = int(source.num_entries)
        self.branches: list[str] = list(source.keys(full_paths=False))

    def jagged(self, branch: str, rows: slice) -> Any:
        with _reading(self.path):
            return self._source[branch].array(entry_start=rows.start, entry_stop=rows.stop)

    def read(self, branches: Iterable[str], rows: slice = slice(None)) -> Table:
        """Return branches as NumPy arrays; rows of uneven length are filled up with NaN."""
        return {branch: self._padded(branch, self.jagged(branch, rows)) for branch in branches}

    def read_in_chunks(self, branches: Iterable[str], size: int = 200_000) -> Iterator[Table]:
        """Yield at least one table, which is empty if the tree is."""
        # Formulas without a branch still need to know the number of rows.
        names = sorted(branches) or self.branches[:1]
        for rows in list(chunks(self.entries, size)) or [slice(0, 0)]:
            yield self.read(names, rows)

    def _padded(self, branch: str, values: Any) -> Array:
        if values.fields or "string" in str(values.type):
            raise InputError(
                f"{self.path}: the branch '{branch}' of '{self.name}' holds no plain numbers; "
                "name one of its numeric members instead"
            )
        if values.layout.purelist_isregular:
            return ak.to_numpy(values)
        values = ak.values_astype(values, np.float64)
        for axis in range(1, values.ndim):
            longest = ak.max(ak.num(values, axis=axis), axis=None) or 1
            values = ak.pad_none(values, int(longest), axis=axis, clip=True)
        return np.ma.filled(ak.to_numpy(values, allow_missing=True), np.nan)


class RootFile:
    def __init__(self, path: Path, source: Any) -> None:
        self.path, self._source = path, source
        classes = source.classnames(cycle=False)
        self.trees = [name for name, kind in classes.items() if kind in _TREE_CLASSES]
        if _VERSION in classes:
            check_format(path, str(source[_VERSION]))

    def tree(self, name: str) -> Tree:
        if name not in self.trees:
            raise InputError(f"{self.path}: has no tree '{name}'; {suggest(name, self.trees)}")
        with _reading(self.path):
            return Tree(self.path, name, self._source[name])


@contextmanager
def open_root(path: Path) -> Iterator[RootFile]:
    if not path.is_file():
        raise InputError(f"{path}: no such file; check the path")
    with _reading(path):
        source = uproot.open(
            {path: None}, handler=uproot.MemmapSource, array_cache=None, object_cache=None
        )
    with source:
        # A truncated file would open, and fail only when its last baskets are read.
        size, complete = path.stat().st_size, source.file.fEND
        if size < complete:
            raise InputError(
                f"{path}: truncated, with {size} of {complete} bytes; copy or produce it again"
            )
        with _reading(path):
            opened = RootFile(path, source)
        yield opened


class TreeWriter:
    """Appends to TTrees, which ROOT 5 reads; uproot's default RNTuple it does not."""

    def __init__(self, sink: Any) -> None:
        self._sink = sink
        self._trees: dict[str, Any] = {}
        self._waiting: dict[str, list[Table]] = {}

    def gather(self, name: str, table: Table) -> None:
        """Append a flat table once enough rows have come, since small baskets are slow."""
        waiting = self._waiting.setdefault(name, [])
        waiting.append(table)
        if sum(map(length, waiting)) >= _BASKET:
            self.extend(name, concatenate(self._waiting.pop(name)))

    def flush(self) -> None:
        for name in list(self._waiting):
            self.extend(name, concatenate(self._waiting.pop(name)))

    def extend(self, name: str, columns: Mapping[str, Any]) -> None:
        """Columns are NumPy arrays, or awkward lists of records."""
        if name not in self._trees:
            types = {
                column: np.dtype((values.dtype, values.shape[1:]))
                if isinstance(values, np.ndarray)
                else values.type.content
                for column, values in columns.items()
            }
            self._trees[name] = self._sink.mktree(name, types)
        if len(next(iter(columns.values()))):
            self._trees[name].extend(dict(columns))


@contextmanager
def write_root(
    path: Path, compression: Literal["none", "fast", "portable"] = "fast"
) -> Iterator[TreeWriter]:
    """Portable files use ZLIB, which every ROOT reads but which is slow to write."""
    codec = {"none": None, "fast": uproot.ZSTD(1), "portable": uproot.ZLIB(1)}[compression]
    with (
        atomic_path(path) as scratch,
        scratch.open("w+b") as file,
        uproot.recreate(file, compression=codec) as sink,
    ):
        sink[_VERSION] = str(FORMAT)
        writer = TreeWriter(sink)
        yield writer
        writer.flush()
