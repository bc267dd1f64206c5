"""Toys of yield fits. Their candidates are drawn from the MC's, never from the fitted shapes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from charmtag.core.arrays import Array, Table, length, take
from charmtag.core.errors import FitError, warn
from charmtag.expressions import parse
from charmtag.formats.candidates import INCLUSIVE_MC, SIGNAL_MC
from charmtag.formats.subsets import passing
from charmtag.toys.settings import YieldStudy
from charmtag.yields.counting import SCAN_POINTS, CountingFitter
from charmtag.yields.measure import Measurement
from charmtag.yields.results import YieldFit
from charmtag.yields.shapes.peaks import weighted_values

Toy = dict[str, Any]


def _drawn(weights: Array, rng: np.random.Generator) -> Array:
    return np.repeat(np.arange(len(weights)), rng.poisson(np.maximum(weights, 0)))


class Resampled:
    """The truth of these toys is the fit of the whole pool, whose own fluctuation they share.

    How that fit differs from the pool's true signal is the method's bias.
    """

    def __init__(
        self, measurement: Measurement, study: YieldStudy, pool: Table, factors: Array
    ) -> None:
        self.measurement, self.scale = measurement, study.scale
        self.pool = measurement.in_range(pool)
        whole = measurement.fit(self.pool, in_full=False)
        if not whole["valid"]:
            raise FitError(f"the fit of the inclusive MC failed: {whole['problem']}; add MC")
        self.reference = whole["yield"]["value"]
        true = passing(
            measurement.in_windows(self.pool), study.truth or measurement.settings.signal.keep
        )
        counted = factors @ [parse(cut).passes(true) for cut in measurement.cuts] * true["weight"]
        scatter = np.sqrt(max(whole["yield"]["stat"] ** 2 - counted @ counted, 0))
        self.constants = {
            "true_count": self.scale * counted.sum(),
            "pool_error": self.scale * scatter,
        }

    def toys(self, rng: np.random.Generator) -> list[Toy]:
        table = take(self.pool, _drawn(self.scale * self.pool["weight"], rng))
        fit = self.measurement.fit(table | {"weight": np.ones(length(table))}, in_full=False)
        own = fit["yield"] if fit["valid"] else {"value": np.nan, "stat": np.nan}
        errors = {"lower": own.get("lower", -own["stat"]), "upper": own.get("upper", own["stat"])}
        return [{"truth": self.scale * self.reference, "value": own["value"], **errors}]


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
        assert isinstance(measurement.fitter, CountingFitter)
        self.fitter, settings = measurement.fitter, measurement.settings
        self.range, self.smoothing = settings.range, study.smoothing * np.ptp(settings.range)
        self.levels = [level * max(data_fit.signal.error(), 1) for level in study.injected]
        self.constants: dict[str, float] = {}
        mc = {key: passing(measurement.in_range(own), settings.keep) for key, own in mc.items()}

        def scaled(table: Table, count: float) -> tuple[Array, Array]:
            values, weights = weighted_values(settings, table)
            return values, weights * count / max(weights.sum(), 1e-300)

        counted = passing(measurement.in_windows(mc[SIGNAL_MC]), settings.signal.keep)["weight"]
        self.signal = scaled(mc[SIGNAL_MC], mc[SIGNAL_MC]["weight"].sum() / counted.sum())
        smooth = take(
            mc[INCLUSIVE_MC], ~parse(study.truth or settings.signal.keep).passes(mc[INCLUSIVE_MC])
        )
        self.peaks, sizes = [], data_fit.components
        for name, peak in settings.peaking.items():
            if name in sizes and peak.size != "relative":  # those come with the signal
                self.peaks.append(scaled(passing(mc[peak.sample], peak.keep), sizes[name]))
            if peak.sample == INCLUSIVE_MC:
                smooth = take(smooth, ~parse(peak.keep).passes(smooth))
        # Under a strong signal the fit may find no background, which would leave nothing to test.
        count = sizes.get("Chebyshev", 0.0)
        if "Chebyshev" in sizes and count < 1:
            count = smooth["weight"].sum()
        self.smooth = scaled(smooth, count)
        if not length(smooth):
            warn("the inclusive MC has no smooth background, so the toys have none")

    def toys(self, rng: np.random.Generator) -> list[Toy]:
        return [self._toy(level, rng) for level in self.levels]

    def _toy(self, level: float, rng: np.random.Generator) -> Toy:
        (low, high), pools = (
            self.range,
            [self.smooth, (self.signal[0], level * self.signal[1]), *self.peaks],
        )
        drawn = [values[_drawn(weights, rng)] for values, weights in pools]
        moved = (drawn[0] + self.smoothing * rng.standard_normal(len(drawn[0])) - low) % (
            2 * (high - low)
        )
        values = np.concatenate(
            [high - np.abs(moved - (high - low)), *drawn[1:]]
        )  # mirrored at both ends
        try:
            fit = self.fitter.count(values, np.ones(len(values)))[1]
        except FitError:
            failed = dict.fromkeys(("value", "lower", "upper", "significance"), np.nan)
            return {
                "truth": level,
                **failed,
                **dict.fromkeys(("yields", "delta_nll"), np.full(SCAN_POINTS, np.nan)),
            }
        own = {key: fit["yield"][key] for key in ("value", "lower", "upper")}
        return {"truth": level, **own, "significance": fit["significance"], **fit["likelihood"]}
