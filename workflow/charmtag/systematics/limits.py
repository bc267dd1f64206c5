"""An upper limit with its systematic uncertainties."""

from collections.abc import Sequence

from charmtag.results.branching_fraction import BranchingResults, LimitCurve, UpperLimit
from charmtag.results.uncertainties import VariationResult
from charmtag.stats.limits import upper_limit

Search = BranchingResults | VariationResult


def _curve(search: Search) -> LimitCurve:
    assert search.likelihood is not None and search.sensitivity is not None
    return LimitCurve(likelihood=search.likelihood, sensitivity=search.sensitivity)


def limit_of(search: Search, confidence: float, systematic: float = 0.0) -> float:
    """Return one fit's limit on the branching fraction, smeared by a relative uncertainty."""
    curve = _curve(search)
    return upper_limit(curve.likelihood.as_json(), confidence, systematic) * curve.sensitivity


def final_limit(
    nominal: BranchingResults,
    alternatives: Sequence[VariationResult],
    systematic: float,
    confidence: float,
) -> UpperLimit:
    """Return the largest limit among the `nominal` fit and its `alternatives`.

    Each likelihood is smeared by `systematic`, the sensitivity's relative uncertainty.
    """
    blind = UpperLimit(
        value=None, confidence=confidence, systematic=systematic, fitted=nominal.branching_fraction
    )
    if nominal.blinded:
        return blind
    searches: list[Search] = [nominal, *alternatives]
    largest = max(searches, key=lambda search: limit_of(search, confidence, systematic))
    return blind.replace(
        value=limit_of(largest, confidence, systematic),
        variation=largest.variation if isinstance(largest, VariationResult) else None,
        without_systematics=limit_of(nominal, confidence),
        curve=_curve(largest),
    )
