"""An upper limit with its systematic uncertainties."""

from collections.abc import Mapping, Sequence
from typing import Any

from charmtag.results.estimates import Estimate
from charmtag.stats.limits import upper_limit


def final_limit(
    nominal: Mapping[str, Any],
    rivals: Sequence[Mapping[str, Any]],
    sensitivity: Estimate,
    confidence: float,
) -> dict[str, Any]:
    """Smear each fit's likelihood by the sensitivity's uncertainty, and take the largest limit."""
    systematic = sensitivity.get("syst", 0) / sensitivity["value"]
    fitted = nominal["branching_fraction"]
    if nominal.get("blinded"):
        return {"value": None, "confidence": confidence, "systematic": systematic, "fitted": fitted}

    def limit(fit: Mapping[str, Any], smearing: float = systematic) -> float:
        return upper_limit(fit["likelihood"], confidence, smearing) * float(fit["sensitivity"])

    largest = max([nominal, *rivals], key=limit)
    return {
        "value": limit(largest),
        "confidence": confidence,
        "systematic": systematic,
        "variation": largest.get("variation"),
        "without_systematics": limit(nominal, 0.0),
        "fitted": fitted,
        "curve": {key: largest[key] for key in ("likelihood", "sensitivity")},
    }
