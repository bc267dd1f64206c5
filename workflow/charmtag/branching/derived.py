"""What follows from a total branching fraction and the fit fractions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from charmtag.branching.settings import Branching
from charmtag.core.errors import InputError
from charmtag.results.estimates import Estimate
from charmtag.results.quantity import STATISTICAL

Results = dict[str, dict[str, Estimate]]  # by kind and name
AMPLITUDE_KINDS = ("magnitudes", "phases", "fractions", "parts", "ratios", "parameters")


def require_possible(key: str, fraction: Estimate, sigmas: float = 0) -> Estimate:
    """Return a branching fraction, or blame the setting `key` if it is `sigmas` above 1."""
    if fraction["value"] - sigmas * fraction.get("stat", 0) > 1:
        raise InputError(
            f"{key}: the branching fraction would be {100 * fraction['value']:.0f}%; check "
            "subdecays, the generated counts, any pairs, and that each sample has the right files"
        )
    return fraction


def product(total: Estimate, fraction: Estimate, subdecays: float = 1.0) -> Estimate:
    """Return the branching fraction of a share of the decay. The two fits are independent."""
    result = {"value": total["value"] * fraction["value"] / subdecays}
    for key in (key for key in STATISTICAL if key in total or key in fraction):
        terms = total.get(key, 0) * fraction["value"], fraction.get(key, 0) * total["value"]
        result[key] = float(np.hypot(*terms)) / subdecays
    if "generated" in total and "generated" in fraction:
        result["generated"] = total["generated"] * fraction["generated"] / subdecays
    return result


def with_intermediates(
    name: str, total: Estimate, fractions: Mapping[str, Estimate], settings: Branching
) -> dict[str, Estimate]:
    return {name: total} | {
        process: require_possible(
            f"branching.intermediate.{process}",
            product(total, fractions[own.fraction], own.subdecays),
            sigmas=3,  # dividing by small sub-decays makes its error large
        )
        for process, own in settings.intermediate.items()
        if own.fraction in fractions
    }


def all_results(
    name: str, measured: Mapping[str, Any], amplitudes: Mapping[str, Any], settings: Branching
) -> Results:
    """Return every result that has a systematic uncertainty.

    That of a search is its sensitivity, the branching fraction that one event would give.
    """
    if settings.limit is not None:
        return {"sensitivities": {name: {"value": measured["sensitivity"]}}}
    results: Results = {
        kind: {key: dict(own) for key, own in amplitudes[kind].items()}
        for kind in AMPLITUDE_KINDS
        if kind in amplitudes
    }
    if "branching_fraction" not in measured:
        yields = {key: dict(own) for key, own in measured["yields"].items()}
        return ({"yields": yields} if yields else {}) | results
    total = dict(measured["branching_fraction"])
    fractions = results.get("fractions", {}) | results.get("parts", {})
    if fractions:
        products = {key: product(total, own) for key, own in fractions.items()}
        results["product_branching_fractions"] = products
    return {"branching_fractions": with_intermediates(name, total, fractions, settings)} | results
