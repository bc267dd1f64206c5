"""An upper limit with its systematic uncertainties."""

from collections.abc import Sequence

from charmtag.branching.settings import Limit
from charmtag.core.errors import FitError
from charmtag.results.branching_fraction import BranchingResults, LimitCurve, UpperLimit
from charmtag.results.uncertainties import VariationResult
from charmtag.stats.cls import asymptotic_limit
from charmtag.stats.limits import upper_limit

Search = BranchingResults | VariationResult


def _curve(search: Search) -> LimitCurve:
    assert search.likelihood is not None and search.sensitivity is not None
    return LimitCurve(likelihood=search.likelihood, sensitivity=search.sensitivity)


def limit_of(search: Search, settings: Limit, systematic: float = 0.0) -> float:
    """Return one fit's limit on the branching fraction, smeared by a relative uncertainty."""
    curve = _curve(search)
    scan, level = curve.likelihood, settings.confidence
    if settings.method == "bayesian":
        return upper_limit(scan.as_json(), level, systematic) * curve.sensitivity
    if scan.asimov is None:
        raise FitError("branching.limit.method: the signal's fit gives no CLs; write bayesian")
    count = asymptotic_limit(scan.yields, scan.delta_nll, scan.asimov, level, systematic)
    return count * curve.sensitivity


def final_limit(
    nominal: BranchingResults,
    alternatives: Sequence[VariationResult],
    systematic: float,
    settings: Limit,
) -> UpperLimit:
    """Return the largest limit among the `nominal` fit and its `alternatives`.

    Each likelihood is smeared by `systematic`, the sensitivity's relative uncertainty.
    """
    blind = UpperLimit(
        value=None,
        confidence=settings.confidence,
        systematic=systematic,
        fitted=nominal.branching_fraction,
    )
    if settings.method != "bayesian":
        blind = blind.replace(method=settings.method)
    if nominal.blinded:
        return blind
    searches: list[Search] = [nominal, *alternatives]
    largest = max(searches, key=lambda search: limit_of(search, settings, systematic))
    return blind.replace(
        value=limit_of(largest, settings, systematic),
        variation=largest.variation if isinstance(largest, VariationResult) else None,
        without_systematics=limit_of(nominal, settings),
        curve=_curve(largest),
    )
