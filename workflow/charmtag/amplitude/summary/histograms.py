"""Weighted histograms of the data and of a fit, with their pulls and their χ²."""

from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array
from charmtag.results.chi2 import Chi2Test, chi2_test
from charmtag.stats.counts import pulls

_LEAST_IN_A_BIN = 5


class Entries:
    """What each event adds to each bin.

    `values` and `factors` have the shape (orders, events), since an event may enter once for each
    order of its identical daughters. Its entries in one bin are added before they are squared.
    """

    def __init__(self, values: Array, factors: Array, edges: Array) -> None:
        self._size = size = len(edges) - 1
        kept = (values >= edges[0]) & (values <= edges[-1]) & np.isfinite(factors) & (factors != 0)
        events = np.nonzero(kept)[1]
        bins = np.minimum(np.searchsorted(edges, values[kept], side="right") - 1, size - 1)
        keys, places = np.unique(events * size + bins, return_inverse=True)
        sums = np.bincount(places, factors[kept], len(keys))
        counts = np.abs(sums) > 1e-9 * np.bincount(places, np.abs(factors[kept]), len(keys))
        (self._events, self._bins), self._factors = np.divmod(keys[counts], size), sums[counts]

    def sums(self, weights: Array, power: int = 1) -> Array:
        """Return each bin's sum of the events' `weights` times that `power` of their factors."""
        terms = weights[self._events] * self._factors**power
        return np.bincount(self._bins, terms, self._size).astype(float)


class Agreement(NamedTuple):
    """The data's sums in some bins, and what the fit expects of them.

    Attributes:
        variances: of the difference between the two.
        events: how many unweighted events each bin is worth.
    """

    observed: Array
    expected: Array
    variances: Array
    events: Array

    @classmethod
    def of(cls, data: Entries, weights: Array, mc: Entries, expected: Array) -> "Agreement":
        """`expected` is the number of data events for which each MC event stands.

        The data's variance is the one that the fit expects. But negative weights subtract a
        background whose shape the fit does not know, so with them it is the observed one.
        """
        if (weights < 0).any():
            variances, events = data.sums(weights**2, 2), data.sums(np.ones(len(weights)), 0)
        else:
            weight = np.sum(weights**2) / weights.sum()
            variances, events = weight * mc.sums(expected, 2), mc.sums(expected, 0) / weight
        variances += mc.sums(expected**2, 2)
        return cls(data.sums(weights), mc.sums(expected), variances, events)

    def pulls(self, are_counts: bool) -> Array:
        """Return the differences in units of their errors, or NaN where nothing is expected.

        For counts, that is the signed root of the Poisson deviance, which suits nearly empty bins.
        """
        variances = np.where(self.variances > 0, self.variances, np.nan)
        if not are_counts:
            return np.asarray((self.observed - self.expected) / np.sqrt(variances))
        per_event = self.expected / variances
        return pulls(self.observed * per_event, self.expected * per_event)

    def chi2(self) -> Chi2Test | None:
        """Return Pearson's χ², after joining bins until each holds five events.

        No degrees of freedom are taken off for the fit, which was not made to these bins.
        """
        starts, held = [0], 0.0
        for position, events in enumerate(self.events, 1):
            held += events
            if held >= _LEAST_IN_A_BIN:
                starts, held = [*starts, position], 0.0
        if len(starts) < 3:
            return None
        observed, expected, variances, _ = (np.add.reduceat(bins, starts[:-1]) for bins in self)
        return chi2_test(float(np.sum((observed - expected) ** 2 / variances)), len(observed))
