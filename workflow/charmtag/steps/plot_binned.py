"""Plot the signal's fit in each bin, failed ones too."""

from dataclasses import dataclass
from typing import Self

from charmtag.binned.measure import BinnedFits
from charmtag.formats.results import read_record
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.report.settings import AxisLabel
from charmtag.report.style_settings import PlotStyle
from charmtag.results.records import Origin
from charmtag.steps.binned import MeasureInBins
from charmtag.steps.plot_yields import PlotYields


@dataclass(frozen=True)
class StepSettings:
    labels: list[AxisLabel]  # of the fit's axes
    signal: str
    data: Origin
    style: PlotStyle


@dataclass(frozen=True)
class PlotBinned(SignalStage):
    OUTPUTS = {"plots": "results/{analysis}/plots/binned/"}

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.binned else []

    def inputs(self) -> Paths:
        return {"fits": MeasureInBins.files(self.signal)}

    def settings(self) -> StepSettings:
        whole = PlotYields(self.signal).settings()
        labels = whole.labels[self.analysis.signal_kind]
        return StepSettings(labels, whole.signal, whole.data, whole.style)


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.plots.figure_folder import FigureFolder
    from charmtag.report.plots.spectra import plot_yield_fits

    settings = job.settings
    figures = FigureFolder(job.output("plots"), settings.data, settings.style)
    for path in job.inputs["fits"]:
        fits = read_record(path, BinnedFits).fits
        plot_yield_fits(figures, f"{path.stem}_bins", fits, settings.labels, settings.signal, {})
