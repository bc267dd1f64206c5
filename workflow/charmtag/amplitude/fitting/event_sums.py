"""The sums over events in the likelihood and in its derivatives.

The events come in tiles of LANES. `parts` has the shape (tiles, states, 2 terms + SPARE_ROWS,
lanes), and holds each term's real and imaginary part. An event's `slopes` s are half the gradient
of its intensity I in z = (Re c, Im c), so that I = z·s. Its `share` is the derivative of
ln(density) in I.
"""

import numpy as np

from charmtag.compute import vector_math
from charmtag.compute.jit import kernel, kernel_in_place, kernel_summing
from charmtag.compute.lanes import (
    LANES,
    ROW,
    SPARE_ROWS,
    add_products,
    load_lanes,
    symmetric,
    weigh_lanes,
)
from charmtag.core.arrays import Array

VALUE, GRADIENT, HESSIAN = range(3)


@kernel_in_place
def fill_tiles(values: Array, parts: Array) -> None:
    """Transpose real `values` with shape (events, states, 2 terms) into `parts`."""
    for tile in range(len(parts)):
        for state in range(values.shape[1]):
            load_lanes(values[LANES * tile : LANES * (tile + 1), state], parts[tile, state])


@kernel
def event_sums(
    parts: Array, weights: Array, background: Array, z: Array, scale: float, order: int, pure: bool
) -> Array:
    """Return the sums that `derivatives` needs, up to an `order`, with Σ w ln(density) last.

    The density is `scale` × I + `background`. That and the `weights` have the shape (tiles, LANES).
    The sums are Σ w share² s sᵀ, then Σ w share p pᵀ of the `parts` p, and then Σ w share s. For a
    `pure` signal with one state, the second follows from the first, and is left out.
    """
    states, size = parts.shape[1], len(z)
    rows = size + SPARE_ROWS
    sums = np.zeros((2 * rows**2 if order == HESSIAN else 0) + size + 1)
    gradient, totals = sums[-size - 1 : -1], np.empty((states, 2, ROW))
    scratch = np.zeros((2, rows if order == HESSIAN else 0, ROW))
    squares = sums[: -size - 1].reshape(2, scratch.shape[1], scratch.shape[1])
    density, once, twice = np.empty(LANES), np.empty(LANES), np.empty(LANES)
    for tile in range(len(parts)):
        w = weights[tile]
        density[:] = background[tile]
        for state in range(states):
            _add_intensity(parts[tile, state], z, scale, totals[state], density)
        sums[-1] += _summed_logarithms(w, density)
        if order == VALUE:
            continue
        for i in range(LANES):
            share = scale / density[i]
            once[i], twice[i] = w[i] * share, w[i] * share * share
        for state in range(states):
            _add_gradient(parts[tile, state], totals[state], once, gradient)
        if order == GRADIENT:
            continue
        slopes, weighted = scratch[0], scratch[1]
        for state in range(states):
            _add_slopes(parts[tile, state], totals[state], state > 0, slopes[:size])
        weigh_lanes(slopes[:size], twice, weighted)
        add_products(weighted, slopes, LANES, squares[0])
        for state in range(0 if pure else states):
            weigh_lanes(parts[tile, state, :size], once, weighted)
            add_products(weighted, parts[tile, state], LANES, squares[1])
    symmetric(squares[0])
    symmetric(squares[1])
    return sums


@kernel_summing
def _add_intensity(parts: Array, z: Array, scale: float, totals: Array, density: Array) -> None:
    terms, u, v = len(z) // 2, totals[0], totals[1]
    for i in range(LANES):
        u[i] = v[i] = 0.0
    for k in range(terms):
        x, y, real, imag = parts[2 * k], parts[2 * k + 1], z[k], z[terms + k]
        for i in range(LANES):
            p, q = x[i], y[i]
            u[i], v[i] = u[i] + real * p - imag * q, v[i] + real * q + imag * p
    for i in range(LANES):
        density[i] += scale * (u[i] * u[i] + v[i] * v[i])


