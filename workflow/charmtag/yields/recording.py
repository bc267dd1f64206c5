"""What the workflow keeps of a fit: its numbers and its plots, as they are stored."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.binning import round_bins
from charmtag.core.errors import FitError
from charmtag.results.quantity import Quantity
from charmtag.results.records import LikelihoodScan
from charmtag.stats import profiles
from charmtag.yields.convolution import convolution_of
from charmtag.yields.inference.quoting import parameter_rows
from charmtag.yields.inference.searches import asimov_profile
from charmtag.yields.model.components import SIGNAL, Windows
from charmtag.yields.model.fit import Measured, SpectrumFit
from charmtag.yields.results import FitPlot, Goodness, SmoothCurves, YieldFit
from charmtag.yields.settings import SpectrumSettings
from charmtag.yields.translation import JOINED

SIGNAL_YIELD = f"{SIGNAL}.yield"
_PLOT_BINS, _PLOT_BINS_FOR_FEW, _PLOT_BINS_IN_2D = 48, 28, 50
_FAR_AND_NEAR = np.sinh(np.linspace(-4.5, 4.5, 91))  # in errors
Part = TypeVar("Part", float, Array)


def _quantity(measured: Measured) -> Quantity:
    return Quantity(measured.value, stat=measured.error)


def _joined(components: Mapping[str, Part]) -> dict[str, Part]:
    found: dict[str, Part] = {}
    for key, part in components.items():
        name = JOINED.get(key, key)
        found[name] = found[name] + part if name in found else part
    return found


def needed_points(x: Array, curves: Array) -> Array:
    """Return which points suffice to draw `curves`, (curves, points), with straight lines.

    Those are off by at most 0.1% of the highest value. For a logarithmic scale, they are also
    within 2% of the curve itself, down to a tenth of an event.
    """
    sizes, places = np.abs(curves), np.arange(len(x))
    allowed = np.minimum(1e-3 * sizes.max(), 0.02 * np.maximum(sizes, 0.1))
    is_kept = (places % 64 == 0) | (places == places[-1])
    for stride in (32, 16, 8, 4, 2, 1):
        lines = np.array([np.interp(x, x[is_kept], curve[is_kept]) for curve in curves])
        pieces, is_off = np.cumsum(is_kept), (np.abs(lines - curves) > allowed).any(axis=0)
        is_kept |= np.isin(pieces, pieces[is_off]) & (places % stride == 0)
    return is_kept


def _smooth(fit: SpectrumFit, axis: int, category: str, bin_width: float) -> SmoothCurves:
    x, densities = fit.smooth_curves(axis, category)
    parts = {name: bin_width * density for name, density in _joined(densities).items()}
    kept = needed_points(x, np.array([sum(parts.values()), *parts.values()]))
    return SmoothCurves(x=x[kept], components={name: part[kept] for name, part in parts.items()})


def plots_of(
    fit: SpectrumFit, settings: SpectrumSettings, windows: Windows, category: str = ""
) -> list[FitPlot]:
    unbinned = _PLOT_BINS_FOR_FEW if settings.is_counting else _PLOT_BINS
    about = _PLOT_BINS_IN_2D if settings.second else unbinned
    bins = settings.bins_by_axis or [round_bins(*axis.range, about) for axis in settings.axes]
    plots = []
    for axis, window in enumerate(windows):
        curves = fit.curves(bins[axis], axis, category)
        plots.append(
            FitPlot(
                edges=curves.edges,
                counts=curves.counts,
                variances=curves.variances,
                total=curves.total,
                components=_joined(curves.components),
                window=window,
                smooth=_smooth(fit, axis, category, curves.edges[1] - curves.edges[0]),
            )
        )
    return plots


def yield_of(fit: SpectrumFit, with_profile: bool) -> YieldFit:
    """Return all that a toy needs of a valid fit. The profile may raise FitError."""
    signal = _quantity(fit.measured(SIGNAL_YIELD))
    if not with_profile:
        return YieldFit(valid=True, problem=None, signal_yield=signal)
    return _with_profile(signal, fit.interval(SIGNAL_YIELD), *fit.scan(SIGNAL_YIELD))


def _with_profile(
    signal: Quantity, errors: profiles.Interval, yields: Array, rises: Array
) -> YieldFit:
    lower, upper = errors
    return YieldFit(
        valid=True,
        problem=None,
        signal_yield=signal.with_numbers(stat=(upper - lower) / 2, lower=lower, upper=upper),
        significance=float(np.sqrt(2 * rises[0])) if signal.value > 0 else 0.0,
        likelihood=LikelihoodScan(yields=yields, delta_nll=rises),
    )


def with_net_profile(net: YieldFit, fits: Sequence[SpectrumFit], factors: Array) -> YieldFit:
    """Add the profile of the net yield, the sum of the regions' yields with their factors."""
    curves = []
    try:
        for fit, region, factor in zip(fits, net.regions.values(), factors, strict=True):
            yields = np.union1d(region.signal.value + region.signal.error() * _FAR_AND_NEAR, [0])
            curves.append((factor * yields, fit.profile(SIGNAL_YIELD, yields)))
        profile, best = profiles.of_a_sum(curves), net.signal.value
        errors = profiles.interval(profile, best, net.signal.error(), (-np.inf, np.inf))
        found = _with_profile(net.signal, errors, *profiles.scan(profile, best, errors, unit=1))
    except FitError as error:
        return YieldFit(valid=False, problem=str(error), regions=net.regions)
    return net.replace(**found.given("signal_yield", "significance", "likelihood"))


def in_full(
    fit: SpectrumFit, settings: SpectrumSettings, windows: Windows, raised: Mapping[str, float]
) -> YieldFit:
    """`raised` has each size that comes from MC, raised by its error."""
    shifts = [fit.response(SIGNAL_YIELD, name, value) for name, value in raised.items()]
    record, chi2 = yield_of(fit, settings.has_profile), fit.chi2()
    if settings.profile == "cls" and (scan := record.likelihood):
        asimov = asimov_profile(fit, SIGNAL_YIELD, scan.yields)
        record = record.replace(likelihood=scan.replace(asimov=asimov))
    purity, in_window = fit.purity(windows, raised=raised)
    rows = parameter_rows(fit)
    for name in settings.intervals:
        lower, upper = fit.interval(name)
        rows[name] = rows[name].replace(lower=lower, upper=upper)
    record = record.replace(
        signal_yield=record.signal.with_numbers(mc_stat=float(np.linalg.norm(shifts))),
        purity=_quantity(purity),
        in_window=in_window,
        components=_joined(fit.totals()),
        parameters=rows,
        goodness=Goodness(chi2=chi2.value, ndof=chi2.ndof),
        gaussians=settings.signal_gaussians,
    )
    if settings.signal_gaussians and (found := convolution_of(fit)):
        shift, width = _quantity(found.shift), _quantity(found.width)
        return record.replace(
            gaussians=found.gaussians, shift=shift, width=width, smearing=found.smearing()
        )
    return record
