"""Fit the signal in each bin of a variable, and unfold the yields into partial rates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from charmtag.binned.measure import BinnedFits, RateSetup, partial_rates
from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use, fit_uses
from charmtag.core.errors import FitError
from charmtag.formats.candidates import DATA, GENERATED, SIGNAL_MC
from charmtag.formats.results import (
    read_optional,
    read_record,
    read_selected,
    read_tables,
    write_json,
)
from charmtag.formats.subsets import passing
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, VariedStage
from charmtag.results.binned import GeneratedShares
from charmtag.results.branching_fraction import BranchingResults
from charmtag.steps import fit_yields
from charmtag.steps.bin_shares import BinShares
from charmtag.steps.branching import MeasureBranching
from charmtag.steps.select import Select
from charmtag.yields.blinded import blinded_fit
from charmtag.yields.results import YieldFit


@dataclass(frozen=True)
class StepSettings:
    rates: RateSetup
    fit: fit_yields.StepSettings


@dataclass(frozen=True)
class MeasureInBins(VariedStage):
    binning: str

    OUTPUTS = {"fits": "results/{analysis}/binned/{binning}.json"}
    NEEDS = READS_TABLES
    HAS_RESULTS = True
    IS_IN_CHECKS = False  # those compare only the branching fraction

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal, name) for name in signal.analysis.binned]

    @classmethod
    def columns(cls, analysis: Analysis, sample: str) -> Iterator[Use]:
        for name, binning in analysis.binned.items():
            fit, key = analysis.fit_in_bins(name), ("binned", name)
            if sample in (DATA, SIGNAL_MC, *fit.shape_samples):
                yield from fit_uses((*key, "fit"), fit, sample)
                yield Use((*key, "variable"), fit.selection, binning.variable)
            if sample == SIGNAL_MC:
                yield Use((*key, "true_variable"), fit.selection, binning.true_variable)

    @property
    def part(self) -> Part:
        return "branching"

    def inputs(self) -> Paths:
        signal, fit = self.signal, self.analysis.fit_in_bins(self.binning)
        shares = [job.output() for job in BinShares.jobs(signal) if job.binning == self.binning]
        return Select.tables(signal, sorted({DATA, SIGNAL_MC, *fit.shape_samples})) | {
            "branching": MeasureBranching.files(signal),
            "shares": shares,
        }

    def settings(self) -> StepSettings:
        signal, analysis = self.signal, self.analysis
        binning = analysis.binned[self.binning].model_copy(update={"generated_with": None})
        branching = MeasureBranching(signal).settings()
        fit = fit_yields.FitYields(signal, analysis.signal_kind).settings()
        return StepSettings(
            RateSetup(self.binning, signal.name, binning, branching, analysis.lifetime[0]),
            replace(fit, spectrum=analysis.fit_in_bins(self.binning).without_labels()),
        )


def _fits(job: Job[StepSettings]) -> Iterator[YieldFit]:
    """Each bin takes its shapes, and the sizes of its peaks, from the MC in that bin."""
    from charmtag.yields.tagging import of_the_signal, warn_of

    settings, binning = job.settings.fit, job.settings.rates.binning
    spectrum, windows = settings.spectrum, fit_yields.windows_of(settings.windows, None)
    tables = read_selected(job.inputs, spectrum.selection)
    for (low, high), cut in zip(binning.bins, binning.cuts, strict=True):
        in_bin = {sample: passing(table, cut) for sample, table in tables.items()}
        fits = of_the_signal(
            spectrum, in_bin, windows, settings.cp_tags, settings.symmetric_modes, True
        )
        fit = next(fits).replace(group=f"{low:g} to {high:g}")
        warn_of(fit, spectrum)
        if blinding := settings.blinding:
            fit = blinded_fit(fit, blinding, spectrum.scaling_components, with_purity=False)
        yield fit


def run(job: Job[StepSettings]) -> None:
    setup, fits = job.settings.rates, list(_fits(job))
    record = BinnedFits(data=setup.branching.data, fits=fits)
    total = read_record(job.input("branching"), BranchingResults)
    mc = read_tables(job.input(SIGNAL_MC), setup.branching.counted.selection, GENERATED)
    counts = np.array(setup.binning.generated_counts) / mc[GENERATED]["count"].sum()
    shares = read_optional(job.inputs["shares"], GeneratedShares) or GeneratedShares(in_mc=counts)
    try:
        if failed := [f"{fit.group}: {fit.problem}" for fit in fits if not fit.valid]:
            raise FitError(f"the fit failed in the bin {'; and in '.join(failed)}")
        if shares.in_mc.sum() > 1.001:
            raise FitError(
                f"generated_counts add up to {shares.in_mc.sum():.3g} times the signal MC's "
                "generated decays; count the same decays, with the tag modes in use"
            )
        results, rates = partial_rates(setup, fits, mc, total, shares)
        record = record.replace(results=results, rates=rates)
    except FitError as error:  # The plots still show the fits, and the summary stops.
        record = record.replace(problem=str(error))
    write_json(job.output("fits"), record)
