"""Summing up the toys of a yield fit: pulls, bias, significances, limits and coverage."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from charmtag.core.arrays import Array, Table, take
from charmtag.stats.limits import upper_limit
from charmtag.toys.summary import summarise_pulls

PULL_EDGES = np.linspace(-5, 5, 26)
_BAND = {"-2": 0.0228, "-1": 0.1587, "median": 0.5, "+1": 0.8413, "+2": 0.9772}


def _limits(toys: Table, confidence: float, systematic: float = 0.0) -> Array:
    scans = zip(toys["yields"], toys["delta_nll"], strict=True)
    return np.array(
        [upper_limit({"yields": x, "delta_nll": y}, confidence, systematic) for x, y in scans]
    )


def _by_truth(toys: Table) -> Iterator[tuple[float, Table, Table]]:
    """Yield each true yield with all its toys, and with those whose fit is valid."""
    for truth in np.unique(toys["truth"]):
        own = take(toys, toys["truth"] == truth)
        yield float(truth), own, take(own, np.isfinite(own["value"]))


def summarise_yields(
    toys: Table, constants: Mapping[str, Any], confidence: float | None, observed: float | None
) -> dict[str, Any]:
    """`observed` is the data's significance."""
    study: dict[str, Any] = {"levels": []}
    for truth, own, valid in _by_truth(toys):
        miss = own["value"] - truth
        with np.errstate(divide="ignore", invalid="ignore"):
            pulls = miss / np.where(miss < 0, own["upper"], -own["lower"])
        level = {"truth": truth, **summarise_pulls([""], pulls[:, None])[""]}
        level["histogram"] = np.histogram(np.clip(pulls[np.isfinite(pulls)], -5, 5), PULL_EDGES)[0]
        study["levels"].append(level)
        if not len(valid["value"]):
            continue
        if confidence and "yields" in toys:
            level["coverage"] = np.mean(_limits(valid, confidence) >= truth)
        if constants:
            true, error = constants["true_count"], constants["pool_error"]
            scatter = valid["value"].std() / np.sqrt(len(valid["value"]))
            study["bias"] = {
                "value": valid["value"].mean() / true - 1,
                "mc_stat": np.hypot(error, scatter) / true,
            }
        elif truth == 0:
            found = valid["significance"]
            study["background_only"] = {
                "toys": len(found),
                "above_1_sigma": int(np.sum(found > 1)),
                "above_2_sigma": int(np.sum(found > 2)),
                "above_observed": None if observed is None else int(np.sum(found >= observed)),
            }
    return study


def expected_limits(toys: Table, confidence: float, systematic: float) -> dict[str, float]:
    """Return the median limit on the yield without signal, and its bands of 1σ and 2σ."""
    own = take(toys, (toys["truth"] == 0) & np.isfinite(toys["value"]))
    if "yields" not in own or not len(own["value"]):
        return {}
    limits = _limits(own, confidence, systematic)
    return {key: float(np.quantile(limits, share)) for key, share in _BAND.items()}
