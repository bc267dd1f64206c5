"""Summing up the pulls of many toys."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.results.collection import Results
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


def correct_biases(quoted: Results, pulls: Mapping[str, Any], threshold: float) -> Results:
    """Subtract mean pull × error wherever that mean is `threshold` of its own errors from 0."""
    quantities, corrected = quoted.by_key(), []
    for key, pull in pulls.items():
        fitted = pull["toys"] - pull["failed"]
        if fitted < 2:
            raise FitError("the bias correction's toy fits all failed; check the model")
        if abs(pull["mean"]) > threshold * pull["width"] / np.sqrt(fitted):
            quantity = quantities[key]
            value = quantity.value - pull["mean"] * quantity.statistical_error()
            corrected.append(quantity.with_numbers(value=value, uncorrected=quantity.value))
    return quoted.updated(corrected)
