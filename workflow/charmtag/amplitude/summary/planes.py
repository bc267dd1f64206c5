"""A fit in two variables: the Dalitz plot with its pulls, and maps of the efficiency."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.plot_settings import BuiltIn, EfficiencyPlane, Variable
from charmtag.amplitude.samples.variables import (
    Combination,
    all_combinations,
    masses,
    ordered,
    symmetrised,
)
from charmtag.amplitude.sampling.phase_space import Sampler
from charmtag.amplitude.summary.goodness import adaptive_cells
from charmtag.amplitude.summary.observed import (
    DecayVariables,
    axis_label,
    bin_edges,
    kinematic_range,
)
from charmtag.amplitude.summary.projections import Comparison
from charmtag.core.arrays import Array, effective_size
from charmtag.core.seeds import stream
from charmtag.results.amplitude_fit import DalitzPlot, EfficiencyMap

_DALITZ_BINS, _MOST_CELLS = 30, 256
_FLAT_EVENTS = 100_000, 500_000  # the least and the most
_MC_PER_CELL, _LEAST_PER_CELL, _MOST_MAPS = 150, 10, 3


def _dalitz_pairs(model: Model) -> list[Combination]:
    """Return the two pairs of a Dalitz plot, which share their second daughter, if there is one."""
    kinds = model.daughter_kinds
    if len(kinds) != 3 or model.narrow_masses:
        return []
    shared = min((2, 1, 0), key=lambda k: kinds.count(kinds[k]))
    return [(k, shared) for k in range(3) if k != shared]


def dalitz_plot(compared: Comparison, events_per_cell: float = 10) -> DalitzPlot | None:
    """Return the Dalitz plot, if the decay has three daughters and no narrow pair.

    The pulls are in cells that each expect at least `events_per_cell`. There, an event counts only
    once, with its identical daughters in order.
    """
    model, kinds = compared.model, compared.model.daughter_kinds
    if not (pairs := _dalitz_pairs(model)):
        return None
    both = compared.data, compared.mc
    data, mc = (masses(np.concatenate(symmetrised(events, kinds)), pairs) ** 2 for events in both)
    orders = len(data) // len(compared.data)
    expected, *edges = np.histogram2d(
        mc[:, 0], mc[:, 1], bins=_DALITZ_BINS, weights=np.tile(compared.total, orders)
    )
    observed = np.histogram2d(
        data[:, 0], data[:, 1], bins=edges, weights=np.tile(compared.weights, orders)
    )[0]
    data, mc = (masses(events, pairs) ** 2 for events in both)
    per_cell = max(events_per_cell, compared.total.sum() / _MOST_CELLS)
    cells = list(adaptive_cells(data, compared.weights, mc, compared.total, per_cell))
    x, y = (axis_label(model, Variable(variable=_name("s", pair)))[0] for pair in pairs)
    daughters = [model.daughters[k] for k in (*pairs[0], pairs[1][0])]
    return DalitzPlot(
        daughters=[[kinds[k] for k in sorted(pair)] for pair in pairs],
        edges=np.array(edges),
        data=observed,
        fit=expected,
        entries_per_event=orders,
        masses=[particle.mass for particle in (model.parent, *daughters)],
        cells=np.clip([cell.bounds for cell in cells], 0, model.parent.mass**2),
        pulls=[cell.excess / np.sqrt(cell.variance) for cell in cells],
        cell_labels=(x, y),
    )


def default_planes(model: Model) -> dict[str, EfficiencyPlane]:
    """Return the Dalitz plot, or a few planes of two pairs' masses, or of q² and the angles."""
    pairs = [group for group in all_combinations(len(model.daughters)) if len(group) == 2]
    pairs = [pair for pair in pairs if pair not in model.narrow_masses]
    if model.form_factors:
        planes = [("q2", "cos_theta_l"), ("cos_theta_V", "chi")]
    elif dalitz := _dalitz_pairs(model):
        planes = [(_name("s", dalitz[0]), _name("s", dalitz[1]))]
    else:
        apart = [(a, b) for a, b in combinations(pairs, 2) if not {*a} & {*b}]
        planes = [(_name("m", a), _name("m", b)) for a, b in apart[:_MOST_MAPS]]
    return {
        f"{x}_{y}": EfficiencyPlane(x=Variable(variable=x), y=Variable(variable=y))
        for x, y in planes
    }


def _name(kind: str, daughters: Combination) -> str:
    return BuiltIn(kind, tuple(sorted(daughters))).name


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
    bins = int(np.clip(np.sqrt(size / _MC_PER_CELL), 4, _DALITZ_BINS))
    edges = []
    for axis in axes:
        if kinematic_range(model, axis.variable):
            axis = axis.model_copy(update={"bins": axis.bins or bins})
        edges.append(bin_edges(model, axis, [found(axis.variable) for found, _ in samples], bins))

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
