"""Errors of functions of the couplings, without linearising those functions.

The likelihood is nearly Gaussian in the couplings' real and imaginary parts, so −2ΔlnL is the χ² of
their covariance. A fraction is a quotient of quadratic forms in them, and is far from Gaussian if
it is small. So that χ² is profiled: for an interval of one fraction, and for a test of several.
"""

import numpy as np

from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.model.coefficients import to_complex, to_real
from charmtag.core.arrays import Array
from charmtag.core.seeds import stream
from charmtag.results.chi2 import Chi2Test, likelihood_ratio_test

_ITERATIONS = 200
_PRECISION = 1e-3  # of an interval's end, relative to its distance from the value
_STEP_LENGTHS = np.append(0.0, 0.7 ** np.arange(20))  # as shares of the way to the surface
# A test holds the observables to the hypothesis within these shares of their errors, in turn.
_TOLERANCES = (0.1, 0.003)
_SPREAD = 2.0  # of a test's starts, in errors


class ErrorEllipsoid:
    """The neighbourhood of a fit, in coordinates u in which the χ² is |u|².

    Args:
        observables: the functions of the couplings.
        couplings: their fitted `outputs`, which are complex.
        covariance: of the fit's parameters.
        coupling_slopes: the derivatives of (Re c, Im c) in those, with shape (2 outputs,
            parameters). Without them, the parameters are (Re c, Im c) themselves.
        shape_slopes: the observables' derivatives at fixed couplings, with shape (observables,
            parameters). Only lineshape parameters have any, and their effect is taken as linear.
    """

    def __init__(
        self,
        observables: Observables,
        couplings: Array,
        covariance: Array,
        coupling_slopes: Array | None = None,
        shape_slopes: Array | None = None,
    ) -> None:
        self._observables, self._couplings = observables, couplings
        axes = _square_root(covariance)
        moves = to_complex((axes if coupling_slopes is None else coupling_slopes @ axes).T)
        # A common factor on all couplings changes nothing. Taking it out of each move makes the
        # errors the same whichever amplitude is the reference, even if that one is poorly known.
        dual = couplings.conj() @ observables.overlaps
        shares = moves @ dual / (couplings @ dual)
        self._moves = moves - np.outer(shares, couplings * observables.scales)
        no_slopes = np.zeros((len(observables.keys), len(covariance)))
        self._drifts = (no_slopes if shape_slopes is None else shape_slopes) @ axes

    def intervals(self) -> Array:
        """Return the signed distances to the ends of each observable's 68% interval.

        The shape is (2, observables), with the lower ends first. For fractions, parts and ratios,
        the ends are the least and the largest value that a χ² of 1 allows. Magnitudes and phases
        keep the symmetric errors that go with their correlation matrix.
        """
        errors = np.linalg.norm(self._slopes(np.zeros(len(self._moves))), axis=1)
        ends = np.outer([-1, 1], errors)
        if len(self._moves):
            ends[:, self._observables.is_quotient] = self._extremes()
        return ends

    def test(self, rows: Array, hypothesis: Array, starts: int = 20) -> Chi2Test:
        """Test whether the observables in the mask `rows` jointly have the values `hypothesis`.

        That vector has an entry for every observable. The χ² is the least one among all couplings
        that give those values. For a single fraction it is 1 at the ends of the interval.
        Several sets of phases can give the same fractions, so the search for it begins at the fit
        and at a number of further `starts` around it, which are the same in every call.
        """
        from scipy.optimize import least_squares  # slow to import, and toys do without it

        ends, origin = self.intervals()[:, rows], np.zeros(len(self._moves))
        errors = np.maximum((ends[1] - ends[0]) / 2, 1e-9)
        # Fractions of amplitudes that do not interfere add up to 1, so one of them tests nothing.
        ndof = np.linalg.matrix_rank(self._slopes(origin)[rows] / errors[:, None], _TOLERANCES[-1])

        def residuals(u: Array, allowed: Array) -> Array:
            misses = self._observables.differences(self._values(u), hypothesis)[rows]
            return np.append(u, misses / allowed)

        def slopes(u: Array, allowed: Array) -> Array:
            return np.vstack([np.eye(len(u)), self._slopes(u)[rows] / allowed[:, None]])

        def least_chi2(u: Array) -> float:
            for tolerance in _TOLERANCES:
                found = least_squares(residuals, u, slopes, method="lm", args=[tolerance * errors])
                u = found.x
            return float(2 * found.cost)

        around = _SPREAD * stream(0, "joint test").standard_normal((starts, len(origin)))
        return likelihood_ratio_test(min(map(least_chi2, [origin, *around])), int(ndof))

    def _with_fixed_reference(self, u: Array) -> tuple[Array, Array]:
        """Return the couplings at `u`, and their derivatives with shape (axes, outputs)."""
        reference, moved = self._observables.reference, self._couplings + u @ self._moves
        scales = self._observables.scales
        factor = np.where(scales, self._couplings[reference] / moved[reference], 1)
        common = np.outer(self._moves[:, reference] / moved[reference], moved * scales)
        return factor * moved, factor * (self._moves - common)

    def _values(self, u: Array) -> Array:
        return self._observables.values(self._with_fixed_reference(u)[0]) + self._drifts @ u

    def _slopes(self, u: Array) -> Array:
        couplings, moves = self._with_fixed_reference(u)
        return self._observables.jacobian(couplings) @ to_real(moves).T + self._drifts

    def _extremes(self) -> Array:
        """Return how far each quotient of rates can fall and rise within |u| ≤ 1.

        All ends are sought at once, by the method of Frank and Wolfe, Nav. Res. Logist. Q. 3, 95
        (1956): each step heads for the point of the surface that the gradient favours.
        """
        quotients, drifts = self._observables.quotients, self._drifts[self._observables.is_quotient]
        # The rates are quadratic forms in (1, u). Arrays of them have the axes (quotient, top or
        # bottom, end, ...), and arrays of points the axes (quotient, end, coordinate).
        span = np.vstack([self._couplings, self._moves])
        forms = np.ascontiguousarray((span.conj() @ quotients @ span.T).real)
        drifts, sides = np.pad(drifts, [(0, 0), (1, 0)])[:, None], np.array([[-1.0], [1.0]])
        points = np.zeros((len(forms), 2, len(span)))
        points[..., 0] = 1
        centre, reach = forms[:, :1, :1, :1] / forms[:, 1:, :1, :1], np.zeros((len(forms), 2))
        for _ in range(_ITERATIONS):
            halves = points[:, None] @ forms
            rates = _dot(halves, points[:, None])
            top, bottom = rates[:, 0], rates[:, 1]
            uphill = sides * (2 * (halves[:, 0] - top / bottom * halves[:, 1]) / bottom + drifts)
            uphill += 1e-100  # a coupling of exactly 0 has no slope, and any direction will do
            uphill[..., 0] = 0
            steps = uphill / np.sqrt(_dot(uphill, uphill)) - points
            steps[..., 0] = 0
            squares = _dot(steps[:, None] @ forms, steps[:, None])
            along = rates + _STEP_LENGTHS * (
                2 * _dot(halves, steps[:, None]) + _STEP_LENGTHS * squares
            )
            drifted = _dot(drifts, points) + _STEP_LENGTHS * _dot(drifts, steps)
            reaches = sides * (along[:, 0] / along[:, 1] + drifted - centre[:, 0])
            points += _STEP_LENGTHS[reaches.argmax(axis=2), None] * steps
            gains, reach = reaches.max(axis=2) - reach, reaches.max(axis=2)
            if (gains <= _PRECISION * reach + 1e-12).all():
                break
        # Only the linear drift could lead below the floor.
        return np.maximum(sides * np.maximum(reach.T, 0), self._observables.floors - centre.ravel())


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i->...", first, second)[..., None]


def _square_root(covariance: Array) -> Array:
    """Return L with L Lᵀ = `covariance`, and with a column for each parameter that is free."""
    errors = np.sqrt(covariance.diagonal())
    is_free = errors > 0
    correlations = covariance[is_free][:, is_free] / np.outer(errors[is_free], errors[is_free])
    variances, directions = np.linalg.eigh(correlations)
    root = np.zeros((len(errors), len(variances)))
    root[is_free] = errors[is_free, None] * directions * np.sqrt(np.maximum(variances, 0))
    return root