@kernel_summing
def _summed_logarithms(weights: Array, density: Array) -> float:
    total = 0.0
    for i in range(LANES):
        total += weights[i] * vector_math.log(density[i])
    return total


@kernel_summing
def _add_gradient(parts: Array, totals: Array, weights: Array, gradient: Array) -> None:
    terms, u, v = len(gradient) // 2, totals[0], totals[1]
    for k in range(terms):
        x, y, real, imag = parts[2 * k], parts[2 * k + 1], 0.0, 0.0
        for i in range(LANES):
            real += weights[i] * (x[i] * u[i] + y[i] * v[i])
            imag += weights[i] * (x[i] * v[i] - y[i] * u[i])
        gradient[k] += real
        gradient[terms + k] += imag


@kernel_summing
def _add_slopes(parts: Array, totals: Array, is_added: bool, slopes: Array) -> None:
    """The slopes in Re c and Im c are the two parts of conj(A) times the total."""
    terms, u, v = len(slopes) // 2, totals[0], totals[1]
    for k in range(terms):
        x, y, real, imag = parts[2 * k], parts[2 * k + 1], slopes[k], slopes[terms + k]
        for i in range(LANES):
            real[i] = x[i] * u[i] + y[i] * v[i] + (real[i] if is_added else 0.0)
        for i in range(LANES):
            imag[i] = x[i] * v[i] - y[i] * u[i] + (imag[i] if is_added else 0.0)


@kernel_summing
def _dot(values: Array, z: Array) -> float:
    """NumPy's own sums would make numba import SciPy whenever it loads the kernel."""
    total = 0.0
    for k in range(len(z)):
        total += values[k] * z[k]
    return total


@kernel
def derivatives(sums: Array, z: Array, form: Array, pure: bool) -> tuple[Array, Array]:
    """Return the NLL's gradient in z from `event_sums`, and its Hessian if those reach that far.

    The normalisation is N = z·`form`·z. An event's gradient of ln(density) is
    share × (2 s − I r), where r is the gradient of ln N.
    """
    size, half = len(z), len(z) // 2
    slopes = sums[-size - 1 : -1]
    rate_slope, gradient, along = np.empty(size), np.empty(size), np.empty(size)
    for j in range(size):
        rate_slope[j] = 2 * _dot(form[j], z)
    rate, signal = _dot(rate_slope, z) / 2, _dot(slopes, z)
    for j in range(size):
        rate_slope[j] /= rate
        gradient[j] = signal * rate_slope[j] - 2 * slopes[j]
    if len(sums) == size + 1:
        return gradient, np.empty((0, 0))
    both = sums[: -size - 1].reshape(2, size + SPARE_ROWS, size + SPARE_ROWS)
    s, p, hessian = both[0], both[1], np.empty((size, size))
    for j in range(size):
        along[j] = _dot(s[j], z)
    both_along = _dot(along, z)
    for j in range(size):
        for k in range(size):
            cross = rate_slope[j] * (2 * along[k] + gradient[k])
            cross += rate_slope[k] * (2 * along[j] + gradient[j])
            hessian[j, k] = 4 * s[j, k] - cross + both_along * rate_slope[j] * rate_slope[k]
            hessian[j, k] += 2 * signal / rate * form[j, k]
    for j in range(half):
        for k in range(half):  # the two parts of Σ w share conj(A_j) A_k
            if pure:
                real, imag = s[j, k] + s[half + j, half + k], s[half + j, k] - s[j, half + k]
            else:
                real = p[2 * j, 2 * k] + p[2 * j + 1, 2 * k + 1]
                imag = p[2 * j, 2 * k + 1] - p[2 * j + 1, 2 * k]
            hessian[j, k] -= 2 * real
            hessian[half + j, half + k] -= 2 * real
            hessian[j, half + k] += 2 * imag
            hessian[half + j, k] -= 2 * imag
    return gradient, hessian
