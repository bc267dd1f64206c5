"""A least-squares kinematic fit with Lagrange multipliers.

Each particle keeps its mass. Its three-momentum has one error along the measured
direction and one across it. Constraints fix the masses of any sets of particles and,
optionally, the four-momentum of all of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from charmtag.arrays import Array
from charmtag.jit import kernel_in_place

_ITERATIONS = 30
_SATISFIED = 1e-7  # GeV
_SETTLED = 1e-3  # in χ²


class MassConstraint(NamedTuple):
    particles: tuple[int, ...]
    mass: float


def kinematic_fit(
    p4: Array,
    errors: Array,
    masses: Sequence[float],
    constraints: Sequence[MassConstraint],
    total: Array | None = None,
    hopeless: float = np.inf,
) -> tuple[Array, Array]:
    """Fit each row of p4 (rows, particles, 4), with errors (rows, particles, 2) in GeV.

    Returns the fitted four-momenta and χ². A fit that fails, or whose χ² exceeds
    `hopeless` at any iteration, has NaN momenta and an infinite χ².
    """
    members = np.zeros((len(constraints), len(masses)), dtype=np.bool_)
    for row, constraint in enumerate(constraints):
        members[row, list(constraint.particles)] = True
    count, size = len(constraints) + (0 if total is None else 4), 3 * len(masses)
    fitted, chi2s = np.array(p4, dtype=float, order="C"), np.full(len(p4), np.inf)
    _fit_rows(
        np.ascontiguousarray(p4, dtype=float),
        np.ascontiguousarray(errors, dtype=float),
        np.array(masses, dtype=float),
        members,
        np.array([constraint.mass for constraint in constraints], dtype=float),
        np.empty((len(p4), 0)) if total is None else np.ascontiguousarray(total, dtype=float),
        float(hopeless),
        tuple(np.empty((count, columns)) for columns in (count, size, size)),
        np.empty(count),
        fitted,
        chi2s,
    )
    return fitted, chi2s


@kernel_in_place
def _linearise(
    p4: Array, members: Array, targets: Array, total: Array, values: Array, slopes: Array
) -> None:
    """Fill each constraint's value, and its slopes in each particle's three-momentum."""
    for c in range(len(targets)):
        e = x = y = z = 0.0
        for k in range(len(p4)):
            if members[c, k]:
                e, x, y, z = e + p4[k, 0], x + p4[k, 1], y + p4[k, 2], z + p4[k, 3]
        mass = np.sqrt(max(e * e - x * x - y * y - z * z, 1e-12))
        values[c] = mass - targets[c]
        for k in range(len(p4)):
            inside = 1 / mass if members[c, k] else 0.0
            ratio = e / p4[k, 0]
            slopes[c, 3 * k] = inside * (ratio * p4[k, 1] - x)
            slopes[c, 3 * k + 1] = inside * (ratio * p4[k, 2] - y)
            slopes[c, 3 * k + 2] = inside * (ratio * p4[k, 3] - z)
    for mu in range(len(total)):
        c = len(targets) + mu
        values[c] = -total[mu]
        for k in range(len(p4)):
            values[c] += p4[k, mu]
            for axis in range(3):
                slopes[c, 3 * k + axis] = p4[k, axis + 1] / p4[k, 0] if mu == 0 else mu == axis + 1


@kernel_in_place
def _times_covariance(measured: Array, errors: Array, slopes: Array, out: Array) -> None:
    for k in range(len(measured)):
        x, y, z = measured[k, 1], measured[k, 2], measured[k, 3]
        across = errors[k, 1] ** 2
        excess = (errors[k, 0] ** 2 - across) / (x * x + y * y + z * z)
        for c in range(len(slopes)):
            u, v, w = slopes[c, 3 * k], slopes[c, 3 * k + 1], slopes[c, 3 * k + 2]
            along = excess * (u * x + v * y + w * z)
            out[c, 3 * k] = across * u + along * x
            out[c, 3 * k + 1] = across * v + along * y
            out[c, 3 * k + 2] = across * w + along * z


@kernel_in_place
def _multipliers(slopes: Array, moved: Array, lower: Array, right: Array) -> float:
    """Solve (D V Dᵀ) λ = right in place by Cholesky; return χ² = λ·right, or NaN."""
    chi2 = 0.0
    for i in range(len(right)):
        for j in range(i + 1):
            entry = 0.0
            for k in range(slopes.shape[1]):
                entry += slopes[i, k] * moved[j, k]
            for k in range(j):
                entry -= lower[i, k] * lower[j, k]
            lower[i, j] = np.sqrt(entry) if i == j else entry / lower[j, j]
            right[i] = right[i] / lower[i, i] if i == j else right[i] - lower[i, j] * right[j]
        chi2 += right[i] ** 2
    for i in range(len(right) - 1, -1, -1):
        for j in range(i + 1, len(right)):
            right[i] -= lower[j, i] * right[j]
        right[i] /= lower[i, i]
    return chi2


@kernel_in_place
def _move(measured: Array, masses: Array, moved: Array, multipliers: Array, p4: Array) -> bool:
    """Set p = p0 − V Dᵀ λ; return False if that turns a particle round."""
    for k in range(len(p4)):
        square, forward = masses[k] ** 2, 0.0
        for axis in range(3):
            value = measured[k, axis + 1]
            for c in range(len(multipliers)):
                value -= moved[c, 3 * k + axis] * multipliers[c]
            p4[k, axis + 1] = value
            square += value * value
            forward += value * measured[k, axis + 1]
        p4[k, 0] = np.sqrt(square)
        if not forward > 0:
            return False
    return True


@kernel_in_place
def _fit_rows(
    p4: Array,
    errors: Array,
    masses: Array,
    members: Array,
    targets: Array,
    totals: Array,
    hopeless: float,
    scratch: tuple[Array, ...],
    values: Array,
    fitted: Array,
    chi2s: Array,
) -> None:
    count, (lower, slopes, moved) = len(values), scratch
    for row in range(len(p4)):
        measured, current, error, total = p4[row], fitted[row], errors[row], totals[row]
        previous = np.inf
        for _ in range(_ITERATIONS):
            _linearise(current, members, targets, total, values, slopes)
            violation = 0.0
            for c in range(count):
                violation = max(violation, abs(values[c]))
                for k in range(len(masses)):
                    for mu in range(1, 4):
                        values[c] += slopes[c, 3 * k + mu - 1] * (measured[k, mu] - current[k, mu])
            _times_covariance(measured, error, slopes, moved)
            chi2 = _multipliers(slopes, moved, lower, values)
            if violation < _SATISFIED and abs(chi2 - previous) < _SETTLED:
                chi2s[row] = chi2
                break
            if not (chi2 < hopeless and _move(measured, masses, moved, values, current)):
                break
            previous = chi2
        if chi2s[row] == np.inf:
            current.fill(np.nan)
