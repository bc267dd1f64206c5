"""Array types, and tables held as a dict of equally long columns."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Table = dict[str, Array]


def length(table: Table) -> int:
    """Return a table's number of rows."""
    return len(next(iter(table.values()))) if table else 0


def take(table: Table, rows: Array | slice) -> Table:
    """Select rows by a slice, by their numbers or by a mask."""
    if isinstance(rows, slice):
        return {name: column[rows] for name, column in table.items()}
    numbers = np.flatnonzero(rows) if rows.dtype == bool else rows
    return {name: column.take(numbers, axis=0) for name, column in table.items()}


def concatenate(tables: Sequence[Table]) -> Table:
    """Join the rows of tables that have the same columns."""
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def chunks(total: int, size: int) -> Iterator[slice]:
    """Yield slices of at most `size` rows that cover `total` rows."""
    for start in range(0, total, size):
        yield slice(start, min(start + size, total))


def offsets(counts: Array) -> Array:
    """Return where each group starts, and where the last one ends, given the groups' sizes."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def group_labels(keys: Sequence[Array]) -> Array:
    """Number the rows so that two share a label when they agree in every key.

    >>> group_labels([np.array([7, 3, 7, 7]), np.array([1, 1, 2, 1])]).tolist()
    [1, 0, 2, 1]
    """
    order = np.lexsort(keys[::-1])
    changed = np.zeros(len(order), dtype=bool)
    for key in keys:
        ordered = key[order]
        changed[1:] |= ordered[1:] != ordered[:-1]
    labels = np.empty(len(order), dtype=np.int64)
    labels[order] = np.cumsum(changed)
    return labels


def gram(rows: Array, weights: Array) -> Array:
    """Return Σ w x xᵀ, for real `rows` x of shape (events, n) and `weights` w of (events,)."""
    if (weights < 0).any():
        return (rows.T * weights) @ rows
    scaled = rows * np.sqrt(weights)[:, None]
    return scaled.T @ scaled  # BLAS computes only half of this product


def effective_size(weights: Array) -> float:
    """Return (Σw)² / Σw², the number of unweighted events with the same statistical power."""
    squares = np.sum(weights**2)
    return float(np.sum(weights) ** 2 / squares) if squares > 0 else 0.0


def evenly_resampled(weights: Array, count: int) -> Array:
    """Return `count` row numbers, picked in proportion to `weights` without random numbers."""
    cumulative = np.cumsum(weights)
    return np.searchsorted(cumulative, (np.arange(count) + 0.5) * cumulative[-1] / count)
