"""A least-squares kinematic fit with Lagrange multipliers.

Each particle keeps its mass. Its three-momentum has one error along the measured direction and one
across it. Constraints fix the masses of any sets of particles and, optionally, the total
four-momentum.

One particle may be unmeasured. It gets errors so large that they cost no χ², so the total
four-momentum determines it and three constraints are used up.

Every constraint C is a function of the summed four-momentum P of its members. We write its
derivative as dC = n·dP, and call the four-vector n its normal.

Many candidates are fitted side by side, so that the innermost loops use SIMD. Each takes one
position, or lane, along the last axis of the arrays. When a lane's fit has ended, it takes the next
candidate. In the loops, k numbers the particles, and c and d the constraints.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from charmtag.compute.jit import kernel_in_place, kernel_inlined
from charmtag.core.arrays import Array
from charmtag.physics.kinematics import on_shell

_ITERATIONS = 30
_SATISFIED = 1e-7  # GeV
_SETTLED = 1e-3  # in χ²
# With this error in GeV, a step of 0.3 GeV adds 1e-4 to χ². Much more would cost precision.
_UNMEASURED = 30.0
_LANES = 32
_METRIC = (1.0, -1.0, -1.0, -1.0)


def _in_lanes(**shapes: tuple[int, ...]) -> np.dtype[Any]:
    return np.dtype([(name, "f8", (*shape, _LANES)) for name, shape in shapes.items()])


# The covariance is V = across · 1 + excess · p0 p0ᵀ, for the measured momentum p0.
_PARTICLE = _in_lanes(measured=(3,), across=(), excess=(), p4=(4,), velocity=(3,), pull=(4,))
# `slope` is D, the derivative in the momentum of the particle at hand, and `step` is V D.
_CONSTRAINT = _in_lanes(target=(), normal=(4,), slope=(3,), step=(3,), value=())
_FIT = _in_lanes(chi2=(), previous=(), violation=(), iterations=(), forward=())
Lanes = Any  # a record of one of these
Vector = tuple[float, float, float]


class MassConstraint(NamedTuple):
    """Fixes the invariant mass of the particles at these positions to `mass`, in GeV."""

    particles: tuple[int, ...]
    mass: float


def kinematic_fit(
    p4: Array,
    errors: Array,
    masses: Sequence[float],
    constraints: Sequence[MassConstraint],
    total: Array | None = None,
    hopeless: float = np.inf,
    unmeasured: int | None = None,
) -> tuple[Array, Array]:
    """Fit many candidates, and return their fitted four-momenta, shaped like `p4`, and their χ².

    A fit that fails has NaN momenta and an infinite χ². Inputs that are stored particle by particle
    in memory, as the result is, are not copied.

    Args:
        p4: The measured four-momenta, of shape (candidates, particles, 4), in GeV.
        errors: The momentum errors along and across each particle's direction, of shape
            (candidates, particles, 2), in GeV.
        masses: The particles' masses, in GeV.
        constraints: The mass constraints.
        total: If given, the four-momentum that all particles must add up to, of shape (candidates,
            4).
        hopeless: A fit is given up, and fails, once its χ² exceeds this.
        unmeasured: The position of a particle whose momentum is not measured. With `total`, its
            entries in `p4` and `errors` are ignored, and χ² has three degrees of freedom fewer.
            Without `total` it must be in no constraint.
    """
    if unmeasured is not None and total is not None:
        p4, errors = p4.copy(order="K"), errors.copy(order="K")
        others = np.delete(p4, unmeasured, axis=1).sum(axis=1)
        p4[:, unmeasured] = on_shell((total - others)[:, 1:], masses[unmeasured])
        errors[:, unmeasured] = _UNMEASURED
    elif any(unmeasured in constraint.particles for constraint in constraints):
        raise ValueError("only the total four-momentum determines an unmeasured particle; give it")
    count = len(constraints) + (0 if total is None else 4)
    members, lanes = np.ones((count, len(masses)), dtype=np.bool_), np.zeros(count, _CONSTRAINT)
    for c, constraint in enumerate(constraints):
        members[c] = [k in constraint.particles for k in range(len(masses))]
        lanes["target"][c] = constraint.mass
    for mu, c in enumerate(range(len(constraints), count)):
        lanes["normal"][c, mu] = _METRIC[mu]
    fitted, chi2s = np.empty((len(masses), len(p4), 4)), np.empty(len(p4))
    _fit_rows(
        np.ascontiguousarray(p4.swapaxes(0, 1), dtype=float),
        np.ascontiguousarray(errors.swapaxes(0, 1), dtype=float),
        np.empty((len(p4), 0)) if total is None else np.ascontiguousarray(total, dtype=float),
        np.array(masses, dtype=float),
        members,
        float(hopeless),
        (np.zeros(len(masses), _PARTICLE), lanes, np.zeros(1, _FIT)),
        np.empty((count, count, _LANES)),
        np.full(_LANES, -1),
        fitted,
        chi2s,
    )
    return fitted.swapaxes(0, 1), chi2s


@kernel_inlined
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel_inlined
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@kernel_inlined
def _get(vectors: Array, lane: int, factor: float = 1.0) -> Vector:
    """Return a multiple of a three-vector, or of the momentum of a four-vector."""
    return factor * vectors[-3, lane], factor * vectors[-2, lane], factor * vectors[-1, lane]


@kernel_inlined
def _put(vectors: Array, lane: int, vector: Vector) -> None:
    vectors[-3, lane], vectors[-2, lane], vectors[-1, lane] = vector


@kernel_inlined
def _slope(normal: Array, particle: Lanes, lane: int) -> Vector:
    return _minus(_get(particle["velocity"], lane, normal[0, lane]), _get(normal, lane))


@kernel_inlined
def _times_covariance(vector: Vector, particle: Lanes, lane: int) -> Vector:
    x, y, z = _get(particle["measured"], lane)
    along, across = particle["excess"][lane] * _dot(vector, (x, y, z)), particle["across"][lane]
    return (
        across * vector[0] + along * x,
        across * vector[1] + along * y,
        across * vector[2] + along * z,
    )


@kernel_in_place
def _evaluate(
    particles: Array, constraints: Array, members: Array, mass_count: int, fit: Lanes
) -> None:
    """Fill each constraint's value and normal, and the largest violation."""
    for lane in range(_LANES):
        fit["violation"][lane] = 0.0
    for c in range(len(constraints)):
        constraint = constraints[c]
        value, normal = constraint["value"], constraint["normal"]
        if c < mass_count:
            normal.fill(0.0)
            for k in range(len(particles)):
                for mu in range(4 * members[c, k]):
                    for lane in range(_LANES):
                        normal[mu, lane] += particles[k]["p4"][mu, lane]
            for lane in range(_LANES):
                p3 = _get(normal, lane)
                mass = np.sqrt(max(normal[0, lane] ** 2 - _dot(p3, p3), 1e-12))
                value[lane], inverse = mass - constraint["target"][lane], 1 / mass
                normal[0, lane] *= inverse
                _put(normal, lane, _get(normal, lane, inverse))
        else:
            for lane in range(_LANES):
                value[lane] = -constraint["target"][lane]
            for k in range(len(particles)):
                for lane in range(_LANES):
                    value[lane] += particles[k]["p4"][c - mass_count, lane]
        for lane in range(_LANES):
            fit["violation"][lane] = max(fit["violation"][lane], abs(value[lane]))


