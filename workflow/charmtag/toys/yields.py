"""Toys of yield fits. Their candidates are drawn from the MC's, never from the fitted shapes."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table, length, take
from charmtag.core.errors import FitError, warn
from charmtag.expressions import parse
from charmtag.formats.candidates import INCLUSIVE_MC, SIGNAL_MC
from charmtag.formats.subsets import passing
from charmtag.stats.profiles import SCAN_POINTS
from charmtag.toys.settings import YieldStudy
from charmtag.yields.measure import Measurement
from charmtag.yields.model.components import SIGNAL, Events
from charmtag.yields.results import YieldFit
from charmtag.yields.translation import events_of

# In the bootstrap, a sample with more candidates than this many pools is thinned, to save time.
# That raises the variance by a few per cent at most.
_LARGEST_IN_POOLS = 50


class Toy(NamedTuple):
    truth: float
    fit: YieldFit


def table_of(toys: Sequence[Toy], with_scans: bool) -> Table:
    """Return a row for each toy. One whose fit failed has NaN in all but its `truth`."""
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(("value", "lower", "upper"), ())
    if with_scans:
        shapes |= {"significance": (), "yields": (SCAN_POINTS,), "delta_nll": (SCAN_POINTS,)}
    table = {key: np.full((len(toys), *shape), np.nan) for key, shape in shapes.items()}
    for row, (_, fit) in enumerate(toys):
        if signal := fit.signal_yield:
            table["value"][row] = signal.value
            table["lower"][row] = -signal.error() if signal.lower is None else signal.lower
            table["upper"][row] = signal.error() if signal.upper is None else signal.upper
        if with_scans and fit.likelihood:
            table["significance"][row] = fit.significance
            table["yields"][row] = fit.likelihood.yields
            table["delta_nll"][row] = fit.likelihood.delta_nll
    return {"truth": np.array([toy.truth for toy in toys]), **table}


def study_tables(
    measurement: Measurement,
    study: YieldStudy,
    mc: Mapping[str, Table],
    data_fit: YieldFit,
    cp_tag_ids: Sequence[int],
    streams: Iterable[np.random.Generator],
    replicas: Sequence[np.random.Generator] = (),
) -> dict[str, Table]:
    """Return the `toys` that these streams give, and the `constants` of the study.

    For resampled toys, each stream among `replicas` gives one bootstrap replica of the MC.
    """
    source: Injected | Resampled
    if study.injected:
        source = Injected(measurement, study, mc, data_fit)
    else:
        source = Resampled(measurement, study, mc, data_fit, cp_tag_ids)
        if replicas:
            source.constants["pool_error"] = source.pool_error(replicas)
    toys = [toy for rng in streams for toy in source.toys(rng)]
    return {
        "toys": table_of(toys, bool(study.injected)),
        "constants": {key: np.array(value) for key, value in source.constants.items()},
    }


def _drawn(weights: Array, rng: np.random.Generator) -> Array:
    return np.repeat(np.arange(len(weights)), rng.poisson(np.maximum(weights, 0)))


def _replica(table: Table, most: int, rng: np.random.Generator) -> Table:
    """Return a Poisson bootstrap of the rows, with about `most` of them at most."""
    share = min(most / max(length(table), 1), 1.0)
    drawn = take(table, _drawn(np.full(length(table), share), rng))
    return drawn | {"weight": drawn["weight"] / share}


class Resampled:
    """The truth of these toys is the fit of the whole pool, whose own fluctuation they share.

    How that fit differs from the pool's true signal is the method's bias.
    """

    def __init__(
        self,
        measurement: Measurement,
        study: YieldStudy,
        mc: Mapping[str, Table],
        data_fit: YieldFit,
        cp_tag_ids: Sequence[int] = (),
    ) -> None:
        self.measurement, self.study, self.scale = measurement, study, study.scale
        self._mc, self._data_fit, self._cp_tag_ids = mc, data_fit, cp_tag_ids
        settings = measurement.settings
        pool = passing(measurement.in_range(mc[INCLUSIVE_MC]), settings.keep)
        self.pool = take(pool, ~np.isin(pool["mode"], cp_tag_ids))
        whole = measurement.fit(self.pool, in_full=False)
        if not whole.valid:
            raise FitError(f"the fit of the inclusive MC failed: {whole.problem}; add MC")
        self.reference = whole.signal.value
        true = passing(measurement.in_windows(self.pool), study.truth or settings.signal.keep)
        factors = measurement.regions.factors if settings.regions else np.ones(1)
        factors = factors if data_fit.responses is None else factors * data_fit.responses
        counted = factors @ [parse(cut).passes(true) for cut in measurement.cuts] * true["weight"]
        self.true_count = float(counted.sum())
        self.constants = {"true_count": self.scale * self.true_count}

    def pool_error(self, streams: Iterable[np.random.Generator]) -> float:
        """Return how far the fitted less the true count would scatter among other MC samples.

        Each replica redraws the candidates of all samples, and takes its shapes, sizes and factors
        from those. The fit's own error cannot tell this: what the fit counts and the true signal
        fluctuate together only in part, as when a peak is tied to the signal's yield.
        """
        nominal, ratios = self.measurement, []
        most = _LARGEST_IN_POOLS * length(self._mc[INCLUSIVE_MC])
        for rng in streams:
            mc = {key: _replica(table, most, rng) for key, table in self._mc.items()}
            with suppress(FitError):
                measurement = Measurement(
                    nominal.settings, mc, INCLUSIVE_MC, nominal.windows, self.study.mode
                )
                found = Resampled(measurement, self.study, mc, self._data_fit, self._cp_tag_ids)
                ratios += [found.reference / found.true_count] if found.true_count else []
        scatter = float(np.std(ratios, ddof=1)) if len(ratios) > 1 else np.nan
        return scatter * abs(self.constants["true_count"])

    @cached_property
    def _at_scale(self) -> Measurement:
        """The measurement of a toy, whose `fixed` peaks grow with its size."""
        nominal = self.measurement
        if self.scale == 1:
            return nominal
        mc = {key: rows | {"weight": self.scale * rows["weight"]} for key, rows in self._mc.items()}
        return Measurement(nominal.settings, mc, INCLUSIVE_MC, nominal.windows, self.study.mode)

    def toys(self, rng: np.random.Generator) -> list[Toy]:
        table = take(self.pool, _drawn(self.scale * self.pool["weight"], rng))
        fit = self._at_scale.fit(table | {"weight": np.ones(length(table))}, in_full=False)
        return [Toy(self.scale * self.reference, fit)]


class Injected:
    """As much background as the data have, and each of several amounts of signal.

    The smooth background's candidates are smeared, or every toy would repeat their fluctuations.
    """

    def __init__(
        self,
        measurement: Measurement,
        study: YieldStudy,
        mc: Mapping[str, Table],
        data_fit: YieldFit,
    ) -> None:
        self.measurement, settings = measurement, measurement.settings
        self.low, self.high = np.transpose([axis.range for axis in settings.axes])
        self.smoothing = study.smoothing * (self.high - self.low)
        self.levels = [level * max(data_fit.signal.error(), 1) for level in study.injected]
        self.constants: dict[str, float] = {}
        mc = {key: passing(measurement.in_range(table), settings.keep) for key, table in mc.items()}

        def scaled(table: Table, count: float) -> Events:
            events = events_of(settings, table)
            return Events(events.values, events.weights * count / max(events.weights.sum(), 1e-300))

        counted = passing(measurement.in_windows(mc[SIGNAL_MC]), settings.signal.keep)["weight"]
        self.signal = scaled(mc[SIGNAL_MC], mc[SIGNAL_MC]["weight"].sum() / counted.sum())
        smooth = take(
            mc[INCLUSIVE_MC], ~parse(study.truth or settings.signal.keep).passes(mc[INCLUSIVE_MC])
        )
        self.peaks, sizes = [], data_fit.components
        for name, peak in settings.peaking.items():
            if name in sizes and not peak.is_relative:  # those come with the signal
                self.peaks.append(scaled(passing(mc[peak.sample], str(peak.keep)), sizes[name]))
            if peak.sample == INCLUSIVE_MC:
                smooth = take(smooth, ~parse(str(peak.keep)).passes(smooth))
        count = sum(size for name, size in sizes.items() if name not in (SIGNAL, *settings.peaking))
        # Under a strong signal the fit may find no background, which would leave nothing to test.
        if settings.smooth_background and count < 1:
            count = smooth["weight"].sum()
        self.smooth = scaled(smooth, count)
        if not length(smooth):
            warn("the inclusive MC has no smooth background, so the toys have none")

    def toys(self, rng: np.random.Generator) -> list[Toy]:
        return [self._toy(level, rng) for level in self.levels]

    def _toy(self, level: float, rng: np.random.Generator) -> Toy:
        pools = [(self.smooth, 1.0), (self.signal, level), *((peak, 1.0) for peak in self.peaks)]
        smooth, *others = (
            pool.values[_drawn(factor * pool.weights, rng)] for pool, factor in pools
        )
        span = self.high - self.low
        moved = (smooth + self.smoothing * rng.standard_normal(smooth.shape) - self.low) % (
            2 * span
        )
        values = np.concatenate(
            [self.high - np.abs(moved - span), *others]
        )  # mirrored at both ends
        return Toy(level, self.measurement.fit_events([Events(values)], in_full=False))
