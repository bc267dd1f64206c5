"""Plot the amplitude fit: projections, matrices, and any Dalitz plot and likelihood scans."""

from dataclasses import dataclass
from typing import Self

from charmtag.formats.results import read_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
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
    from charmtag.report.plots.amplitudes import plot_dalitz, plot_matrices, plot_scans
    from charmtag.report.plots.figure_folder import Album
    from charmtag.report.plots.spectra import plot_projections

    result = read_json(job.input("results"))
    album = Album(job.output("plots"), result["data"])
    if not result.get("blinded"):  # these show the signal region
        plot_projections(album, result["projections"])
        if result["dalitz"]:
            plot_dalitz(album, result["dalitz"])
        for profiles in map(read_json, job.inputs["profiles"]):
            if profiles["scans"]:
                plot_scans(album, profiles["scans"])
    plot_matrices(album, result.get("interference"), result["correlations"])
