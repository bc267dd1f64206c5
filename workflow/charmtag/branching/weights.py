"""Weights that take the signal MC from how it was generated to how the data decay."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from charmtag.branching.dalitz import DalitzWeights, Weighted
from charmtag.branching.settings import Dalitz
from charmtag.core.arrays import Array, Table, take
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.formats.subsets import CountedCandidates, passing
from charmtag.results.records import Projection


class Reweighting(NamedTuple):
    """A weight for each candidate of the signal MC.

    The weights come from the data, whose statistics give the efficiency the relative `error`.
    """

    weights: Array
    error: float = 0.0
    projections: list[Projection] | None = None


def to_fitted_model(fit: Path, signal: Table, weights: Array) -> Reweighting:
    """The couplings' covariance is propagated to the summed `weights`, at fixed lineshapes."""
    # These need numba, which is slow to import.
    from charmtag.amplitude.fitting.stored import read_result
    from charmtag.amplitude.samples.preparation import momenta_from

    result, generated = read_result(fit), signal["generator_density"]
    true = momenta_from(signal, "true", len(result.stated.daughters))
    density = result.density(true, signal.get("charge"))
    if not np.isfinite(density).all():
        raise InputError(
            "signal_mc: some true momenta are no decay of the model; check their mapping"
        )
    return Reweighting(density / generated, result.efficiency_error(true, weights / generated))


def to_dalitz_plot(
    settings: Dalitz, counted: CountedCandidates, data: Table, inclusive: Table, signal: Table
) -> Reweighting:
    """Reweight the `signal` MC to the Dalitz plot of the `data`, less their background.

    That is taken from the `inclusive` MC. The signal MC's `weight` holds the data/MC corrections.
    """
    background = take(inclusive, ~parse(counted.signal).passes(inclusive))
    flat = signal | {"weight": signal["weight"] / signal["generator_density"]}
    tables = (
        passing(counted.in_signal_region(table), settings.keep)
        for table in (data, background, flat)
    )
    reweighted = DalitzWeights(settings, *(Weighted(t, t["weight"].astype(float)) for t in tables))
    return Reweighting(
        reweighted(signal) / signal["generator_density"], reweighted.error, reweighted.projections()
    )
