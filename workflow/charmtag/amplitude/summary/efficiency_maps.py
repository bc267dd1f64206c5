"""Maps of the efficiency in two variables of the decay."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.plot_settings import EfficiencyPlane, Variable
from charmtag.amplitude.samples.variables import (
    all_combinations,
    ordered,
)
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.amplitude.summary.dalitz_plot import dalitz_pairs
from charmtag.amplitude.summary.plot_variables import (
    DecayVariables,
    axis_label,
    bin_edges,
    kinematic_range,
    variable_name,
)
from charmtag.amplitude.summary.projections import Comparison
from charmtag.core.arrays import Array, effective_size
from charmtag.core.seeds import stream
from charmtag.results.amplitude_plots import EfficiencyMap

_MOST_BINS = 30
_FLAT_EVENTS = 100_000, 500_000  # the least and the most
_MC_PER_CELL, _LEAST_PER_CELL, _MOST_MAPS = 150, 10, 3


def default_planes(model: Model) -> dict[str, EfficiencyPlane]:
    """Return the Dalitz plot, or a few planes of two pairs' masses, or of q² and the angles."""
    pairs = [group for group in all_combinations(len(model.daughters)) if len(group) == 2]
    pairs = [pair for pair in pairs if pair not in model.narrow_masses]
    if model.form_factors:
        planes = [("q2", "cos_theta_l"), ("cos_theta_V", "chi")]
    elif dalitz := dalitz_pairs(model):
        planes = [(variable_name("s", dalitz[0]), variable_name("s", dalitz[1]))]
    else:
        apart = [(a, b) for a, b in combinations(pairs, 2) if not {*a} & {*b}]
        planes = [(variable_name("m", a), variable_name("m", b)) for a, b in apart[:_MOST_MAPS]]
    return {
        f"{x}_{y}": EfficiencyPlane(x=Variable(variable=x), y=Variable(variable=y))
        for x, y in planes
    }


def efficiency_maps(
    compared: Comparison, planes: Mapping[str, EfficiencyPlane] | None = None
) -> dict[str, EfficiencyMap]:
    """Divide the accepted MC by flat phase space. The samples count by their signal yields."""
    model = compared.model
    if not (planes := default_planes(model) if planes is None else planes):
        return {}
    shares = [
        sample.purity * sample.data_weights.sum() * sample.mc_weights / sample.mc_weights.sum()
        for sample in compared.samples
    ]
    accepted = np.concatenate(shares)
    sampler, count = Sampler(model, resonant=False), int(np.clip(5 * len(accepted), *_FLAT_EVENTS))
    flat = sampler.draw(count, stream(0, "efficiency map"))
    samples = [
        (DecayVariables(model, compared.mc), accepted),
        (DecayVariables(model, ordered(flat, model.daughter_kinds)), 1 / sampler.density(flat)),
    ]
    return {name: _efficiency(model, plane, samples) for name, plane in planes.items()}


def _efficiency(
    model: Model, plane: EfficiencyPlane, samples: list[tuple[DecayVariables, Array]]
) -> EfficiencyMap:
    size, axes = effective_size(samples[0][1]), (plane.x, plane.y)
    bins = int(np.clip(np.sqrt(size / _MC_PER_CELL), 4, _MOST_BINS))
    edges = []
    for axis in axes:
        if kinematic_range(model, axis.variable):
            axis = axis.model_copy(update={"bins": axis.bins or bins})
        edges.append(
            bin_edges(model, axis, [variables(axis.variable) for variables, _ in samples], bins)
        )

    def histogram(variables: DecayVariables, weights: Array, power: int) -> Array:
        x, y = (variables(axis.variable) for axis in axes)
        return np.histogram2d(x, y, edges, weights=(weights / weights.sum()) ** power)[0]

    accepted, flat = (histogram(*sample, 1) for sample in samples)
    accepted_variance, flat_variance = (histogram(*sample, 2) for sample in samples)
    # The choice of cells must not look at the accepted MC, or it would hide those that lose most.
    flat = np.where(flat * size >= _LEAST_PER_CELL, flat, np.nan)
    ratio = accepted / flat
    return EfficiencyMap(
        labels=[axis_label(model, axis)[0] for axis in axes],
        x_edges=edges[0],
        y_edges=edges[1],
        efficiency=ratio,
        errors=np.sqrt(accepted_variance + ratio**2 * flat_variance) / flat,
    )
