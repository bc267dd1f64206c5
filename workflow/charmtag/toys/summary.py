"""Summing up the pulls of many toys."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from charmtag.arrays import Array
from charmtag.minimiser import SAME_MINIMUM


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
