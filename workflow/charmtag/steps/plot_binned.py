"""Plot the signal's fit in each bin, failed ones too."""

from dataclasses import dataclass
from typing import Self

from charmtag.binned.measure import BinnedFits
from charmtag.formats.results import read_record
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.report.labels import Labels
from charmtag.report.style_settings import PlotStyle
from charmtag.report.variable_labels import Term
from charmtag.results.records import Origin
from charmtag.steps.binned import MeasureInBins
from charmtag.steps.plot_yields import PlotYields


@dataclass(frozen=True)
class StepSettings:
    axes: list[Term]  # the labels of the fit's variables
    labels: Labels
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
        axes = whole.axes[self.analysis.signal_kind]
        return StepSettings(axes, whole.labels, whole.data, whole.style)


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.drawing.figure_folder import FigureFolder
    from charmtag.report.plots.yield_fits import plot_fits_in_bins

    settings = job.settings
    figures = FigureFolder(job.output("plots"), settings.data, settings.style)
    for path in job.inputs["fits"]:
        fits = read_record(path, BinnedFits).fits
        plot_fits_in_bins(figures, path.stem, fits, settings.axes, settings.labels)
