"""Summing up the pulls of many toys."""

from collections.abc import Mapping, Sequence

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.results.collection import Results
from charmtag.results.studies import Pull, RandomStarts
from charmtag.stats.minimiser import SAME_MINIMUM


def summarise_pulls(names: Sequence[str], pulls: Array) -> dict[str, Pull]:
    """Return the mean and width of `pulls` (toys, names). A row with NaN is a failed toy."""
    valid = pulls[np.isfinite(pulls).all(axis=1)]
    return {
        name: Pull(
            mean=column.mean() if len(valid) else np.nan,
            width=column.std(ddof=1) if len(valid) > 1 else np.nan,
            toys=len(pulls),
            failed=len(pulls) - len(valid),
        )
        for name, column in zip(names, valid.T, strict=True)
    }


def summarise_random_starts(excess: Array) -> RandomStarts:
    """Count the toys whose random starts found the same minimum, a lower one, or only higher ones.

    `excess` (toys,) is their best NLL less that of the start at the truth, or NaN if not tried.
    """
    tried = excess[np.isfinite(excess)]
    return RandomStarts(
        toys=len(tried),
        same=int(np.sum(np.abs(tried) <= SAME_MINIMUM)),
        lower=int(np.sum(tried < -SAME_MINIMUM)),
        higher=int(np.sum(tried > SAME_MINIMUM)),
    )


def correct_biases(quoted: Results, pulls: Mapping[str, Pull], threshold: float) -> Results:
    """Subtract mean pull × error wherever that mean is more than `threshold` errors from 0."""
    quantities, corrected = quoted.by_key(), []
    for key, pull in pulls.items():
        if pull.toys - pull.failed < 2:
            raise FitError("the bias correction's toy fits all failed; check the model")
        if abs(pull.mean) > threshold * pull.error_of_mean:
            quantity = quantities[key]
            value = quantity.value - pull.mean * quantity.statistical_error()
            corrected.append(quantity.with_numbers(value=value, uncorrected=quantity.value))
    return quoted.updated(corrected)
