"""Plot N−1 distributions, the scans of optimised cuts, sidebands and the configured figures."""

from dataclasses import dataclass

from charmtag.config.labels import labels_of
from charmtag.formats.results import read_record, read_records
from charmtag.pipeline.job import Job
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.report.labels import Labels
from charmtag.report.selection_records import Diagnosis, OptimisedCuts
from charmtag.report.style_settings import PlotStyle
from charmtag.settings.documents import Interval
from charmtag.steps.diagnose import Diagnose
from charmtag.steps.optimise import OptimiseCuts


@dataclass(frozen=True)
class StepSettings:
    labels: Labels
    figure_labels: dict[str, list[str | None]]  # of each distribution's axes
    regions: dict[str, dict[str, list[tuple[Interval, Interval]]]]
    style: PlotStyle


@dataclass(frozen=True)
class PlotSelection(SignalStage):
    OUTPUTS = {"plots": "results/{analysis}/plots/selection/"}

    def inputs(self) -> Paths:
        return {
            "diagnosis": Diagnose.files(self.signal),
            "optimised": OptimiseCuts.files(self.signal),
        }

    def settings(self) -> StepSettings:
        figures = self.analysis.figures.distributions
        return StepSettings(
            labels_of(self.analysis),
            {name: [f.x.label, f.y.label if f.y else None] for name, f in figures.items()},
            {name: figure.regions for name, figure in figures.items()},
            self.analysis.figures.style.for_plots(),
        )


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.drawing.figure_folder import FigureFolder
    from charmtag.report.plots import selection
    from charmtag.report.plots.counting import plot_cut_scans

    settings, diagnosis = job.settings, read_record(job.input("diagnosis"), Diagnosis)
    figures = FigureFolder(job.output("plots"), diagnosis.data, settings.style)
    panels: dict[str, list[selection.Labelled]] = {}
    for plot in (plot for plot in diagnosis.cuts + diagnosis.panels if plot.series):
        given = settings.figure_labels[plot.title] if plot.figure == "distributions" else [None] * 2
        notation = settings.labels.notation(plot.title if plot.figure == "cuts" else "")
        labels = [notation.term(axis.variable, given[k]) for k, axis in enumerate(plot.axes)]
        panels.setdefault(plot.figure, []).append(selection.Labelled(plot, labels))
    if "distributions" in panels:
        selection.plot_distributions(figures, panels["distributions"], settings.regions)
    selection.plot_cuts(figures, panels.get("cuts", []), settings.labels.cuts)
    for optimised in read_records(job.inputs["optimised"], OptimisedCuts):
        for name, optima in optimised.cuts.items():
            plot_cut_scans(figures, name, optima, settings.labels.cuts[name])
    if "sidebands" in panels:
        selection.plot_sidebands(figures, panels["sidebands"])
    if "planes" in panels:
        selection.plot_planes(figures, panels["planes"])
