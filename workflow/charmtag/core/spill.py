"""Keeping a large array in a temporary file, of which only the part in use takes memory."""

import mmap
import tempfile
from collections.abc import Callable, Iterable
from itertools import chain
from typing import TypeVar

import numpy as np

from charmtag.core.arrays import Array, chunks
from charmtag.core.errors import InputError
from charmtag.core.threads import mapped

Result = TypeVar("Result")
LARGEST_IN_MEMORY = 200_000_000  # bytes
_PICKED_AT_ONCE = 100_000  # rows of the source


class _Spilled(mmap.mmap):
    """Marks the mappings that are ours. To drop the pages of a user's own might lose changes."""


def joined(parts: Iterable[Array], empty: Array) -> Array:
    """Concatenate `parts`, which have the type and the further axes of `empty`, as they come."""
    held, size, remaining = [empty], 0, iter(parts)
    for part in remaining:
        held.append(part)
        if (size := size + part.nbytes) > LARGEST_IN_MEMORY:
            break
    else:
        return np.concatenate(held)
    with tempfile.TemporaryFile(buffering=0) as file:
        for part in chain((held.pop(0) for _ in range(len(held))), remaining):
            try:
                np.ascontiguousarray(part, empty.dtype).tofile(file)
            except OSError as error:
                raise InputError(
                    f"{tempfile.gettempdir()}: cannot hold a large sample ({error}); "
                    "set TMPDIR to a folder with more room"
                ) from None
        return np.frombuffer(_Spilled(file.fileno(), 0), empty.dtype).reshape(-1, *empty.shape[1:])


def release(values: Array) -> None:
    """Give back the memory of a spilled array. It is read from its file again when it is used."""
    owner: object = values
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    if isinstance(owner, _Spilled):
        owner.madvise(mmap.MADV_DONTNEED)


def map_blocks(function: Callable[[slice], Result], values: Array, size: int) -> list[Result]:
    """Apply `function` on the threads to slices of `size` rows, which it reads from `values`."""

    def applied(rows: slice) -> Result:
        result = function(rows)
        release(values)
        return result

    return mapped(applied, chunks(len(values), size))


def picked(values: Array, rows: Array) -> Array:
    """Return `values[rows]` for ascending row numbers, without holding all of a spilled array."""

    def pick(some: Array) -> Array:
        part = values.take(some, axis=0)
        release(values)
        return part

    ends = np.searchsorted(rows, np.arange(_PICKED_AT_ONCE, len(values), _PICKED_AT_ONCE))
    return joined(map(pick, np.split(rows, ends)), values[:0])
