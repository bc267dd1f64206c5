"""A yield and a purity from one spectrum, or net of its sideband regions."""

from collections.abc import Iterator, Mapping

import numpy as np

from charmtag.core.arrays import Table, length
from charmtag.core.errors import FitError
from charmtag.expressions import parse
from charmtag.formats.subsets import inside, passing
from charmtag.yields import recording
from charmtag.yields.convolution import convolved_as_in_projections, with_needed_gaussians
from charmtag.yields.model.components import SIGNAL, Events, Windows
from charmtag.yields.model.fit import Measured, SpectrumFit
from charmtag.yields.model.starts import model_of
from charmtag.yields.peaks import peak_size, peaks_of, without_mc
from charmtag.yields.regions import Regions
from charmtag.yields.results import YieldFit
from charmtag.yields.settings import SpectrumSettings
from charmtag.yields.translation import events_of, spectrum_of

_FEWEST_FOR_A_RESPONSE = 30


class Measurement:
    """Takes its shapes from the MC among `samples` in the signal region, or raises FitError.

    The sample `fitted` gives the starts of the shapes, and the Gaussians of a fit of two M_BC.
    `windows` has one entry for each axis.
    """

    def __init__(
        self,
        settings: SpectrumSettings,
        samples: Mapping[str, Table],
        fitted: str,
        windows: Windows,
        mode: str | None = None,
    ) -> None:
        self.settings, self.windows = settings, windows
        self.cuts = [region.keep for region in settings.regions.values()] or ["true"]
        samples = {key: self.in_range(table) for key, table in samples.items()}
        self.regions = Regions(settings, samples)
        central = {key: passing(table, self.cuts[0]) for key, table in samples.items()}
        spectrum = spectrum_of(settings, central[fitted], central, windows, mode)
        if settings.is_two_mbc and settings.signal_gaussians:
            shape = convolved_as_in_projections(settings, central[fitted], central)
            spectrum = spectrum.with_shape(SIGNAL, shape)
        self.model = model_of(spectrum)
        self._net_share = self._net_share_of_the_signal(samples)
        self._left_out = without_mc(peaks_of(settings, mode), central)
        self._sizes = [self._sizes_from_mc(samples, cut) for cut in self.cuts]
        self._look_alikes = {
            name: peak_size(peak, passing(self.in_windows(central[peak.sample]), settings.keep))
            for name, peak in settings.peaking.items()
            if settings.is_look_alike(name)
        }

    def _sizes_from_mc(self, samples: Mapping[str, Table], region: str) -> dict[str, Measured]:
        """Return them by their parameters' names. Every region has the signal region's ratios."""
        sizes = {}
        for name, peak in self.settings.peaking.items():
            if name in self.model.components and peak.size in ("fixed", "relative"):
                key, cut = ("yield", region) if peak.size == "fixed" else ("ratio", self.cuts[0])
                table = passing(samples[peak.sample], f"({cut}) && ({self.settings.keep})")
                sizes[f"{name}.{key}"] = peak_size(peak, table)
        return sizes

    def _net_share_of_the_signal(self, samples: Mapping[str, Table]) -> float:
        """Return what the sidebands' subtraction leaves of the signal, whose tails lie in them."""
        signal = self.settings.signal
        if not (self.settings.regions and signal.sample):
            return 1.0
        true = passing(self.in_windows(samples[signal.sample]), signal.keep)
        counts = np.array([passing(true, cut)["weight"].sum(dtype=float) for cut in self.cuts])
        return float(self.regions.factors @ counts / counts[0]) if counts[0] > 0 else 1.0

    def in_range(self, table: Table) -> Table:
        for axis in self.settings.axes:
            table = inside(table, axis.variable, axis.range)
        return table

    def in_windows(self, table: Table) -> Table:
        for axis, window in zip(self.settings.axes, self.windows, strict=True):
            table = inside(table, axis.variable, window or axis.range)
        return table

    def _fits(self, regions: list[Events]) -> Iterator[SpectrumFit]:
        """Sidebands have the signal region's signal shape, except for a 1D template's Gaussians."""
        shape: dict[str, float] = {}
        for events, sizes in zip(regions, self._sizes, strict=True):
            is_central = events is regions[0]
            fixed = {} if is_central else shape | {name: size.value for name, size in sizes.items()}
            yield (fit := with_needed_gaussians(self.model, events, fixed))
            is_refitted = self.settings.signal.has_template and not self.settings.second
            if is_central and fit.is_valid and not is_refitted:
                shape = {name: fit.values[name] for name in self.model.terms[0].shape_names}

    def _record(self, fit: SpectrumFit, sizes: Mapping[str, Measured], in_full: bool) -> YieldFit:
        try:
            if fit.problem:
                raise FitError(fit.problem)
            if not in_full:
                return recording.yield_of(fit, self.settings.has_profile)
            raised = {name: size.value + size.error for name, size in sizes.items()}
            record = recording.in_full(fit, self.settings, self.windows, raised)
        except FitError as error:
            record = YieldFit(valid=False, problem=str(error))
        plots = recording.plots_of(fit, self.settings, self.windows) if in_full else []
        return record.replace(peaks_without_mc=self._left_out, plots=plots)

    def fit_events(self, regions: list[Events], in_full: bool = True) -> YieldFit:
        """Fit each region's events. Toys need only the yield, and no fit `in_full`."""
        fits = list(self._fits(regions))
        records = [self._record(*pair, in_full) for pair in zip(fits, self._sizes, strict=True)]
        record = self.regions.net(records) if self.settings.regions else records[0]
        if self.settings.regions and record.purity:
            record = record.replace(purity=record.purity.scaled(1 / self._net_share))
        if self.settings.regions and self.settings.has_profile and record.valid and in_full:
            record = recording.with_net_profile(record, fits, self.regions.factors)
        return self._without_look_alikes(record) if self._look_alikes and record.valid else record

    def fit(self, table: Table, in_full: bool = True) -> YieldFit:
        endpoint = self.settings.argus_endpoint or np.inf
        beyond = sum(
            int(np.sum(parse(axis.variable)(table) > endpoint)) for axis in self.settings.axes
        )
        table = self.in_range(table)
        regions = [events_of(self.settings, passing(table, cut)) for cut in self.cuts]
        return self.fit_events(regions, in_full).replace(beyond_endpoint=beyond)

    def _without_look_alikes(self, record: YieldFit) -> YieldFit:
        """In two M_BC a relative peak has the signal's shape, and a share of its yield."""
        sizes, errors = np.transpose([*self._look_alikes.values()])
        share = float(1 / (1 + sizes.sum()))
        signal = record.signal.scaled(share)
        error = np.hypot(signal.error("mc_stat"), signal.value * share * np.linalg.norm(errors))
        look_alikes = {
            name: signal.scaled(size.value).with_numbers(
                mc_stat=abs(signal.value) * share * size.error
            )
            for name, size in self._look_alikes.items()
        }
        signal = signal.with_numbers(mc_stat=float(error))
        record = record.replace(signal_yield=signal, look_alikes=look_alikes)
        if scan := record.likelihood:
            record = record.replace(likelihood=scan.replace(yields=share * scan.yields))
        return record.replace(purity=record.purity.scaled(share)) if record.purity else record

    def responses(self, signal_mc: Table) -> list[float]:
        """Return what each region's fit finds in signal MC, over the signal that it holds.

        Misreconstructed signal may count in part, and the sidebands hold more of it.
        """
        tables = [passing(self.in_range(signal_mc), cut) for cut in self.cuts]
        counted = [passing(self.in_windows(table), self.settings.signal.keep) for table in tables]
        fits = self._fits([events_of(self.settings, table) for table in tables])
        responses = []
        for fit, true in zip(fits, counted, strict=True):
            if length(true) < _FEWEST_FOR_A_RESPONSE:
                responses.append(1.0)
            elif fit.is_valid:
                responses.append(fit.values[recording.SIGNAL_YIELD] / true["weight"].sum())
            else:
                raise FitError(f"in the signal MC, {fit.problem}")
        return responses


def measure(
    settings: SpectrumSettings,
    samples: Mapping[str, Table],
    fitted: str,
    windows: Windows,
    mode: str | None = None,
) -> YieldFit:
    """Fit the candidates of the sample `fitted` that pass the spectrum's own cut."""
    try:
        measurement = Measurement(settings, samples, fitted, windows, mode)
    except FitError as error:
        return YieldFit(valid=False, problem=str(error))
    return measurement.fit(passing(samples[fitted], settings.keep))
