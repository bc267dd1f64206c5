"""Summing up the pulls of many toys."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.results.estimates import Estimate
from charmtag.stats.minimiser import SAME_MINIMUM


def summarise_pulls(names: Sequence[str], pulls: Array) -> dict[str, dict[str, Any]]:
    """Return the mean and width of each column; a row with NaN is a failed toy."""
    good = pulls[np.isfinite(pulls).all(axis=1)]
    return {
        name: {
            "mean": column.mean() if len(good) else np.nan,
            "width": column.std(ddof=1) if len(good) > 1 else np.nan,
            "toys": len(pulls),
            "failed": len(pulls) - len(good),
        }
        for name, column in zip(names, good.T, strict=True)
    }


def summarise_random_starts(excess: Array) -> dict[str, int]:
    """Count the toys whose random starts found the same minimum, a lower one, or only higher."""
    checked = excess[np.isfinite(excess)]
    return {
        "toys": len(checked),
        "same": int(np.sum(np.abs(checked) <= SAME_MINIMUM)),
        "lower": int(np.sum(checked < -SAME_MINIMUM)),
        "higher": int(np.sum(checked > SAME_MINIMUM)),
    }


def correct_biases(
    quoted: dict[str, dict[str, Estimate]], pulls: Mapping[str, Any], threshold: float
) -> None:
    """Subtract mean pull × error wherever that mean is `threshold` of its own errors from 0."""
    for key, pull in pulls.items():
        kind, name = key.split(".", 1)
        fitted = pull["toys"] - pull["failed"]
        if fitted < 2:
            raise FitError("the bias correction's toy fits all failed; check the model")
        if abs(pull["mean"]) > threshold * pull["width"] / np.sqrt(fitted):
            own = quoted[kind][name]
            own["uncorrected"] = own["value"]
            own["value"] -= pull["mean"] * np.hypot(own["stat"], own["mc_stat"])
