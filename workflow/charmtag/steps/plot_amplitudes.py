"""Plot the amplitude fit: projections, matrices, and any Dalitz plot, splines and scans."""

from dataclasses import dataclass
from typing import Self

from charmtag.formats.results import read_optional, read_record
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.results.amplitude_fit import AmplitudeResults, Profiles
from charmtag.steps.amplitude_results import QuoteAmplitudes
from charmtag.steps.profiles import ScanProfiles


@dataclass(frozen=True)
class StepSettings:
    """The results hold all that is drawn."""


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
        return StepSettings()


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.plots.amplitudes import plot_argand, plot_dalitz, plot_matrices, plot_scans
    from charmtag.report.plots.figure_folder import FigureFolder
    from charmtag.report.plots.spectra import plot_projections

    results = read_record(job.input("results"), AmplitudeResults)
    figures = FigureFolder(job.output("plots"), results.data)
    if not results.blinded:  # These plots show the signal region.
        plot_projections(figures, results.projections)
        if results.dalitz:
            plot_dalitz(figures, results.dalitz)
        if results.argand:
            plot_argand(figures, results.argand)
        profiles = read_optional(job.inputs["profiles"], Profiles)
        if profiles and profiles.scans:
            plot_scans(figures, profiles.scans)
    plot_matrices(figures, results.interference, results.correlations)
