"""Plot the amplitude fit: projections, maps, matrices, and any splines and scans."""

from dataclasses import dataclass
from typing import Self

from charmtag.config.labels import labels_of
from charmtag.formats.results import read_optional, read_record
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.report.labels import Labels
from charmtag.report.style_settings import PlotStyle
from charmtag.results.amplitude_fit import AmplitudeResults, Profiles
from charmtag.steps.amplitude_results import QuoteAmplitudes
from charmtag.steps.profiles import ScanProfiles


@dataclass(frozen=True)
class StepSettings:
    labels: Labels
    style: PlotStyle
    is_log: bool


@dataclass(frozen=True)
class PlotAmplitudes(SignalStage):
    OUTPUTS = {"plots": "results/{analysis}/plots/amplitude/"}

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.amplitude else []

    def inputs(self) -> Paths:
        signal = self.signal
        return {"results": QuoteAmplitudes.files(signal), "profiles": ScanProfiles.files(signal)}

    def settings(self) -> StepSettings:
        analysis = self.analysis
        is_log = analysis.amplitude_fit.plots.scale == "log"
        return StepSettings(labels_of(analysis), analysis.figures.style.for_plots(), is_log)


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.drawing.figure_folder import FigureFolder
    from charmtag.report.plots.amplitudes import plot_argand, plot_matrices, plot_scans
    from charmtag.report.plots.dalitz import plot_dalitz, plot_efficiency
    from charmtag.report.plots.projections import plot_projections

    results, labels = read_record(job.input("results"), AmplitudeResults), job.settings.labels
    figures = FigureFolder(job.output("plots"), results.data, job.settings.style)
    if not results.blinded:  # These plots show the signal region.
        plot_projections(figures, results, labels, job.settings.is_log)
        if results.dalitz:
            plot_dalitz(figures, results.dalitz, results.ordering)
        if results.efficiency_maps:
            plot_efficiency(figures, results.efficiency_maps, results.ordering)
        if results.argand:
            plot_argand(figures, results.argand, labels)
        profiles = read_optional(job.inputs["profiles"], Profiles)
        if profiles and profiles.scans:
            plot_scans(figures, profiles.scans, labels)
    plot_matrices(figures, results.interference, results.correlations, labels)
