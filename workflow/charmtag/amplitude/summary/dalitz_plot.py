"""The Dalitz plot of a fit, with its pulls."""

import numpy as np

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.plot_settings import Variable
from charmtag.amplitude.samples.variables import (
    Combination,
    masses,
    symmetrised,
)
from charmtag.amplitude.summary.goodness import adaptive_cells
from charmtag.amplitude.summary.plot_variables import (
    axis_label,
    variable_name,
)
from charmtag.amplitude.summary.projections import Comparison
from charmtag.results.amplitude_plots import DalitzPlot

_DALITZ_BINS, _MOST_CELLS = 30, 256


def dalitz_pairs(model: Model) -> list[Combination]:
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
    if not (pairs := dalitz_pairs(model)):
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
    x, y = (axis_label(model, Variable(variable=variable_name("s", pair)))[0] for pair in pairs)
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
