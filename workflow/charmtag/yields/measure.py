"""A yield and a purity from one spectrum, or net of its sideband regions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from charmtag.core.arrays import Table, length
from charmtag.core.errors import FitError
from charmtag.expressions import parse
from charmtag.formats.subsets import inside, passing
from charmtag.yields.counting import CountingFitter
from charmtag.yields.fit_1d import LineFitter, Window
from charmtag.yields.fit_2d import PlaneFitter
from charmtag.yields.regions import Regions
from charmtag.yields.settings import SpectrumSettings
from charmtag.yields.shapes.peaks import FEWEST_FOR_A_SHAPE, peak_size

_FEWEST_FOR_A_RESPONSE = 30


class Measurement:
    """Takes its shapes from the MC among `samples` in the signal region, or raises FitError.

    A 2D fit takes its Gaussians from the sample `fitted`.
    """

    def __init__(
        self,
        settings: SpectrumSettings,
        samples: Mapping[str, Table],
        fitted: str,
        windows: Sequence[Window],
        mode: str | None = None,
    ) -> None:
        self.settings, self.windows = settings, windows
        self.cuts = [region.keep for region in settings.regions.values()] or ["true"]
        samples = {key: self.in_range(own) for key, own in samples.items()}
        self.regions = Regions(settings, samples)
        central = {key: passing(own, self.cuts[0]) for key, own in samples.items()}
        if (
            count := length(passing(central[settings.signal.sample], settings.signal.keep))
        ) < FEWEST_FOR_A_SHAPE:
            raise FitError(f"only {count} MC candidates give the signal shape; add MC")
        self.fitter: PlaneFitter | LineFitter | CountingFitter
        self.look_alikes: list[tuple[float, float]] = []
        if settings.second:
            self.fitter = PlaneFitter(settings, central[fitted], central, windows)
            boxed = {
                key: passing(self.in_windows(own), settings.keep) for key, own in central.items()
            }
            for peak in settings.peaking.values():
                if length(passing(boxed[peak.sample], peak.keep)):
                    self.look_alikes.append(peak_size(peak, boxed[peak.sample]))
        else:
            kind = CountingFitter if settings.is_linear else LineFitter
            self.fitter = kind(settings, central, windows[0], mode)

    def in_range(self, table: Table) -> Table:
        for axis in self.settings.axes:
            table = inside(table, axis.variable, axis.range)
        return table

    def in_windows(self, table: Table) -> Table:
        for axis, window in zip(self.settings.axes, self.windows, strict=True):
            table = inside(table, axis.variable, window or axis.range)
        return table

    def _fit_region(self, table: Table, in_full: bool) -> dict[str, Any]:
        if isinstance(self.fitter, PlaneFitter):
            return self.fitter.fit(table, in_full)
        return self.fitter.fit(table)

    def fit(self, table: Table, in_full: bool = True) -> dict[str, Any]:
        endpoint = self.settings.argus_endpoint or np.inf
        beyond = sum(
            int(np.sum(parse(own.variable)(table) > endpoint)) for own in self.settings.axes
        )
        table = self.in_range(table)
        fits = [self._fit_region(passing(table, cut), in_full) for cut in self.cuts]
        result = self.regions.net(fits) if self.settings.regions else fits[0]
        if self.look_alikes and result["valid"]:
            result |= self._without_look_alikes(result)
        return result | {"beyond_endpoint": beyond}

    def _without_look_alikes(self, result: dict[str, Any]) -> dict[str, Any]:
        """In a 2D fit a peaking background has the signal's shape, and a share of its yield."""
        sizes, errors = np.array(self.look_alikes).T
        share = 1 / (1 + sizes.sum())
        scaled = {
            kind: {key: share * number for key, number in result[kind].items()}
            for kind in {"yield", "purity"} & result.keys()
        }
        scaled["yield"]["mc_stat"] = abs(scaled["yield"]["value"]) * share * np.linalg.norm(errors)
        return scaled

    def responses(self, signal_mc: Table) -> list[float]:
        """Return what each region's fit finds in signal MC, over the signal that it holds.

        Misreconstructed signal may count in part, and the sidebands hold more of it.
        """
        responses, signal_mc = [], self.in_range(signal_mc)
        for cut in self.cuts:
            table = passing(signal_mc, cut)
            counted = passing(self.in_windows(table), self.settings.signal.keep)["weight"]
            if len(counted) < _FEWEST_FOR_A_RESPONSE:
                responses.append(1.0)
                continue
            fit = self._fit_region(table, in_full=False)
            if not fit["valid"]:
                raise FitError(f"in the signal MC, {fit['problem']}")
            responses.append(fit["yield"]["value"] / counted.sum())
        return responses


def measure(
    settings: SpectrumSettings,
    samples: Mapping[str, Table],
    fitted: str,
    windows: Sequence[Window],
    mode: str | None = None,
) -> dict[str, Any]:
    """Fit the candidates of the sample `fitted` that pass the spectrum's own cut."""
    try:
        measurement = Measurement(settings, samples, fitted, windows, mode)
    except FitError as error:
        return {"valid": False, "problem": str(error)}
    return measurement.fit(passing(samples[fitted], settings.keep))
