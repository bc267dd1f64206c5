"""From the settings of a workflow's fit and its tables of candidates to a model's components."""

from collections.abc import Mapping

import numpy as np

from charmtag.core.arrays import Table, length
from charmtag.core.errors import FitError
from charmtag.expressions import parse
from charmtag.formats.subsets import passing
from charmtag.yields.model.assembly import FEWEST_FOR_A_SHAPE
from charmtag.yields.model.components import SIGNAL, Component, Events, Spectrum, Windows
from charmtag.yields.peaks import peak_size, peaks_of, without_mc
from charmtag.yields.settings import Peak, SpectrumSettings
from charmtag.yields.shapes.settings import ShapeSettings, SizeSettings

# The components of Phys. Rev. D 110, 092006 (2024), Section IV, which results join by these names.
JOINED = {"BG-I_first": "BG-I", "BG-I_second": "BG-I"}
_NOT_NEGATIVE, _UNBOUNDED = SizeSettings(bounds=(0, None)), SizeSettings(bounds=(None, None))


def events_of(settings: SpectrumSettings, table: Table) -> Events:
    columns = [parse(axis.variable)(table) for axis in settings.axes]
    return Events(np.stack(columns, axis=1), table["weight"])


def spectrum_of(
    settings: SpectrumSettings,
    data: Table,
    mc: Mapping[str, Table],
    windows: Windows = (),
    mode: str | None = None,
) -> Spectrum:
    """Return the events of `data` with the components that `settings` state, or raise FitError.

    `mc` has the samples by name, cut to the range and to the signal region. The signal's yield
    counts within `windows`. `mode` is the tag mode, which decides on the peaks.
    """
    has_background = bool(settings.smooth_background) and not settings.is_two_mbc
    components = {
        SIGNAL: Component(
            settings.signal_shape,
            SizeSettings() if has_background else _NOT_NEGATIVE,
            _shape_events(settings, SIGNAL, mc, settings.signal.sample, settings.signal.keep),
            windows,
        )
    }
    if settings.is_two_mbc:
        components |= _mbc_backgrounds(settings)
    elif smooth := settings.smooth_background:
        name, shape = smooth
        components[name] = Component(
            shape, mc=_shape_events(settings, name, mc, shape.sample, shape.keep)
        )
    peaks = peaks_of(settings, mode)
    shapeless = without_mc(peaks, mc)
    for name, peak in peaks.items():
        if name not in shapeless:
            events = None if peak.keep is None else passing(mc[peak.sample], peak.keep)
            components[name] = Component(
                peak,
                _size(settings, peak, mc),
                None if events is None else events_of(settings, events),
            )
        elif settings.replaces_smooth_background(name):
            components[name] = Component(ShapeSettings(shape="bernstein:0"))
    if not (settings.smooth_background or any(peak.is_floating for peak in peaks.values())):
        raise FitError("the background has no shape in this mode; give the fit a background")
    ranges = [axis.range for axis in settings.axes]
    return Spectrum(events_of(settings, data), ranges, components, settings.bins_by_axis)


def _shape_events(
    settings: SpectrumSettings, name: str, mc: Mapping[str, Table], sample: str | None, keep: str
) -> Events | None:
    if sample is None:
        return None
    table = passing(mc[sample], keep)
    if length(table) < FEWEST_FOR_A_SHAPE:
        raise FitError(f"only {length(table)} MC candidates give the {name} shape; add MC")
    return events_of(settings, table)


def _size(settings: SpectrumSettings, peak: Peak, mc: Mapping[str, Table]) -> SizeSettings:
    if isinstance(peak.size, SizeSettings):
        return peak.size
    if peak.size == "floating":
        # Few events cannot afford a negative peak, while many should not be biased by a bound.
        return _NOT_NEGATIVE if settings.is_counting or settings.second else _UNBOUNDED
    # All candidates give the shape, but only the fitted ones a known size.
    size = peak_size(peak, passing(mc[peak.sample], settings.keep)).value
    return SizeSettings(value=size, relative_to=SIGNAL if peak.size == "relative" else None)


def _mbc_backgrounds(settings: SpectrumSettings) -> dict[str, Component]:
    """BG-I has one side right, BG-II particles given to the wrong meson, and BG-III neither."""
    endpoint, right = {"endpoint": settings.argus_endpoint}, {"shape": f"same_as:{SIGNAL}"}
    first, second = (
        {"shape": "argus", "parameters": endpoint | {"slope": {"shared": name}}}
        for name in ("first_slope", "second_slope")
    )
    shapes = {
        "BG-I_first": right | {"second": second},
        "BG-I_second": first | {"second": right},
        "BG-II": {"shape": "diagonal", "parameters": endpoint},
        "BG-III": first | {"second": second},
    }
    return {name: Component(ShapeSettings.model_validate(keys)) for name, keys in shapes.items()}
