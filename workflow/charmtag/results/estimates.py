"""Numbers with errors, and their comparison with the values that were generated."""

from collections.abc import Sequence

import numpy as np

from charmtag.core.arrays import Array

# Keys: value, and whichever apply of the statistical errors, syst and generated.
Estimate = dict[str, float]

# From the signal yield; the tag yields; the MC; the decay model's fit to the data; the sidebands'
# factors; and the CP-even fraction.
STATISTICAL = ("stat", "tag_stat", "mc_stat", "model_stat", "factor_stat", "coherence_stat")

CLOSURE_PROBABILITY = 0.001


def weighted_sum(factors: Sequence[float] | Array, terms: Sequence[Estimate]) -> Estimate:
    """Add up independent estimates; each kind of error adds in quadrature."""
    total = {"value": float(np.dot(factors, [term["value"] for term in terms]))}
    for key in terms[0].keys() - {"value"}:
        total[key] = float(np.linalg.norm(np.multiply(factors, [term[key] for term in terms])))
    return dict(sorted(total.items(), reverse=True))


def chi2_probability(chi2: float, ndof: int) -> float:
    from scipy.special import chdtrc  # slow to import, and few steps need it

    return float(chdtrc(ndof, chi2))


def closure(differences: Array, covariance: Array) -> dict[str, float | bool]:
    """Test whether results differ from the generated values by more than their errors."""
    chi2 = float(differences @ np.linalg.solve(covariance, differences))
    probability = chi2_probability(chi2, len(differences))
    return {
        "chi2": chi2,
        "ndof": len(differences),
        "probability": probability,
        "passed": probability > CLOSURE_PROBABILITY,
    }
