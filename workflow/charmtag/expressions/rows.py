"""Values with several numbers a row: NumPy arrays if all rows are as long, else awkward ones.

awkward is slow to import, so it is imported only where such a value turns up.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from charmtag.core.arrays import offsets
from charmtag.expressions.differences import note_past_the_end


def dimensions(value: Any) -> int:
    return getattr(value, "ndim", 0)


def holds_reals(values: Any) -> bool:
    return "float" in str(values.dtype if isinstance(values, np.ndarray) else values.type)


def holds_conditions(values: Any) -> bool:
    kind = getattr(values, "dtype", None) if isinstance(values, np.ndarray | np.generic) else None
    return isinstance(values, bool) or "bool" in str(kind or getattr(values, "type", ""))


def widened(column: Any) -> Any:
    """Small and unsigned integers would overflow, and single precision would round limits."""
    if not isinstance(column, np.ndarray) or column.dtype.kind in "Ub":
        return column
    return column.astype(float if column.dtype.kind == "f" else np.int64, copy=False)


def aligned(*values: Any) -> Sequence[Any]:
    """Broadcast by row, as lists do; NumPy would align the last axes instead."""
    if all(dimensions(value) < 2 for value in values):
        return values
    import awkward as ak

    lists = (ak.from_regular(each, axis=None) if dimensions(each) > 1 else each for each in values)
    return list(ak.broadcast_arrays(*lists))


def element(values: Any, index: Any, from_end: bool = False) -> Any:
    """Index each row. Where there is no such element there is NaN, which passes no cut.

    A negative index counts `from_end` only if it is written so: in a branch, it means none.
    """
    if dimensions(values) < 2:
        raise ValueError("it indexes a plain number; remove an index")
    if dimensions(index) > 1:
        return _elements(values, index)
    if isinstance(values, np.ndarray):
        width = values.shape[1]
        if isinstance(index, int) and (-width if from_end else 0) <= index < width:
            return values[:, index]
        counts = np.full(len(values), width)
        flat = values.reshape(len(values) * width, *values.shape[2:])
    else:
        import awkward as ak

        counts, flat = ak.to_numpy(ak.num(values)), ak.flatten(values)
        flat = ak.to_numpy(flat) if flat.layout.purelist_isregular else flat
    position = index + counts * from_end
    note_past_the_end(position >= counts)
    exists = (position >= 0) & (position < counts) & (position == np.floor(position))
    chosen = np.where(exists, offsets(counts)[:-1] + position, -1).astype(np.int64)
    if isinstance(flat, np.ndarray):
        return np.concatenate([flat, np.full((1, *flat.shape[1:]), np.nan)])[chosen]
    return ak.concatenate([flat, [[]]])[chosen]


def _elements(values: Any, indices: Any) -> Any:
    """Index each row by each number of another list, as in id[mother]."""
    import awkward as ak

    values, indices = (ak.from_regular(each, axis=None) for each in (values, indices))
    if values.ndim > 2 or indices.ndim > 2:
        raise ValueError("it indexes by a list, but one of them is a list of lists; index that")
    counts, wanted = ak.to_numpy(ak.num(values)), ak.to_numpy(ak.num(indices))
    position, row = ak.to_numpy(ak.flatten(indices)), np.repeat(np.arange(len(counts)), wanted)
    exists = (position >= 0) & (position < counts[row]) & (position == np.floor(position))
    chosen = np.where(exists, offsets(counts)[row] + position, -1).astype(np.int64)
    return ak.unflatten(np.append(ak.to_numpy(ak.flatten(values)), np.nan)[chosen], wanted)


def _lists_only(values: Any) -> Any:
    if dimensions(values) < 2:
        raise ValueError("it takes a plain number for an array; remove the function or an index")
    return aligned(values)[0]


def size(values: Any) -> Any:
    import awkward as ak

    return ak.to_numpy(ak.num(_lists_only(values)))


def those_where(values: Any, condition: Any) -> Any:
    """Both are lists of one shape."""
    return _lists_only(values)[condition]


def over_rows(name: str, if_empty: float = np.nan) -> Callable[[Any], Any]:
    """Return awkward's reducer `name`, over all numbers of a row. An empty row has no extreme."""

    def reduced(values: Any) -> Any:
        import awkward as ak

        values = _lists_only(values)
        while values.ndim > 2:
            values = ak.flatten(values, axis=2)
        return np.ma.filled(ak.to_numpy(getattr(ak, name)(values, axis=1)).astype(float), if_empty)

    return reduced
