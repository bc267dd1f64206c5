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
from charmtag.report.labels import Labels, in_words
from charmtag.report.style_settings import PlotStyle
from charmtag.results.binned import RateCurve
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.kinds import PARTIAL_RATES
from charmtag.results.summary import Summary
from charmtag.steps.branching import MeasureBranching
from charmtag.steps.combine import Combine
from charmtag.steps.summary import Summarise
from charmtag.steps.toys import Toys


@dataclass(frozen=True)
class StepSettings:
    batches: dict[str, int]  # their number, by toy study
    style: PlotStyle
    labels: Labels


@dataclass(frozen=True)
class PlotResults(SignalStage):
    OUTPUTS = {"plots": "results/{analysis}/plots/results/"}

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        analysis, branching = signal.analysis, signal.analysis.branching
        has_plots = analysis.toys or analysis.yield_toys or branching.dalitz or branching.limit
        return [cls(signal)] if has_plots or analysis.binned else []

    def _with_joint_fits(self) -> list[str]:
        """Return the analysis's folder, if form factors are fitted to several of its signals."""
        name = self.signal.folder.partition("/")[0]
        combination = self.signal.project.combinations.get(name)
        return [name] if combination and combination.joint.form_factors else []

    def inputs(self) -> Paths:
        return {
            "joint": Combine.files(self._with_joint_fits(), "summary"),
            "summary": Summarise.files(self.signal),
            "branching": MeasureBranching.files(self.signal),
            "toys": Toys.files(self.signal),
        }

    def settings(self) -> StepSettings:
        batches = {name: len(study.batches()) for name, study in self.analysis.toys.items()}
        return StepSettings(
            batches, self.analysis.figures.style.for_plots(), labels_of(self.analysis)
        )


def _curves(summary: Summary, signal: str, rates: str, noun: str) -> dict[str, RateCurve]:
    """Return by their labels the summary's fits to these `rates` of the `signal`."""
    return {
        f"{noun} “{in_words(name)}”": fit.curves[signal]
        for name, fit in summary.form_factor_fits.items()
        if fit.rates == rates and signal in fit.curves
    }


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.drawing.figure_folder import FigureFolder
    from charmtag.report.plots.binned import plot_rates
    from charmtag.report.plots.counting import plot_limit
    from charmtag.report.plots.pulls import plot_pulls, plot_yield_toys
    from charmtag.report.plots.spectra import plot_reweighting

    summary, labels = read_record(job.input("summary"), Summary), job.settings.labels
    joint = read_optional(job.inputs["joint"], Summary)
    figures = FigureFolder(job.output("plots"), summary.data, job.settings.style)
    for limit in summary.limits.values():
        plot_limit(figures, labels.signal, limit)
    for name, binned in summary.binned.items():
        curves = _curves(summary, summary.analysis, name, "fit")
        curves |= _curves(joint, summary.analysis, name, "joint fit") if joint else {}
        plot_rates(figures, binned, summary.results[PARTIAL_RATES], curves, labels.bins[name])
    branching = read_optional(job.inputs["branching"], BranchingResults)
    if branching and branching.projections:
        plot_reweighting(figures, branching.projections)
    batches = (read_tables(path, "toys")["toys"]["pulls"] for path in job.inputs["toys"])
    for name, count in job.settings.batches.items():
        pulls = np.concatenate(list(islice(batches, count)))
        plot_pulls(figures, summary.pull_studies[name], pulls, labels)
    if summary.yield_studies:
        plot_yield_toys(figures, summary.yield_studies)