@kernel_in_place
def _linearise(particles: Array, constraints: Array, members: Array, matrix: Array) -> None:
    """Fill the lower half of D V Dᵀ, and extrapolate the values to the measured momenta."""
    matrix.fill(0.0)
    for k in range(len(particles)):
        particle = particles[k]
        for lane in range(_LANES):
            velocity = _get(particle["p4"], lane, 1 / particle["p4"][0, lane])
            _put(particle["velocity"], lane, velocity)
        for c in range(len(constraints)):
            if not members[c, k]:
                continue
            constraint = constraints[c]
            for lane in range(_LANES):
                slope = _slope(constraint["normal"], particle, lane)
                back = _minus(_get(particle["measured"], lane), _get(particle["p4"], lane))
                _put(constraint["step"], lane, _times_covariance(slope, particle, lane))
                _put(constraint["slope"], lane, slope)
                constraint["value"][lane] += _dot(slope, back)
            for d in range(c + 1):
                if members[d, k]:
                    steps, slopes = constraint["step"], constraints[d]["slope"]
                    for lane in range(_LANES):
                        matrix[c, d, lane] += _dot(_get(steps, lane), _get(slopes, lane))


@kernel_in_place
def _solve(constraints: Array, matrix: Array, fit: Lanes) -> None:
    """Turn the values into λ, with (D V Dᵀ) λ = values, by Cholesky; fill χ² = λ·values."""
    for lane in range(_LANES):
        fit["chi2"][lane] = 0.0
    for i in range(len(constraints)):
        value = constraints[i]["value"]
        for j in range(i + 1):
            for k in range(j):
                for lane in range(_LANES):
                    matrix[i, j, lane] -= matrix[i, k, lane] * matrix[j, k, lane]
            for lane in range(_LANES if j < i else 0):
                matrix[i, j, lane] *= matrix[j, j, lane]
                value[lane] -= matrix[i, j, lane] * constraints[j]["value"][lane]
        for lane in range(_LANES):
            matrix[i, i, lane] = 1 / np.sqrt(matrix[i, i, lane])  # the diagonal is kept inverted
            value[lane] *= matrix[i, i, lane]
            fit["chi2"][lane] += value[lane] ** 2
    for i in range(len(constraints) - 1, -1, -1):
        value = constraints[i]["value"]
        for j in range(i + 1, len(constraints)):
            for lane in range(_LANES):
                value[lane] -= matrix[j, i, lane] * constraints[j]["value"][lane]
        for lane in range(_LANES):
            value[lane] *= matrix[i, i, lane]


