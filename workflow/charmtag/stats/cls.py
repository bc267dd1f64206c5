"""Upper limits by the CLs method, with the test statistic q̃ of the profile likelihood.

The formulas are those of Cowan, Cranmer, Gross and Vitells, Eur. Phys. J. C 71, 1554 (2011). They
hold asymptotically, so a search that expects only a few background events needs toys instead.
"""

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.stats.limits import LOWEST_FACTOR

_POINTS = 600
_TIE = 1e-4  # in q̃; toys with as few events as the data can have the very same value


def _statistic(values: Array, delta_nll: Array, tested: Array, systematic: float) -> Array:
    """Return q̃ at the `tested` values, with the efficiency's Gaussian constraint profiled."""
    sigmas = np.linspace(-5, 5, 501) if systematic else np.zeros(1)
    sigmas = sigmas[1 + systematic * sigmas > LOWEST_FACTOR, None]
    rises = np.interp((1 + systematic * sigmas) * tested, values, delta_nll, right=np.inf)
    profile = np.min(rises + sigmas**2 / 2, axis=0) - delta_nll.min()
    return np.where(tested > values[delta_nll.argmin()], 2 * profile, 0.0)


def _crossing(tested: Array, log_cls: Array, confidence: float) -> float:
    falling, level = np.minimum.accumulate(log_cls), np.log(1 - confidence)
    if not falling[0] > level > falling[-1]:
        raise FitError(f"CLs does not cross {1 - confidence:.3g} among the tested values")
    return float(np.interp(-level, -falling, tested))


def asymptotic_limit(
    values: Array, observed: Array, asimov: Array, confidence: float, systematic: float = 0.0
) -> float:
    """Return the value of a yield or a branching fraction at which CLs is 1 − `confidence`.

    Args:
        values: a scan of that parameter, from 0 upward.
        observed: the NLL of the data at each value, with all other parameters refitted.
        asimov: the same for the data that background alone gives on average.
        systematic: the relative uncertainty of the efficiency.

    >>> values = np.linspace(0, 6, 601)
    >>> round(asymptotic_limit(values, values**2 / 2, values**2 / 2, 0.95), 2)
    1.96
    """
    from scipy.special import log_ndtr  # slow to import

    tested = np.linspace(0, values[-1] / max(1 - 2 * systematic, LOWEST_FACTOR), _POINTS)[1:]
    q, expected = (_statistic(values, nll, tested, systematic) for nll in (observed, asimov))
    is_known = np.isfinite(q + expected) & (expected > 0)
    tested, q, expected = tested[is_known], q[is_known], expected[is_known]
    distance = np.where(q <= expected, np.sqrt(q), (q + expected) / (2 * np.sqrt(expected)))
    log_cls = log_ndtr(-distance) - log_ndtr(np.sqrt(expected) - distance)
    return _crossing(tested, log_cls, confidence)


def toy_limit(
    tested: Array, observed: Array, with_signal: Array, without_signal: Array, confidence: float
) -> float:
    """Return the limit from the distributions of q̃ in toys.

    Args:
        tested: a few values around the limit.
        observed: the data's q̃ at each.
        with_signal, without_signal: (tested, toys), q̃ in toys that were drawn at the tested
            value, and at 0. A failed toy has NaN.
    """
    tails = [np.sum(q >= observed[:, None] - _TIE, axis=1) for q in (with_signal, without_signal)]
    valid = [np.isfinite(q).sum(axis=1) for q in (with_signal, without_signal)]
    is_known = (tails[0] > 0) & (tails[1] > 0)
    if is_known.sum() < 4:
        raise FitError("too few toys are as background-like as the data; use more of them")
    cls = (tails[0] / valid[0])[is_known] / (tails[1] / valid[1])[is_known]
    # A parabola through all the points has less noise than the two that are next to the limit.
    curve = np.polynomial.Polynomial.fit(
        tested[is_known], np.log(cls), 2, w=np.sqrt(tails[0][is_known])
    )
    fine = np.linspace(tested[0], tested[-1], _POINTS)
    return _crossing(fine, curve(fine), confidence)
