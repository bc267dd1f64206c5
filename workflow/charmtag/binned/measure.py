"""The partial rates of one binning, from the fits in its bins and from the signal MC."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from charmtag.binned.settings import Binning
from charmtag.binned.unfolding import Migrations, Unfolding
from charmtag.branching.setup import BranchingSetup
from charmtag.branching.signal_mc import SignalMC
from charmtag.core.arrays import Array, Table
from charmtag.core.errors import FitError
from charmtag.expressions import parse
from charmtag.formats.candidates import GENERATED
from charmtag.formats.subsets import passing, subset
from charmtag.results.binned import NANOSECOND, BinnedRates, GeneratedShares, bin_names
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.collection import Results
from charmtag.results.kinds import BRANCHING_FRACTIONS, PARTIAL_RATES
from charmtag.results.quantity import Quantity
from charmtag.results.records import correlation_matrix
from charmtag.yields.results import YieldFit, YieldFits


class BinnedFits(YieldFits):
    """binned/NAME.json. If a fit failed, it has a `problem` and no `rates`."""

    rates: BinnedRates | None = None


class RateSetup(NamedTuple):
    """The binning of this `name` in the signal `signal`, whose parent lives `lifetime` seconds."""

    name: str
    signal: str
    binning: Binning
    branching: BranchingSetup
    lifetime: float


class _Sample(NamedTuple):
    """Signal MC of one tag mode, which stands for so many `parents` in the data."""

    energies: list[float]
    mode_id: int
    parents: float
    efficiency: float  # of the tag, which the efficiency matrix is relative to


def _samples(setup: BranchingSetup, total: BranchingResults) -> Iterator[_Sample]:
    for tag in (tag for tag in total.tags if tag.mode not in setup.cp_modes):
        efficiency = tag.single_tag_efficiency.value
        energies, mode_id = setup.energy_groups[tag.group], setup.mode_ids[tag.mode]
        yield _Sample(energies, mode_id, tag.count.value / efficiency, efficiency)
    for point in total.energies:
        yield _Sample([point.energy], min(setup.mode_ids.values()), 2 * point.pairs, 1.0)


def _subdecays(total: BranchingResults) -> float:
    """Return the factor on the efficiency: that of the sub-decays, and of any coherence."""
    double_tags = sum(tag.expected for tag in total.tags if total.tag_shares.get(tag.mode))
    double_tags += sum(2 * point.pairs * point.efficiency.value for point in total.energies)
    return 1 / (total.sensitivity * double_tags)


def _migrations(
    setup: RateSetup,
    fits: Sequence[YieldFit],
    mc: Mapping[str, Table],
    samples: Sequence[_Sample],
    per_candidate: Array,
) -> Migrations:
    """A decay from outside the edges counts for the nearest bin, in the MC's proportion."""
    binning, selection, parts = setup.binning, setup.branching.counted.selection, []
    for measured, (cut, fit) in enumerate(zip(binning.cuts, fits, strict=True)):
        in_bin = SignalMC(setup.branching, {**mc, selection: passing(mc[selection], cut)}, fit)
        true = parse(binning.true_variable)(in_bin.table)
        if np.isnan(true).any():
            raise FitError("true_variable is NaN for some of the signal MC; check its columns")
        table = in_bin.table | {
            "true_bin": np.digitize(true, binning.edges[1:-1]),
            "counted": in_bin.contributions,
        }
        for number, sample in enumerate(samples):
            rows = subset(table, sample.energies, sample.mode_id)
            expected, ones = per_candidate[number] * rows["counted"], np.ones_like(rows["true_bin"])
            parts.append((measured * ones, rows["true_bin"], expected, number * ones))
    return Migrations(*map(np.concatenate, zip(*parts, strict=True)))


def partial_rates(
    setup: RateSetup,
    fits: Sequence[YieldFit],
    mc: Mapping[str, Table],
    total: BranchingResults,
    shares: GeneratedShares,
) -> tuple[Results, BinnedRates]:
    """Return the rates in ns⁻¹ with what went into them, or raise FitError.

    Args:
        fits: the signal's fit in each bin.
        mc: the selected signal MC, with its generated counts.
        total: the branching fraction, whose tags or pairs the bins share.
    """
    samples, subdecays = list(_samples(setup.branching, total)), _subdecays(total)
    generated = np.array(
        [subset(mc[GENERATED], s.energies, s.mode_id)["count"].sum() for s in samples]
    )
    per_candidate = subdecays * np.array([sample.parents for sample in samples]) / generated
    migrations = _migrations(setup, fits, mc, samples, per_candidate)
    weight = mc[setup.branching.counted.selection]["weight"].mean()
    unfolding = Unfolding(migrations, shares.in_mc, generated / weight)

    yields, to_rate = [fit.signal for fit in fits], NANOSECOND / setup.lifetime
    fractions = unfolding.fractions(np.array([count.value for count in yields]))
    errors, from_peaks = (np.array([n.error(key) for n in yields]) for key in ("stat", "mc_stat"))
    slopes = unfolding.slopes(errors)
    mc_variance = unfolding.mc_covariance(fractions).diagonal()
    mc_variance = mc_variance + (unfolding.slopes(from_peaks) ** 2).sum(axis=0)
    mc_variance += fractions**2 * sum(n**2 for n in total.shared_errors.get("mc_stat", {}).values())
    if shares.decays:
        mc_variance += fractions**2 * (1 / shares.in_mc - 1) / shares.decays
    whole = total.branching_fraction
    common = {
        error: whole.relative_error(error)
        for error in ("tag_stat", "factor_stat", "coherence_stat")
        if whole.error(error)
    }
    names = bin_names(setup.name, len(fits))
    rates = {
        name: Quantity(fraction, stat=np.hypot.reduce(slope), mc_stat=np.sqrt(variance))
        .with_numbers(**{error: abs(fraction) * relative for error, relative in common.items()})
        .scaled(to_rate)
        for name, fraction, slope, variance in zip(
            names, fractions, slopes.T, mc_variance, strict=True
        )
    }
    # The branching fraction's own fit counts the same candidates as all bins together.
    keys = [f"{PARTIAL_RATES.key}.{name}" for name in names]
    keys.append(f"{BRANCHING_FRACTIONS.key}.{setup.signal}")
    with_total = np.column_stack([slopes, errors])
    tagged = subdecays * sum(sample.parents * sample.efficiency for sample in samples)
    record = BinnedRates(
        name=setup.name,
        label=setup.binning.label or setup.binning.variable,
        unit=setup.binning.unit,
        edges=np.array(setup.binning.edges),
        yields=yields,
        efficiency_matrix=unfolding.response / tagged,
        tags=tagged,
        lifetime=setup.lifetime,
        correlations=correlation_matrix(keys, with_total.T @ with_total),
    )
    if shares.in_data is not None:
        record = record.replace(generated_shares=shares.in_data)
    return Results({PARTIAL_RATES: rates}), record
