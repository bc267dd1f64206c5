"""Checking a spectrum, and finding where its fit should start: above all, where its peaks are."""

from dataclasses import replace

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError, InputError
from charmtag.yields.model.assembly import SpectrumModel, label_of, summed
from charmtag.yields.model.components import Component, Events, Range, Spectrum
from charmtag.yields.model.grid import Grid
from charmtag.yields.model.shaping import Factor, factors_of
from charmtag.yields.model.solving import solve
from charmtag.yields.model.templates import median_and_width
from charmtag.yields.shapes.base import Guess, names_of
from charmtag.yields.shapes.custom import Custom
from charmtag.yields.shapes.settings import FLOATING

_SEARCH_BINS = 4096
_HALF_BOXES = np.unique(np.geomspace(1, _SEARCH_BINS / 4, 26).astype(int))  # in bins
_SIGMAS_IN_A_HALF_BOX = 1.7  # for a Gaussian, the box that stands out most from its sidebands
_WIDTHS = ("sigma", "sigma_low", "sigma_high")
_BACKGROUND_BINS = {1: [128], 2: [20, 20]}


def model_of(spectrum: Spectrum, category: str = "") -> SpectrumModel:
    """Return the model of a spectrum, with the names of its parameters below `category`.

    It raises InputError for settings that cannot be fitted, and FitError if the MC gives no shape.
    """
    spectrum = _checked(spectrum, category)
    guesses: dict[str, list[Guess]] = {}
    unlocated: list[tuple[str, Factor]] = []
    for name, component in spectrum.components.items():
        label, axes = label_of(category, name), len(spectrum.ranges)
        factors = factors_of(label, component.shape, component.mc, axes)
        guesses[name] = [_guess(factor, spectrum) for factor in factors]
        unlocated += [(name, factor) for factor in factors if _is_unlocated(factor)]
    # A peak whose place is known must not be taken for one of the others.
    unlocated.sort(key=lambda item: _stated(item[1], "mean") is None)
    for k, (name, factor) in enumerate(unlocated):
        guess = guesses[name][factor.axis]
        position, width = _stated(factor, "mean"), _stated(factor, *_WIDTHS)
        if position is None or width is None:
            excess = _excess(spectrum, guesses, {name for name, _ in unlocated[k:]}, factor.axis)
            # A few events' worth of variance keeps lone events from looking like a peak.
            least = 3 * float(np.mean(spectrum.data.weights**2)) if len(spectrum.data) else 1.0
            position, width = _strongest_peak(factor, guess, *excess, least or 1.0)
        guesses[name][factor.axis] = guess._replace(position=position, width=width)
    return SpectrumModel(spectrum, guesses, category)


def _checked(spectrum: Spectrum, category: str) -> Spectrum:
    """Return the spectrum with only the events in its range."""
    ranges, components = spectrum.ranges, {}
    if len(ranges) not in (1, 2) or not all(np.isfinite(r).all() and r[0] < r[1] for r in ranges):
        raise InputError(f"{list(ranges)} is no range to fit; give one or two, lower edge first")
    if spectrum.bins and (len(spectrum.bins) != len(ranges) or min(spectrum.bins) < 2):
        raise InputError("bins: give a number for each variable, and at least 2")
    if not spectrum.components:
        raise InputError("the fit has no components; add a signal or a background")
    for name, component in spectrum.components.items():
        label, mc = label_of(category, name), component.mc
        if mc is None and component.shape.has_template:
            raise InputError(f"{label}: a template needs MC; give some, or another shape")
        if mc is not None and not (mc := mc.within(ranges)).weights.sum() > 0:
            raise FitError(f"{label} has no MC in the range; add some")
        for window, (low, high) in zip(component.windows, ranges, strict=False):
            if window and not low <= window[0] < window[1] <= high:
                raise InputError(f"{label}: the window {list(window)} is not inside the range")
        components[name] = replace(component, mc=mc)
    return replace(spectrum, data=spectrum.data.within(ranges), components=components)


def _stated(factor: Factor, *names: str) -> float | None:
    numbers = (factor.settings.parameters.get(name, FLOATING).number for name in names)
    return next((number for number in numbers if number is not None), None)


def _is_unlocated(factor: Factor) -> bool:
    form = factor.settings.form
    return factor.mc is None and not isinstance(form, Custom) and "mean" in names_of(form)


