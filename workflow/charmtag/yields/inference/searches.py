"""What the CLs method needs of a yield fit: its Asimov data, or toys."""

from collections.abc import Iterator

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.core.progress import tracked
from charmtag.stats.cls import asymptotic_limit, toy_limit
from charmtag.yields.inference.parameter_table import parameter_table
from charmtag.yields.inference.toys import toy_fits
from charmtag.yields.model.fit import SpectrumFit
from charmtag.yields.model.solving import solve

_TESTED = np.geomspace(0.6, 2.0, 6)  # in units of the asymptotic limit


def asimov_profile(fit: SpectrumFit, name: str, values: Array) -> Array:
    """Return the profile of a parameter for the data that background alone gives on average.

    The background is that of a fit to the data with the parameter fixed at 0. Without a signal,
    nothing holds its shape, so that stays as it was fitted. The profile is scaled like the data's.
    """
    rows = parameter_table(fit).items()
    fixed = {key: row.value for key, row in rows if row.status == "fixed"}
    fixed |= {key: fit.values[key] for key in fit.loose_shapes(name)}
    background = fit.refit(fixed=fixed | {name: 0.0}).values
    channels = []
    for category, model in fit.models.items():
        parameters = model.changed(fixed, centres=background)
        truth = {key: background[key] for key in parameters}
        scale = fit.channels[category].scale
        channels.append(model.asimov_channel(parameters.starting_at(truth), scale))
    solution = solve(channels)
    if solution.optimum.problem:
        raise FitError(f"the fit of the expected background failed: {solution.optimum.problem}")
    rises = solution.profile(name, values) - solution.optimum.nll
    return np.maximum(rises, 0) * fit.profile_factor(name)


def asymptotic_cls_limit(
    fit: SpectrumFit, name: str, confidence: float, systematic: float
) -> float:
    values, observed = fit.scan(name)
    asimov = asimov_profile(fit, name, values)
    return asymptotic_limit(values, observed, asimov, confidence, systematic)


def _statistic(fit: SpectrumFit, name: str, tested: Array) -> Array:
    """Return q̃ at each tested value, or NaN if the fit or its profile fails."""
    try:
        best, rises = fit.values[name], fit.profile(name, np.append(0.0, tested))
    except FitError:
        return np.full(len(tested), np.nan)
    return np.where(tested > best, 2 * (rises[1:] - (rises[0] if best < 0 else 0.0)), 0.0)


def toy_cls_limit(
    fit: SpectrumFit, name: str, confidence: float, toys: int, rng: np.random.Generator
) -> float:
    """Return the CLs limit from so many `toys` at each of a few values.

    The toys take the other parameters from a fit to the data at the same value.
    """

    def toys_at(value: float) -> Iterator[SpectrumFit]:
        return toy_fits(fit, toys, rng, fit.refit(fixed={name: value}).values)

    tested = _TESTED * asymptotic_cls_limit(fit, name, confidence, 0.0)
    without_signal = [_statistic(toy, name, tested) for toy in toys_at(0.0)]
    with_signal = [
        [_statistic(toy, name, np.array([value]))[0] for toy in toys_at(value)]
        for value in tracked("Toys for CLs", tested)
    ]
    observed = _statistic(fit, name, tested)
    return toy_limit(
        tested, observed, np.array(with_signal), np.transpose(without_signal), confidence
    )
