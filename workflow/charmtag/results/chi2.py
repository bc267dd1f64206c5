"""χ² tests: the goodness of a fit, and the closure of results on the generated values."""

import numpy as np

from charmtag.core.arrays import Array
from charmtag.results.records import Number, Record

CLOSURE_PROBABILITY = 0.001


class Chi2Test(Record):
    """A χ² with its degrees of freedom. Without any of those, it has no probability.

    Attributes:
        probability_at_most: after an unbinned fit the probability is only known to lie between
            `probability` and this.
        cells: the number of cells in which a fit was compared with the data.
        passed: whether a closure test's probability exceeds `CLOSURE_PROBABILITY`.
    """

    chi2: Number
    ndof: int
    cells: int | None = None
    probability: Number | None = None
    probability_at_most: Number | None = None
    passed: bool | None = None


def chi2_probability(chi2: float, ndof: int) -> float:
    from scipy.special import chdtrc  # slow to import, and few steps need it

    return float(chdtrc(ndof, chi2))


def chi2_test(chi2: float, ndof: int) -> Chi2Test:
    """Return a χ² with its probability, if it has any degrees of freedom."""
    test = Chi2Test(chi2=chi2, ndof=ndof)
    return test.replace(probability=chi2_probability(chi2, ndof)) if ndof > 0 else test


def closure(differences: Array, covariance: Array) -> Chi2Test:
    """Test whether results differ from the generated values by more than their errors.

    `differences` has the shape (results,), and their `covariance` (results, results).
    """
    chi2 = float(differences @ np.linalg.solve(covariance, differences))
    return likelihood_ratio_test(chi2, len(differences))


def likelihood_ratio_test(chi2: float, ndof: int) -> Chi2Test:
    """Test a hypothesis that fixes `ndof` numbers, and raises −2 ln L by `chi2`."""
    probability = chi2_probability(chi2, ndof)
    passed = probability > CLOSURE_PROBABILITY
    return Chi2Test(chi2=chi2, ndof=ndof, probability=probability, passed=passed)
