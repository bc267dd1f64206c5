"""The errors of a fit that takes an event twice, once with each meson as the tag."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from charmtag.core.arrays import Table, group_labels
from charmtag.formats.candidates import EVENT_KEY


def variance_factor(table: Table, symmetric_modes: Sequence[int]) -> float:
    """Return the variance of the table's weighted count, over that for independent rows.

    Only the rows of `symmetric_modes`, the tags that are the signal's own decay, come in pairs.
    """
    weights, paired = table["weight"].astype(float), np.isin(table["mode"], symmetric_modes)
    if not paired.any():
        return 1.0
    by_event = np.bincount(group_labels([table[k][paired] for k in EVENT_KEY]), weights[paired])
    variance = by_event @ by_event + weights[~paired] @ weights[~paired]
    return float(np.clip(variance / (weights @ weights), 1, 2))


def with_variance_factor(fit: dict[str, Any], factor: float) -> dict[str, Any]:
    """Return the fit as if its NLL had been divided by `factor`."""
    if factor == 1 or not fit["valid"]:
        return fit
    errors = {key: fit["yield"][key] for key in ("stat", "lower", "upper") if key in fit["yield"]}
    fit = fit | {"yield": fit["yield"] | {key: n * factor**0.5 for key, n in errors.items()}}
    if "likelihood" in fit:
        fit["significance"] /= factor**0.5
        fit["likelihood"] = fit["likelihood"] | {
            "delta_nll": fit["likelihood"]["delta_nll"] / factor
        }
    return fit
