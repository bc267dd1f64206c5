"""Plot whichever a signal has of a limit, partial rates, Dalitz reweighting, and toys' pulls."""

from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from charmtag.config.labels import labels_of
from charmtag.formats.results import read_optional, read_record, read_tables
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.report.style_settings import PlotStyle
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.kinds import PARTIAL_RATES
from charmtag.results.summary import Summary
from charmtag.steps.branching import MeasureBranching
from charmtag.steps.summary import Summarise
from charmtag.steps.toys import Toys


@dataclass(frozen=True)
class StepSettings:
    batches: dict[str, int]  # their number, by toy study
    style: PlotStyle
    labels: dict[str, str]  # of the amplitudes and their groups
    signal: str  # its label


@dataclass(frozen=True)
class PlotResults(SignalStage):
    OUTPUTS = {"plots": "results/{analysis}/plots/results/"}

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        analysis, branching = signal.analysis, signal.analysis.branching
        has_plots = analysis.toys or analysis.yield_toys or branching.dalitz or branching.limit
        return [cls(signal)] if has_plots or analysis.binned else []

    def inputs(self) -> Paths:
        return {
            "summary": Summarise.files(self.signal),
            "branching": MeasureBranching.files(self.signal),
            "toys": Toys.files(self.signal),
        }

    def settings(self) -> StepSettings:
        labels = labels_of(self.analysis)
        batches = {name: len(study.batches()) for name, study in self.analysis.toys.items()}
        return StepSettings(
            batches, self.analysis.figures.style.for_plots(), labels.amplitudes, labels.signal
        )


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.plots.binned import plot_rates
    from charmtag.report.plots.counting import plot_limit
    from charmtag.report.plots.figure_folder import FigureFolder
    from charmtag.report.plots.pulls import plot_pulls, plot_yield_toys
    from charmtag.report.plots.spectra import plot_reweighting

    summary = read_record(job.input("summary"), Summary)
    figures = FigureFolder(job.output("plots"), summary.data, job.settings.style)
    for limit in summary.limits.values():
        plot_limit(figures, job.settings.signal, limit)
    for name, binned in summary.binned.items():
        fits = {k: fit for k, fit in summary.form_factor_fits.items() if fit.rates == name}
        curves = {key: fit.curves[summary.analysis] for key, fit in fits.items()}
        plot_rates(figures, binned, summary.results[PARTIAL_RATES], curves)
    branching = read_optional(job.inputs["branching"], BranchingResults)
    if branching and branching.projections:
        plot_reweighting(figures, branching.projections)
    batches = (read_tables(path, "toys")["toys"]["pulls"] for path in job.inputs["toys"])
    for name, count in job.settings.batches.items():
        pulls = np.concatenate(list(islice(batches, count)))
        plot_pulls(figures, summary.pull_studies[name], pulls, job.settings.labels)
    if summary.yield_studies:
        plot_yield_toys(figures, summary.yield_studies)
