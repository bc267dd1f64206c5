"""Columns with several numbers in each row.

They are NumPy arrays if all rows have the same length, and awkward arrays otherwise. awkward is
slow to import, so it is imported only where such a column turns up.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from charmtag.core.arrays import offsets
from charmtag.expressions.differences import note_past_the_end


def dimensions(value: Any) -> int:
    """Return 0 for a constant, 1 for one number in each row, and more for arrays in each row."""
    return getattr(value, "ndim", 0)


def holds_reals(values: Any) -> bool:
    return "float" in str(values.dtype if isinstance(values, np.ndarray) else values.type)


def holds_conditions(values: Any) -> bool:
    kind = getattr(values, "dtype", None) if isinstance(values, np.ndarray | np.generic) else None
    return isinstance(values, bool) or "bool" in str(kind or getattr(values, "type", ""))


def widened(column: Any) -> Any:
    """Convert a numeric NumPy column to 64 bits.

    Small and unsigned integers could overflow, and single precision would round a cut's limits.
    """
    if not isinstance(column, np.ndarray) or column.dtype.kind in "Ub":
        return column
    return column.astype(float if column.dtype.kind == "f" else np.int64, copy=False)


def aligned(*values: Any) -> Sequence[Any]:
    """Broadcast by row, as lists do; NumPy would align the last axes instead."""
    if all(dimensions(value) < 2 for value in values):
        return values
    import awkward as ak

    lists = (
        ak.from_regular(value, axis=None) if dimensions(value) > 1 else value for value in values
    )
    return list(ak.broadcast_arrays(*lists))


def element(values: Any, index: Any, from_end: bool = False) -> Any:
    """Take one element from each row. A missing element gives NaN, which passes no cut.

    A negative index counts from the end only with `from_end`, that is, if the user wrote the minus
    sign. A negative index that is read from a branch means "no element".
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

    values, indices = (ak.from_regular(array, axis=None) for array in (values, indices))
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
    """Keep the elements of each row for which `condition`, of the same shape, is true."""
    return _lists_only(values)[condition]


def over_rows(name: str, if_empty: float = np.nan) -> Callable[[Any], Any]:
    """Return a function that applies awkward's reducer `name` to all numbers of each row.

    A row without numbers has no minimum or maximum, and gives `if_empty`.
    """

    def reduced(values: Any) -> Any:
        import awkward as ak

        values = _lists_only(values)
        while values.ndim > 2:
            values = ak.flatten(values, axis=2)
        return np.ma.filled(ak.to_numpy(getattr(ak, name)(values, axis=1)).astype(float), if_empty)

    return reduced