@kernel_in_place
def _move(particles: Array, masses: Array, constraints: Array, members: Array, fit: Lanes) -> None:
    """Set p = p0 − V Dᵀ λ. Where that turns a measured particle round, `forward` becomes 0."""
    for k in range(len(particles)):
        particle, mass = particles[k], masses[k]
        pull = particle["pull"]  # the sum of λ n over its constraints
        pull.fill(0.0)
        for c in range(len(constraints)):
            constraint = constraints[c]
            for lane in range(_LANES * members[c, k]):
                for mu in range(4):
                    pull[mu, lane] += constraint["value"][lane] * constraint["normal"][mu, lane]
        for lane in range(_LANES):
            measured = _get(particle["measured"], lane)
            step = _times_covariance(_slope(pull, particle, lane), particle, lane)
            p3 = _minus(measured, step)
            _put(particle["p4"], lane, p3)
            particle["p4"][0, lane] = np.sqrt(_dot(p3, p3) + mass**2)
            is_unmeasured = particle["across"][lane] == _UNMEASURED**2
            fit["forward"][lane] *= (_dot(p3, measured) > 0) | is_unmeasured


@kernel_inlined
def _load(particle: Lanes, lane: int, p4: Array, errors: Array) -> None:
    p3 = p4[1], p4[2], p4[3]
    particle["p4"][0, lane] = p4[0]
    _put(particle["p4"], lane, p3)
    _put(particle["measured"], lane, p3)
    particle["across"][lane] = errors[1] ** 2
    particle["excess"][lane] = (errors[0] ** 2 - errors[1] ** 2) / _dot(p3, p3)


@kernel_inlined
def _verdict(fit: Lanes, lane: int, hopeless: float) -> tuple[bool, bool]:
    """Count an iteration; return whether the fit has converged, and whether it has ended."""
    chi2 = fit["chi2"][lane]
    settled = abs(chi2 - fit["previous"][lane]) < _SETTLED
    converged = settled & (fit["violation"][lane] < _SATISFIED)
    fit["previous"][lane] = chi2
    fit["iterations"][lane] += 1
    hopeful = (
        (chi2 < hopeless) & (fit["forward"][lane] > 0) & (fit["iterations"][lane] < _ITERATIONS)
    )
    return converged, converged | (not hopeful)


@kernel_in_place
def _fit_rows(
    p4: Array,
    errors: Array,
    totals: Array,
    masses: Array,
    members: Array,
    hopeless: float,
    state: tuple[Array, Array, Array],
    matrix: Array,
    rows: Array,
    fitted: Array,
    chi2s: Array,
) -> None:
    """Run all fits. `rows` holds the candidate that each lane is fitting, or −1 if it is idle."""
    particles, constraints, fit = state[0], state[1], state[2][0]
    mass_count, waiting = len(constraints) - totals.shape[1], 0
    while True:
        is_busy = False
        for lane in range(_LANES):
            if rows[lane] >= 0:
                converged, ended = _verdict(fit, lane, hopeless)
                if ended:
                    chi2s[rows[lane]] = fit["chi2"][lane] if converged else np.inf
                    for k in range(len(particles)):
                        for mu in range(4):
                            component = particles[k]["p4"][mu, lane]
                            fitted[k, rows[lane], mu] = component if converged else np.nan
                    rows[lane] = -1
            if rows[lane] < 0 and waiting < len(chi2s):
                for k in range(len(particles)):
                    _load(particles[k], lane, p4[k, waiting], errors[k, waiting])
                for mu in range(totals.shape[1]):
                    constraints[mass_count + mu]["target"][lane] = totals[waiting, mu]
                fit["previous"][lane], fit["iterations"][lane], fit["forward"][lane] = np.inf, 0, 1
                rows[lane], waiting = waiting, waiting + 1
            is_busy |= rows[lane] >= 0
        if not is_busy:
            return
        _evaluate(particles, constraints, members, mass_count, fit)
        _linearise(particles, constraints, members, matrix)
        _solve(constraints, matrix, fit)
        _move(particles, masses, constraints, members, fit)
