"""Spectra without random numbers, and a short way to fit them."""

import numpy as np
from scipy import stats

from charmtag.yields.model.components import Component, Events, Spectrum
from charmtag.yields.model.fit import fit_spectrum
from charmtag.yields.shapes.settings import ShapeSettings, SizeSettings

RANGE = (1.9, 2.03)


def quantiles(distribution, count, limits=RANGE):
    """Return events in the range that follow a distribution of SciPy's, but not too evenly."""
    low, high = distribution.cdf(limits)
    return distribution.ppf(low + (high - low) * (np.arange(1, count + 1) ** 1.5 * np.pi % 1))


def falling(count, slope=10):
    return quantiles(stats.expon(RANGE[0], 1 / slope), count)


def component(shape, mc=None, windows=(), **size):
    mc = Events(mc) if isinstance(mc, np.ndarray) else mc
    return Component(ShapeSettings.model_validate(shape), SizeSettings(**size), mc, windows)


def spectrum(values, ranges=(RANGE,), weights=None, bins=None, **components):
    given = {k: c if isinstance(c, Component) else component(c) for k, c in components.items()}
    return Spectrum(Events(values, weights), ranges, given, bins)


def fitted(*arguments, **options):
    return fit_spectrum(spectrum(*arguments, **options))


def fixed(shape, **parameters):
    return {"shape": shape, "parameters": parameters}
