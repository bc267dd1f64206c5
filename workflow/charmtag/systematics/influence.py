"""How far each event moves a branching fraction, to first order.

Events are independent Poisson counts. So the variance of a result is the sum of the squares of
their influences, and that of a difference of two results is the same sum for the differences of
the influences. That holds however the two selections and the two fits are related.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table, group_labels, length, take
from charmtag.expressions import parse
from charmtag.formats.candidates import DATA, EVENT_KEY, SIGNAL_MC
from charmtag.formats.subsets import inside, passing
from charmtag.systematics.repeated_fits import SignalFit
from charmtag.yields.measure import Measurement
from charmtag.yields.model.channel import SpectrumChannel
from charmtag.yields.model.components import Events
from charmtag.yields.model.fit import SpectrumFit
from charmtag.yields.model.spaces import Observations
from charmtag.yields.recording import SIGNAL_YIELD
from charmtag.yields.results import YieldFit
from charmtag.yields.translation import events_of


class Influence(NamedTuple):
    """`shifts` (rows,) is the relative change of the result by each row of a sample's `table`."""

    sample: str
    table: Table
    shifts: Array


def on_the_yield(fit: SpectrumFit, events: Events) -> Array:
    """Return what each of the fitted `events` adds to the signal yield, with all shapes refitted.

    That is its weight times H⁻¹ ∂ln f/∂θ, with H the Hessian of the NLL.
    """
    model, channel = fit.models[""], fit.channels[""]
    places = Observations(
        model.space.points(events.values), events.weights, events.weights, 1, False
    )
    at_events = SpectrumChannel(model.terms, channel.parameters, places)
    expected, slopes = at_events.expectation(np.array([*fit.values.values()]))
    row = fit.inverse_hessian[channel.parameters.position(SIGNAL_YIELD)]
    return events.weights / channel.scale * (row @ (slopes / expected)[:, at_events.observed])


class _Refitted(Measurement):
    def influences(self, data: Table) -> Iterator[Influence]:
        """Yield those of each region's candidates on the net yield."""
        tables = [passing(self.in_range(data), cut) for cut in self.cuts]
        events = [events_of(self.settings, table) for table in tables]
        fits = list(self._fits(events))
        factors = self.regions.factors if self.settings.regions else np.ones(1)
        net = factors @ [fit.values[SIGNAL_YIELD] for fit in fits]
        for table, fitted, fit, factor in zip(tables, events, fits, factors, strict=True):
            if length(table):
                yield Influence(DATA, table, factor / net * on_the_yield(fit, fitted))


def _without_cp_tags(signal: SignalFit, table: Table) -> Table:
    table = passing(table, signal.counted.keep)
    return take(table, ~np.isin(table["mode"], signal.cp_tag_ids))


def _of_mc(signal: SignalFit, samples: Mapping[str, Table], fit: YieldFit) -> Iterator[Influence]:
    """Yield the influences through the efficiency, and through the measured sideband factors."""
    counted = signal.counted
    table = _without_cp_tags(
        signal, passing(counted.in_windows(samples[SIGNAL_MC]), counted.signal)
    )
    by_region = counted.membership(table) * table["weight"].astype(float)
    added = fit.region_factors() @ by_region
    yield Influence(SIGNAL_MC, table, -added / added.sum())
    in_data = np.array([region.signal.value for region in fit.regions.values()])
    in_mc = by_region.sum(axis=1) * (1 if fit.responses is None else fit.responses)
    nominal = np.array([region.factor for region in fit.regions.values()])
    for name, raised in fit.raised_factors.items():
        change = (raised @ in_data) / (raised @ in_mc) * (nominal @ in_mc) / (nominal @ in_data)
        slope = (change - 1) * fit.factors[name].value / fit.factors[name].error("mc_stat")
        factor = signal.spectrum.factors[name]
        table = passing(samples[factor.sample], factor.keep)
        for axis in signal.spectrum.axes:
            table = inside(table, axis.variable, axis.range)
        above, below = (
            parse(cut).passes(table) * table["weight"].astype(float)
            for cut in (factor.numerator, factor.denominator)
        )
        yield Influence(factor.sample, table, slope * (above / above.sum() - below / below.sum()))


def influences(
    signal: SignalFit, samples: Mapping[str, Table], fit: YieldFit, with_data: bool = True
) -> list[Influence]:
    """Return those of the selected `samples` on the branching fraction, given the stored `fit`.

    They leave out the MC's statistics in the fit's shapes, and the reweighting of the signal MC.
    """
    parts = list(_of_mc(signal, samples, fit))
    if with_data:
        refitted = _Refitted(signal.spectrum, samples, DATA, signal.windows)
        parts += refitted.influences(_without_cp_tags(signal, samples[DATA]))
    return parts


def variance_of_difference(
    before: Sequence[Influence], after: Sequence[Influence], are_independent: bool = False
) -> float:
    """Return that of two results from one sample. Rows of one event move them together."""
    if are_independent:
        return variance_of_difference(before, []) + variance_of_difference([], after)
    if not (parts := [*before, *after]):
        return 0.0
    events = group_labels([np.concatenate([p.table[key] for p in parts]) for key in EVENT_KEY])
    shifts = np.concatenate([-part.shifts for part in before] + [part.shifts for part in after])
    return float(np.sum(np.bincount(events, shifts) ** 2))
