"""Reading and writing ROOT trees, with every failure turned into one clear message."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any, Literal

import awkward as ak
import numpy as np
import uproot

from charmtag.core.arrays import Table, chunks, concatenate, length
from charmtag.core.atomic import atomic_path
from charmtag.core.errors import InputError, suggest
from charmtag.formats.members import members_of, read_entries
from charmtag.formats.results import FORMAT, check_format

_BASKET = 50_000
_MAPPED_BYTES = 200_000_000
_VERSION = "charmtag_format"
_TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


@contextmanager
def _reading(path: Path, fault: str = "damaged or not a ROOT file") -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # uproot and its decompressors raise many kinds
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise InputError(f"{path}: {fault} ({reason}); copy or produce it again") from None


class _Baskets:
    """Reads a branch in whole baskets, since uproot would unpack a large one for every chunk."""

    def __init__(self, branch: Any) -> None:
        self._branch, self._start, self._stop = branch, 0, 0
        self._held: Any = None
        if isinstance(branch, uproot.TBranch):
            self._ends = np.array(branch.entry_offsets)
        else:
            clusters = branch.ntuple.cluster_summaries
            self._ends = np.array(
                [cluster.num_first_entry + cluster.num_entries for cluster in clusters]
            )

    def entries(self, start: int, stop: int) -> Any:
        """Return the entries from `start` to `stop`. Successive calls must move forward."""
        if stop > self._stop:
            end = int(
                self._ends[self._ends >= stop].min(initial=max(stop, self._ends.max(initial=0)))
            )
            self._held, self._start, self._stop = read_entries(self._branch, start, end), start, end
        return self._held[start - self._start : stop - self._start]


class Tree:
    """A TTree or an RNTuple. Its `branches` include the members of objects and leaf lists."""

    def __init__(self, path: Path, name: str, source: Any) -> None:
        self.path, self.name = path, name
        self.entries = int(source.num_entries)
        full, short = members_of(source)
        self._members = full | short
        self.branches, self.short_names = list(full), list(short)

    def _awkward(
        self, branches: Iterable[str], rows: slice, baskets: dict[int, _Baskets] | None = None
    ) -> dict[str, Any]:
        objects, values = {}, {}
        for name in branches:
            branch, fields = self._members[name]
            with _reading(self.path, f"its branch '{name}' is damaged, or of an unknown kind"):
                if baskets is not None and id(branch) not in baskets:
                    baskets[id(branch)] = _Baskets(branch)
                if id(branch) not in objects:
                    read = baskets[id(branch)].entries if baskets else partial(read_entries, branch)
                    objects[id(branch)] = read(rows.start, rows.stop)
                values[name] = reduce(getitem, fields, objects[id(branch)])
        return values

    def read(self, branches: Iterable[str], rows: slice = slice(None)) -> Table:
        """Return branches as NumPy arrays, or as awkward ones where rows differ in length."""
        return {name: _plain(values) for name, values in self._awkward(branches, rows).items()}

    def read_in_chunks(self, branches: Iterable[str], size: int) -> Iterator[tuple[int, Table]]:
        """Yield `size` rows at a time, with their number."""
        names, baskets = list(branches), dict[int, _Baskets]()
        for rows in chunks(self.entries, size):
            values = self._awkward(names, rows, baskets)
            yield rows.stop - rows.start, {name: _plain(array) for name, array in values.items()}


def _plain(values: Any) -> Any:
    if "?" in str(values.type):
        values = ak.fill_none(values, np.nan, axis=None)
    if values.layout.purelist_isregular or str(values.type.content) == "string":
        return ak.to_numpy(values)
    if "bool" in str(values.type):
        return values
    is_real = "float" in str(values.type)
    return ak.values_astype(values, np.float64 if is_real else np.int64)


class RootFile:
    def __init__(self, path: Path, source: Any) -> None:
        self.path, self._source = path, source
        classes = source.classnames(cycle=False)
        self.trees = [name for name, kind in classes.items() if kind in _TREE_CLASSES]
        if _VERSION in classes:
            check_format(path, str(source[_VERSION]))

    @property
    def remark(self) -> str | None:
        if not self.trees:
            kinds = sorted({*self._source.classnames().values()} - {"TDirectory"})
            held = f"only {', '.join(kinds)}" if kinds else "and nothing else"
            return f"has no tree, {held}; give a file with a row for each candidate"
        with _reading(self.path):
            event = self._source["Event"] if "Event" in self.trees else None
            if {branch.name for branch in getattr(event, "branches", ())} & {
                "TDstEvent",
                "TRecEvent",
            }:
                return (
                    "is a DST of BOSS, which holds tracks and showers but no candidates; make "
                    "ntuples from it first, with an algorithm of BOSS"
                )
        return None

    def tree(self, name: str | None) -> Tree:
        """Return the tree `name`, or the file's only tree if `name` is None.

        This is the latest cycle, unless the name ends in a cycle such as ;1.
        """
        if not (name and self.has(name)) and self.remark:
            raise InputError(f"{self.path}: {self.remark}")
        if name is None and len(self.trees) != 1:
            fault = f"has the trees {', '.join(self.trees)}"
            raise InputError(f"{self.path}: {fault}; a layout's key tree must name one")
        name = self.trees[0] if name is None else name.lstrip("/")
        if not self.has(name):
            below = [tree for tree in self.trees if tree.endswith(f"/{name}")]
            remedy = suggest(below[0] if below else name, self.trees)
            raise InputError(f"{self.path}: has no tree '{name}'; {remedy}")
        with _reading(self.path):
            return Tree(self.path, name, self._source[name])

    def has(self, name: str) -> bool:
        return name.lstrip("/").partition(";")[0] in self.trees and name in self._source


@contextmanager
def open_root(path: Path) -> Iterator[RootFile]:
    """Open a ROOT file, or raise InputError if it is missing, truncated or damaged."""
    if not path.is_file():
        raise InputError(f"{path}: no such file; check the path")
    # Mapping is faster, but batch systems count the pages that were read as the job's memory.
    size = path.stat().st_size
    handler = uproot.MemmapSource if size < _MAPPED_BYTES else uproot.MultithreadedFileSource
    with _reading(path):
        source = uproot.open(
            {path: None}, handler=handler, use_threads=False, array_cache=None, object_cache=None
        )
    with source:
        # A truncated file would open, and fail only when its last baskets are read.
        complete = source.file.fEND
        if size < complete:
            raise InputError(
                f"{path}: truncated, with {size} of {complete} bytes; copy or produce it again"
            )
        with _reading(path):
            opened = RootFile(path, source)
        yield opened


class TreeWriter:
    """Appends rows to TTrees. We avoid uproot's default, RNTuple, which ROOT 5 cannot read."""

    def __init__(self, sink: Any) -> None:
        self._sink = sink
        self._trees: dict[str, Any] = {}
        self._waiting: dict[str, list[Table]] = {}

    def gather(self, name: str, table: Table) -> None:
        """Append a flat table, holding rows back until they fill a basket; small ones are slow."""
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
    path: Path, compression: Literal["fast", "portable"] = "fast"
) -> Iterator[TreeWriter]:
    """Write a ROOT file atomically.

    "portable" compresses with ZLIB, which every version of ROOT reads but which is slow to write.
    "fast" uses ZSTD.
    """
    codec = {"fast": uproot.ZSTD(1), "portable": uproot.ZLIB(1)}[compression]
    with (
        atomic_path(path) as scratch,
        scratch.open("w+b") as file,
        uproot.recreate(file, compression=codec) as sink,
    ):
        sink[_VERSION] = str(FORMAT)
        writer = TreeWriter(sink)
        yield writer
        writer.flush()