def _guess(factor: Factor, spectrum: Spectrum) -> Guess:
    low, high = spectrum.ranges[factor.axis]
    guess = Guess(low, high, (low + high) / 2, (high - low) / 20)
    if factor.mc is not None:
        position, width = median_and_width(factor.mc, low, high)
        guess = guess._replace(position=position, width=width)
    if factor.settings.form.NEEDS_A_SLOPE:
        events = spectrum.data.along(factor.axis) if factor.mc is None else factor.mc
        guess = guess._replace(slope=_slope(events, (low, high)))
    return guess


def _slope(events: Events, limits: Range) -> float:
    """Return the median slope of the logarithm between bins, which a peak hardly moves."""
    grid = Grid(*limits, 12)
    counts = grid.counts(events.values[:, 0], events.weights)
    x, y = grid.centres[counts > 0], np.log(counts[counts > 0])
    first, second = np.triu_indices(len(x), 1)
    return float(np.median((y[first] - y[second]) / (x[first] - x[second]))) if len(x) > 1 else 0.0


def _excess(
    spectrum: Spectrum, guesses: dict[str, list[Guess]], unlocated: set[str], axis: int
) -> tuple[Array, Array]:
    """Return the excess in fine bins over a fit without the `unlocated` peaks, and its variance."""
    known = {
        name: Component(component.shape, mc=component.mc)
        for name, component in spectrum.components.items()
        if not (name in unlocated or component.shape.borrows or component.size.relative_to)
    }
    data, grid = spectrum.data, Grid(*spectrum.ranges[axis], _SEARCH_BINS)
    cells = grid.cells_of(data.values[:, axis])
    excess, variances = (np.bincount(cells, data.weights**n, grid.cells) for n in (1, 2))
    if known and len(data):
        bins = _BACKGROUND_BINS[len(spectrum.ranges)]
        model = SpectrumModel(Spectrum(data, spectrum.ranges, known, bins), guesses)
        # In one variable, the fine bins can stand in for a large sample.
        is_large = len(spectrum.ranges) == 1 and len(data) > 10 * _SEARCH_BINS
        channel = model.channel(
            Events(grid.centres, excess) if is_large else data, model.parameters
        )
        values = solve([channel], model.unstarted).optimum.values
        weight = variances.sum() / max(np.abs(excess).sum(), 1e-300)
        expected = np.nan_to_num(summed(model.projected(values, axis, grid.edges)))
        # Where the fit expects events and there are none, the counts alone would give no variance.
        excess, variances = excess - expected, (variances + weight * np.abs(expected)) / 2
    return excess, variances


def _strongest_peak(
    factor: Factor, guess: Guess, excess: Array, variances: Array, least: float
) -> tuple[float, float]:
    """Return the position and the width of the box that stands out most from its sidebands."""
    grid = Grid(guess.low, guess.high, _SEARCH_BINS)
    position, width = _stated(factor, "mean"), _stated(factor, *_WIDTHS)
    low, high = factor.settings.parameters.get("mean", FLOATING).limits((guess.low, guess.high))
    places = np.arange(grid.cells + 1)
    if position is None:
        inside = places[(grid.edges >= low - grid.step) & (grid.edges <= high + grid.step)]
        places = inside if len(inside) else places
    else:
        places = grid.cells_of(np.array([position]))
    halves = _HALF_BOXES[:, None]
    if width is not None:
        halves = np.array([[max(round(_SIGMAS_IN_A_HALF_BOX * width / grid.step), 1)]])
    edges = np.array([places + k * halves for k in (-5, -1, 1, 5)]).clip(0, grid.cells)

    def box_and_sides(contents: Array) -> tuple[Array, Array]:
        below = np.append(0, contents.cumsum())[edges]
        return below[2] - below[1], below[3] - below[2] + below[1] - below[0]

    (box, sides), (box_variance, side_variance) = map(box_and_sides, (excess, variances))
    lengths = box_and_sides(np.ones(grid.cells))
    ratio = lengths[0] / np.maximum(lengths[1], 1)
    significance = (box - ratio * sides) / np.sqrt(box_variance + ratio**2 * side_variance + least)
    row, column = np.unravel_index(np.argmax(significance), significance.shape)
    return (
        float(grid.edges[places[column]]) if position is None else position,
        width or float(halves[row, 0] * grid.step / _SIGMAS_IN_A_HALF_BOX),
    )
