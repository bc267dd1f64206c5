"""ROOT, NumPy and text files behind one interface: named columns, read a chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from charmtag.core.arrays import Array, Table, chunks
from charmtag.core.errors import InputError
from charmtag.formats.file_lists import SUFFIXES
from charmtag.formats.text_tables import TextTable

MATRIX = "p4"  # the name of a NumPy array with three axes


class Rows(Protocol):
    """A tree, or the one nameless table of another file. A branch may also have a short name."""

    path: Path
    name: str
    branches: list[str]
    short_names: list[str]

    @property
    def entries(self) -> int: ...

    def read_in_chunks(self, branches: Iterable[str], size: int) -> Iterator[tuple[int, Table]]: ...


class File(Protocol):
    """An open file. If it cannot be used as it is, `remark` says why and gives the remedy."""

    trees: list[str]

    @property
    def remark(self) -> str | None: ...

    def tree(self, name: str | None) -> Rows: ...

    def has(self, name: str) -> bool: ...


def numbered(count: int) -> list[str]:
    """Return the names of columns without a header: column1, column2 and so on."""
    return [f"column{number}" for number in range(1, count + 1)]


class _FlatFile:
    """A file that is its own single table."""

    path: Path
    name, trees, remark = "", [""], None
    branches: list[str]
    short_names: list[str] = []

    def has(self, name: str) -> bool:
        return not name

    def tree(self, name: str | None) -> Rows:
        if name:
            raise InputError(f"{self.path}: no ROOT file, so it has no tree '{name}'; remove tree")
        return self  # type: ignore[return-value]


class _TextFile(_FlatFile):
    def __init__(self, path: Path) -> None:
        self.path, self._table = path, TextTable(path)
        numbers, counts = numbered(self._table.width), Counter(self._table.header)
        names = zip(self._table.header or numbers, numbers, strict=True)
        self.branches = [name if name and counts[name] == 1 else number for name, number in names]
        self.short_names = [number for number in numbers if number not in self.branches]
        self._positions = {
            name: position
            for spellings in (numbers, self.branches)
            for position, name in enumerate(spellings)
        }

    @cached_property
    def entries(self) -> int:
        return sum(1 for _ in self._table.data_lines())

    def read_in_chunks(self, branches: Iterable[str], size: int) -> Iterator[tuple[int, Table]]:
        positions = {name: self._positions[name] for name in branches}
        for count, columns in self._table.blocks(size, {*positions.values()}):
            yield count, {name: columns[position] for name, position in positions.items()}


class _NumpyFile(_FlatFile):
    def __init__(self, path: Path) -> None:
        self.path, array = path, _mapped(path)
        if array.dtype.names:
            self._columns = {name: array[name] for name in array.dtype.names}
        elif array.ndim > 2:
            self._columns = {MATRIX: array}
        else:
            matrix = array[:, None] if array.ndim == 1 else array
            if matrix.shape[1] > 10_000:
                raise InputError(f"{path}: has the shape {array.shape}; make the events its rows")
            self._columns = dict(zip(numbered(matrix.shape[1]), matrix.T, strict=True))
        self.entries, self.branches = len(array), list(self._columns)

    def read_in_chunks(self, branches: Iterable[str], size: int) -> Iterator[tuple[int, Table]]:
        columns = {name: self._columns[name] for name in branches}
        for rows in chunks(self.entries, size):
            yield (
                rows.stop - rows.start,
                {key: np.array(values[rows]) for key, values in columns.items()},
            )


def _mapped(path: Path) -> Array:
    try:
        array = np.lib.format.open_memmap(path, mode="r")
        if array.ndim and (array.dtype.names or array.dtype.kind in "biuf"):
            return array
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except (ValueError, EOFError, TypeError):
        pass
    raise InputError(f"{path}: damaged or no array of numbers; write it again")


@contextmanager
def open_file(path: Path) -> Iterator[File]:
    """Open a NumPy, text or ROOT file.

    The suffix decides the kind. A file with an unknown suffix is read as ROOT if it starts with
    ROOT's signature.
    """
    suffix = path.suffix.lower()
    if suffix == ".npy":
        yield _NumpyFile(path)
    elif suffix != ".root" and suffix in SUFFIXES:
        yield _TextFile(path)
    elif suffix == ".root" or _starts_like_root(path):
        from charmtag.formats.trees import open_root  # uproot is slow to import

        with open_root(path) as file:
            yield file
    else:
        raise InputError(f"{path}: unknown kind of event file; use one of {', '.join(SUFFIXES)}")


def _starts_like_root(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(4) == b"root"
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


def place_of(rows: Rows) -> str:
    """Return the file and the tree of `rows`, as messages name them."""
    return f"{rows.path}: tree '{rows.name}'" if rows.name else str(rows.path)
