"""The checks of a fit beyond its convergence."""

from collections.abc import Mapping

from charmtag.core.arrays import Array
from charmtag.yields.model.assembly import SpectrumModel, summed
from charmtag.yields.model.channel import FLOOR, SpectrumChannel
from charmtag.yields.model.solving import Solution

_LARGEST_DEFICIT = 0.5  # events


def fault_of(
    solution: Solution, models: Mapping[str, SpectrumModel], channels: Mapping[str, SpectrumChannel]
) -> str | None:
    """Say why the fit must not be used, or return None."""
    parameters = solution.likelihood.parameters
    peaks = {name for model in models.values() for name in model.peak_names}
    needs_events = any(
        name in peaks and not parameters[name].constraint
        for name in [*parameters.free, *solution.idle]
    )
    if needs_events and not sum(channel.weights.sum() for channel in channels.values()) > 0:
        return "there are no candidates"
    if solution.optimum.problem:
        return solution.optimum.problem
    for name, bound in solution.at_bounds().items():
        if not any((name, bound) in model.harmless for model in models.values()):
            return f"{name} is at its bound, {bound:.4g}; fix it, or change its bounds or the shape"
    for key, model in models.items():
        values = solution.optimum.values[parameters.positions(model.parameters)]
        problem = _unexplained(model, channels[key], values)
        if problem is None and model.may_be_negative and solution.convex is None:
            problem = _deficit(model, channels[key], values)
        if problem:
            return f"in {key}, {problem}" if key else problem
    return None


def _deficit(model: SpectrumModel, channel: SpectrumChannel, values: Array) -> str | None:
    tables = model.tables(values)
    total = summed(tables)
    if total[total < 0].sum() > -_LARGEST_DEFICIT * channel.scale:
        return None
    name = min(tables, key=lambda name: tables[name][total < 0].sum())
    return f"{name} makes the expectation negative in part of the range; bound its yield"


def _unexplained(model: SpectrumModel, channel: SpectrumChannel, values: Array) -> str | None:
    """A template may have a gap where its MC has one, but formulas should cover the range."""
    if model.has_template:
        return None
    is_lost = channel.in_sizes(values).values[channel.observed] < 10 * FLOOR
    if not is_lost.any():
        return None
    count = channel.scale * channel.weights[is_lost].sum()
    return f"{count:.3g} candidates lie where no component is; add a background, or cut the range"
