"""The errors of a fit that takes an event twice, once with each meson as the tag."""

from collections.abc import Sequence

import numpy as np

from charmtag.core.arrays import Table, group_labels
from charmtag.formats.candidates import EVENT_KEY
from charmtag.yields.results import YieldFit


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


def with_variance_factor(fit: YieldFit, factor: float) -> YieldFit:
    """Return the fit as if its NLL had been divided by `factor`."""
    if factor == 1 or not fit.valid:
        return fit
    errors = {key: getattr(fit.signal, key) for key in ("stat", "lower", "upper")}
    wider = {key: error * factor**0.5 for key, error in errors.items() if error is not None}
    fit = fit.replace(signal_yield=fit.signal.with_numbers(**wider))
    if fit.likelihood is None or fit.significance is None:
        return fit
    scan = fit.likelihood.replace(delta_nll=fit.likelihood.delta_nll / factor)
    scan = scan if scan.asimov is None else scan.replace(asimov=scan.asimov / factor)
    return fit.replace(significance=fit.significance / factor**0.5, likelihood=scan)
