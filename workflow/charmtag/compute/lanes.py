"""Arrays with a row for each quantity and a column, or lane, for each of some events.

Loops over lanes use SIMD, and a few hundred events stay in the processor's cache.
"""

from math import prod

import numpy as np

from charmtag.compute.jit import kernel_in_place, kernel_summing
from charmtag.core.arrays import Array

LANES = 256
# Rows are a cache line longer. At a power of two apart, they would compete for one cache set.
ROW = LANES + 8
SPARE_ROWS = 3  # that `add_products` may read and write beyond those that count
_ALIGNMENT = 64  # bytes
Three = tuple[float, float, float]


def zeroed_lanes(*rows: int) -> Array:
    """Return zeros with shape (*rows, ROW), starting at a cache line."""
    size = ROW * prod(rows)
    memory = np.zeros(size + _ALIGNMENT)
    start = -memory.ctypes.data % _ALIGNMENT // memory.itemsize
    return memory[start : start + size].reshape(*rows, ROW)


@kernel_in_place
def load_lanes(events: Array, rows: Array) -> None:
    """Transpose up to LANES `events` into `rows`. Spare lanes repeat the first event."""
    for column in range(events.shape[1]):
        row = rows[column]
        for i in range(len(events)):
            row[i] = events[i, column]
        row[len(events) : LANES] = row[0]


@kernel_summing
def weigh_lanes(rows: Array, weights: Array, weighted: Array) -> None:
    for k in range(len(rows)):
        row, result = rows[k], weighted[k]
        for i in range(len(weights)):
            result[i] = weights[i] * row[i]


@kernel_summing
def _plus(sums: Three, factor: float, terms: Three) -> Three:
    return sums[0] + factor * terms[0], sums[1] + factor * terms[1], sums[2] + factor * terms[2]


@kernel_summing
def add_products(left: Array, right: Array, count: int, sums: Array) -> None:
    """Add the lower half of left @ right.T over `count` lanes to `sums`, for `symmetric` to finish.

    All three arrays have SPARE_ROWS. Tiles of 4 × 3 sums stay in the processor's registers. For so
    few rows, that takes less than half the time of BLAS.
    """
    size = len(sums) - SPARE_ROWS
    for j in range(0, size, 4):
        for k in range(0, min(j + 4, size), 3):
            a = b = c = d = (0.0, 0.0, 0.0)
            for i in range(count):
                terms = right[k, i], right[k + 1, i], right[k + 2, i]
                a, b = _plus(a, left[j, i], terms), _plus(b, left[j + 1, i], terms)
                c, d = _plus(c, left[j + 2, i], terms), _plus(d, left[j + 3, i], terms)
            for row, tile_row in enumerate((a, b, c, d)):
                for column in range(3):
                    sums[j + row, k + column] += tile_row[column]


@kernel_in_place
def symmetric(sums: Array) -> None:
    """Copy the lower half of a matrix into its upper half."""
    for j in range(len(sums)):
        for k in range(j):
            sums[k, j] = sums[j, k]
