"""Summing up the toys of a yield fit: pulls, bias, significances, limits and coverage."""

from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table, length, take
from charmtag.results.quantity import Quantity
from charmtag.results.studies import BackgroundToys, YieldLevel, YieldStudyResults
from charmtag.stats.limits import upper_limit
from charmtag.toys.summary import summarise_pulls

_PULL_EDGES = np.linspace(-5, 5, 26)
_QUANTILES = {"-2": 0.0228, "-1": 0.1587, "median": 0.5, "+1": 0.8413, "+2": 0.9772}


class FittedToys(NamedTuple):
    """All toys of one study of the yield fit `fit`.

    Attributes:
        toys: a row for each, with its `truth`, and the fitted `value`, `lower` and `upper`. After a
            fit with fixed shapes also its `significance`, and its scan as `yields` and `delta_nll`.
        constants: for toys that resample the MC, its `true_count`, and as `pool_error` the
            scatter of the fitted about the true count among MC samples of this size.
    """

    fit: str
    toys: Table
    constants: Table


def _limits(toys: Table, confidence: float, systematic: float = 0.0) -> Array:
    scans = zip(toys["yields"], toys["delta_nll"], strict=True)
    return np.array(
        [upper_limit({"yields": x, "delta_nll": y}, confidence, systematic) for x, y in scans]
    )


def _level(truth: float, toys: Table) -> YieldLevel:
    miss = toys["value"] - truth
    with np.errstate(divide="ignore", invalid="ignore"):
        pulls = miss / np.where(miss < 0, toys["upper"], -toys["lower"])
    shown = np.clip(pulls[np.isfinite(pulls)], _PULL_EDGES[0], _PULL_EDGES[-1])
    pull = summarise_pulls([""], pulls[:, None])[""]
    histogram = np.histogram(shown, _PULL_EDGES)[0].tolist()
    return YieldLevel(**pull.given(), truth=truth, histogram=histogram)


def _bias(values: Array, constants: Table) -> Quantity:
    true, scatter = float(constants["true_count"]), values.std() / np.sqrt(len(values))
    error = np.hypot(float(constants["pool_error"]), scatter)
    return Quantity(values.mean() / true - 1, mc_stat=error / true)


def _background_only(significances: Array, observed: float | None) -> BackgroundToys:
    return BackgroundToys(
        toys=len(significances),
        above_1_sigma=int(np.sum(significances > 1)),
        above_2_sigma=int(np.sum(significances > 2)),
        above_observed=None if observed is None else int(np.sum(significances >= observed)),
    )


def summarise_yields(
    study: FittedToys, confidence: float | None, observed: float | None
) -> YieldStudyResults:
    """Sum up a study, given a search's `confidence` and the data's significance `observed`."""
    found, levels = YieldStudyResults(fit=study.fit, levels=[]), []
    for truth in np.unique(study.toys["truth"]):
        toys = take(study.toys, study.toys["truth"] == truth)
        valid = take(toys, np.isfinite(toys["value"]))
        levels.append(_level(truth, toys))
        if not length(valid):
            continue
        if confidence and "yields" in toys:
            levels[-1] = levels[-1].replace(coverage=np.mean(_limits(valid, confidence) >= truth))
        if study.constants:
            found = found.replace(bias=_bias(valid["value"], study.constants))
        elif truth == 0:
            found = found.replace(background_only=_background_only(valid["significance"], observed))
    return found.replace(levels=levels)


def expected_limits(toys: Table, confidence: float, systematic: float) -> dict[str, float]:
    """Return the median limit on the yield without signal, and its bands of 1σ and 2σ.

    Each toy's likelihood is smeared by the relative uncertainty `systematic`.
    """
    without_signal = take(toys, (toys["truth"] == 0) & np.isfinite(toys["value"]))
    if "yields" not in toys or not length(without_signal):
        return {}
    limits = _limits(without_signal, confidence, systematic)
    return {key: float(np.quantile(limits, share)) for key, share in _QUANTILES.items()}
