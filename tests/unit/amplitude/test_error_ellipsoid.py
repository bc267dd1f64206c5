"""Asymmetric errors of fractions, and their joint test."""

import numpy as np
import pytest
from scipy import stats

from charmtag.amplitude.fitting.error_ellipsoid import ErrorEllipsoid
from charmtag.amplitude.fitting.observables import Observables
from charmtag.amplitude.model.coefficients import to_complex, to_real
from charmtag.results.chi2 import closure
from charmtag.results.kinds import FRACTIONS, PHASES, RATIOS
from helpers import two_peaks

RATIO = {"ratios": {"v_over_r": {"numerator": ["v"], "denominator": ["r"]}}}


def rows_of(observables, wanted):
    return np.array([kind == wanted for kind, _ in observables.keys]) & ~observables.is_fixed


def circle(size, error):
    """Two amplitudes without interference. The second coupling has a round error."""
    observables, couplings = Observables(two_peaks(**RATIO), np.eye(2)), np.array([1, size * 1j])
    covariance = np.diag([0, error**2, 0, error**2])
    return observables, couplings, ErrorEllipsoid(observables, couplings, covariance)


@pytest.mark.parametrize("size", [0.0, 0.0005, 0.0015, 0.01])
def test_a_small_fraction_has_the_squared_interval_of_its_magnitude(size):
    observables, couplings, ellipsoid = circle(size, 0.001)
    quoted = observables.quote(couplings, ellipsoid.intervals())
    ends = np.array([max(size - 0.001, 0), size + 0.001]) ** 2 - size**2

    for found in (quoted[FRACTIONS]["v"], quoted[RATIOS]["v_over_r"]):
        assert [found.lower, found.upper] == pytest.approx(ends, rel=2e-3, abs=1e-9)
        assert found.stat == pytest.approx(np.ptp(ends) / 2, rel=2e-3)
    assert quoted[FRACTIONS]["r"].lower == pytest.approx(-ends[1], rel=2e-3)
    assert quoted[PHASES]["v"].lower is None


def test_the_joint_test_measures_distances_between_couplings():
    observables, _, ellipsoid = circle(0.004, 0.001)
    hypothesis = observables.values(np.array([1, 0.001j * np.exp(0.5j)]))
    fractions, phases = (
        ellipsoid.test(rows_of(observables, kind), hypothesis) for kind in (FRACTIONS, PHASES)
    )

    assert (fractions.chi2, fractions.ndof) == (pytest.approx(3**2, rel=1e-3), 1)  # they add to 1
    assert (phases.chi2, phases.ndof) == (pytest.approx((4 * np.sin(0.5)) ** 2, rel=1e-3), 1)


def test_the_joint_test_takes_the_nearer_of_two_phases_with_the_same_fractions():
    observables = Observables(two_peaks(), np.array([[1, 0.3], [0.3, 1]]))  # only cos φ enters
    fitted, true, covariance = 1e-3 + 3e-4j, 2e-3 + 1e-3j, np.zeros((4, 4))
    covariance[1::2, 1::2] = of_second = 5e-4**2 * np.array([[1, -0.8], [-0.8, 1]])
    ellipsoid = ErrorEllipsoid(observables, np.array([1, fitted]), covariance)
    hypothesis = observables.values(np.array([1, true]))
    direct, mirrored = (
        closure(to_real(np.array([other - fitted])), of_second) for other in (true, np.conj(true))
    )

    found = ellipsoid.test(rows_of(observables, FRACTIONS), hypothesis)
    assert direct.chi2 > 4 * mirrored.chi2
    assert found.chi2 == pytest.approx(mirrored.chi2, rel=0.01)


@pytest.fixture(scope="module")
def interfering():
    """Four weakly interfering amplitudes, and fits that scatter normally about their couplings."""
    more = {"chain": "X{R{B,C},A}", "magnitude": 1, "phase": 0}
    model = two_peaks(amplitudes={"s": more, "t": more | {"chain": "X{V{B,C},A}"}})
    overlaps = np.eye(4) + 0.1 * (np.eye(4, k=1) + np.eye(4, k=-1))
    errors = np.tile([0, 0.05, 0.05, 0.05], 2)
    return Observables(model, overlaps), np.array([1, 0.3, 0.2j, -0.25]), errors


@pytest.mark.slow
def test_joint_fractions_cover_where_their_linear_covariance_does_not(interfering, rng):
    observables, truth, errors = interfering
    rows, covariance = rows_of(observables, FRACTIONS), np.diag(errors**2)
    true, profiled, linear, covered = observables.values(truth), [], [], []
    for fitted in to_complex(to_real(truth) + errors * rng.standard_normal((150, 8))):
        ellipsoid = ErrorEllipsoid(observables, fitted, covariance)
        misses, slopes = (true - observables.values(fitted))[rows], observables.jacobian(fitted)
        lower, upper = ellipsoid.intervals()[:, rows]
        covered.append((lower < misses) & (misses < upper))
        profiled.append(ellipsoid.test(rows, true, starts=0).probability)
        linear.append(closure(misses, slopes[rows] @ covariance @ slopes[rows].T).probability)

    assert stats.kstest(profiled, "uniform").pvalue > 0.001
    assert np.sum(np.less(profiled, 0.001)) <= 2 < np.sum(np.less(linear, 0.001))
    assert np.mean(covered, axis=0) == pytest.approx(0.683, abs=0.12)  # three binomial errors


def test_intervals_are_the_extremes_of_couplings_sampled_at_one_error(interfering, rng):
    observables, couplings, _ = interfering
    # Errors that leave the total rate alone, as a fit without a reference would give them.
    moves = 0.1 * to_complex(rng.standard_normal((2, 8)))
    dual = couplings.conj() @ observables.overlaps
    moves -= np.outer(moves @ dual / (couplings @ dual), couplings)
    angles = np.linspace(0, 2 * np.pi, 360)
    ring = couplings + np.column_stack([np.cos(angles), np.sin(angles)]) @ moves
    sampled = np.array([*map(observables.values, ring)]) - observables.values(couplings)
    rows, expected = rows_of(observables, FRACTIONS), [sampled.min(axis=0), sampled.max(axis=0)]

    for reference in range(4):  # the same errors, as a fit with each reference would give them
        held = to_real(moves - np.outer(moves[:, reference] / couplings[reference], couplings))
        ends = ErrorEllipsoid(observables, couplings, held.T @ held).intervals()
        np.testing.assert_allclose(ends[:, rows], np.array(expected)[:, rows], rtol=0.01)
