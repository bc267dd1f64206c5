"""Sums of many Gaussians at many points, in single precision and so to about 1e-5."""

import numpy as np

from charmtag.compute.jit import kernel_in_place
from charmtag.compute.vector_math import LOWEST_EXPONENT, exp2_single
from charmtag.core.arrays import Array, chunks
from charmtag.core.threads import mapped

_POINTS = 512  # at once; they stay in the processor's first cache
_PER_TASK = 8 * _POINTS  # smaller tasks would make the threads wait for each other
_TOO_SMALL = 2.0 ** (float(LOWEST_EXPONENT) + 40)  # for a sum whose terms stop at that exponent


@kernel_in_place
def _add(points: tuple[Array, ...], centres: Array, rates: Array, tops: Array, sums: Array) -> None:
    """`points` is a tuple of axes, whose fixed length lets the compiler unroll that loop."""
    for first in range(0, len(sums), _POINTS):
        start, stop = np.uint64(first), np.uint64(min(first + _POINTS, len(sums)))  # for SIMD
        for k in range(len(centres)):
            centre, rate, top = centres[k], rates[k], tops[k]
            for i in range(start, stop):
                square = np.float32(0)
                for axis in range(len(points)):
                    distance = points[axis][i] - centre[axis]
                    square += distance * distance
                sums[i] += exp2_single(top - rate * square)


def kernel_sum(points: Array, centres: Array, widths: Array, weights: Array) -> Array:
    """Return the weighted mean of normalised, isotropic Gaussians at each of the `points`.

    `points` and `centres` have one row each, and a column for every dimension. `widths` and
    `weights` have shape (centres,), and no weight may be negative.
    """
    heights = weights / (weights.sum() * (np.sqrt(2 * np.pi) * widths) ** points.shape[1])
    # A term is the largest height times 2^(top − rate · distance²).
    rates, tops = 0.5 / (np.log(2) * widths**2), np.log2(heights / heights.max() + 1e-300)
    single = [np.ascontiguousarray(array, np.float32) for array in (centres, rates, tops)]
    sums = np.empty(len(points))

    def fill(rows: slice) -> None:
        axes = np.ascontiguousarray(points[rows].T, np.float32)
        found = np.zeros(axes.shape[1], np.float32)
        _add(tuple(axes), single[0], single[1], single[2], found)
        sums[rows] = found
        for far in rows.start + np.flatnonzero(found < _TOO_SMALL):
            exponents = tops - rates * np.sum((centres - points[far]) ** 2, axis=1)
            sums[far] = np.exp2(np.maximum(exponents, -900)).sum()  # a density must not be zero

    mapped(fill, chunks(len(points), _PER_TASK))
    return heights.max() * sums
