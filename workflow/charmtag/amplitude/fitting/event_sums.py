"""The sums over events in the likelihood's derivatives, for a model with one state.

Arrays are (quantities, events), so that loops over events use SIMD. `parts` holds the amplitudes'
real parts above their imaginary parts, and `totals` those of the total amplitude.
"""

import numpy as np

from charmtag.compute.jit import kernel, kernel_summing
from charmtag.core.arrays import Array

_EVENTS = 256  # at once, so that their terms stay in the processor's cache
_TILE = 4
Four = tuple[float, float, float, float]


@kernel
def event_sums(
    parts: Array, totals: Array, shares: Array, weights: Array, rate_slope: Array
) -> tuple[Array, Array, Array]:
    """Return Σ w s, Σ w s sᵀ and Σ w share p pᵀ, for each event's scores s and `parts` p.

    The scores are the gradient of ln(density) in (Re c, Im c), and a share is its derivative in
    the intensity. `rate_slope` is the gradient of the normalisation's logarithm. `shares` and
    `weights` have shape (events,), and no weight may be negative.
    """
    size, half = len(parts), len(parts) // 2
    padded = -(-size // _TILE) * _TILE
    terms, sums = np.zeros((2, padded, _EVENTS)), np.zeros((2, padded, padded))
    gradient, factors = np.zeros(size), np.empty((5, _EVENTS))
    for start in range(0, len(weights), _EVENTS):
        count = min(_EVENTS, len(weights) - start)
        roots, real, imag = factors[0], factors[1], factors[2]
        signal, scale = factors[3], factors[4]
        for i in range(count):
            share, u, v = shares[start + i], totals[0, start + i], totals[1, start + i]
            roots[i], scale[i] = np.sqrt(weights[start + i]), np.sqrt(weights[start + i] * share)
            real[i], imag[i] = 2 * roots[i] * share * u, 2 * roots[i] * share * v
            signal[i] = roots[i] * share * (u * u + v * v)
        for k in range(size):
            # The slopes in Re c and Im c are the two parts of conj(A) times the total.
            x, y = parts[k % half, start:], parts[k % half + half, start:]
            first, second, sign = (real, imag, 1.0) if k < half else (imag, real, -1.0)
            scores, scaled, slope, part = terms[0, k], terms[1, k], rate_slope[k], parts[k, start:]
            for i in range(count):
                scores[i] = x[i] * first[i] + sign * y[i] * second[i] - slope * signal[i]
            for i in range(count):
                scaled[i] = scale[i] * part[i]
            gradient[k] += _dot(roots, scores, count)
        _add_products(terms[0], count, sums[0])
        _add_products(terms[1], count, sums[1])
    for j in range(size):
        for k in range(j):
            sums[0, k, j], sums[1, k, j] = sums[0, j, k], sums[1, j, k]
    return gradient, sums[0, :size, :size], sums[1, :size, :size]


@kernel_summing
def _dot(a: Array, b: Array, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += a[i] * b[i]
    return total


@kernel_summing
def _plus(sums: Four, factor: float, terms: Four) -> Four:
    return (
        sums[0] + factor * terms[0],
        sums[1] + factor * terms[1],
        sums[2] + factor * terms[2],
        sums[3] + factor * terms[3],
    )


@kernel_summing
def _add_products(rows: Array, count: int, sums: Array) -> None:
    """Add the lower half of rows @ rows.T, in tiles whose sums stay in the processor's registers.

    For so few rows, that takes less than half the time of BLAS.
    """
    for j in range(0, len(rows), _TILE):
        for k in range(0, j + 1, _TILE):
            a = b = c = d = (0.0, 0.0, 0.0, 0.0)
            for i in range(count):
                right = rows[k, i], rows[k + 1, i], rows[k + 2, i], rows[k + 3, i]
                a, b = _plus(a, rows[j, i], right), _plus(b, rows[j + 1, i], right)
                c, d = _plus(c, rows[j + 2, i], right), _plus(d, rows[j + 3, i], right)
            for row, tile_row in enumerate((a, b, c, d)):
                for column in range(_TILE):
                    sums[j + row, k + column] += tile_row[column]
