"""Plot N−1 distributions, the scans of optimised cuts, sidebands and the configured figures."""

from dataclasses import dataclass
from typing import Any

from charmtag.formats.results import read_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.selection.thresholds import is_in_gev
from charmtag.settings.documents import Interval
from charmtag.steps.diagnose import Diagnose
from charmtag.steps.optimise import OptimiseCuts


@dataclass(frozen=True)
class StepSettings:
    fit_labels: dict[str, str]  # by variable
    figure_labels: dict[str, list[str | None]]  # of each distribution's axes
    daughters: list[str]
    regions: dict[str, dict[str, list[tuple[Interval, Interval]]]]


@dataclass(frozen=True)
class PlotSelection(SignalStage):
    OUTPUTS = {"plots": "results/{analysis}/plots/selection/"}

    def inputs(self) -> Paths:
        return {
            "diagnosis": Diagnose.files(self.signal),
            "optimised": OptimiseCuts.files(self.signal),
        }

    def settings(self) -> StepSettings:
        axes = [axis for fit in self.analysis.yields.spectra.values() for axis in fit.axes]
        figures = self.analysis.figures.distributions
        return StepSettings(
            {axis.variable: axis.label for axis in reversed(axes) if axis.label},
            {name: [f.x.label, f.y.label if f.y else None] for name, f in figures.items()},
            list(self.analysis.decay.daughters),
            {name: figure.regions for name, figure in figures.items()},
        )


def _add_labels(job: Job[StepSettings], plot: dict[str, Any]) -> None:
    """A variable that a fit has takes that fit's label, unless its figure gives one."""
    from charmtag.report.plots.selection import label_of_daughters

    is_configured = plot.get("figure") == "distributions"
    given = job.settings.figure_labels[plot["title"]] if is_configured else [None, None]
    for axis, label in zip(plot["axes"], given, strict=False):
        variable = axis["variable"]
        label = label or job.settings.fit_labels.get(variable)
        axis["label"] = label or label_of_daughters(variable, job.settings.daughters)
        axis["is_in_gev"] = is_in_gev(variable)


def run(job: Job[StepSettings]) -> None:
    from charmtag.report.plots.counting import plot_cut_scans
    from charmtag.report.plots.figure_folder import Album
    from charmtag.report.plots.selection import (
        plot_cuts,
        plot_distributions,
        plot_planes,
        plot_sidebands,
    )

    diagnosis = read_json(job.input("diagnosis"))
    album = Album(job.output("plots"), diagnosis["data"])
    figures: dict[str, list[dict[str, Any]]] = {}
    for plot in (own for own in diagnosis["cuts"] + diagnosis["panels"] if own["series"]):
        _add_labels(job, plot)
        figures.setdefault(plot.get("figure", "cuts"), []).append(plot)
    if "distributions" in figures:
        plot_distributions(album, figures["distributions"], job.settings.regions)
    plot_cuts(album, figures.get("cuts", []))
    for path in job.inputs["optimised"]:
        for name, optima in read_json(path)["cuts"].items():
            plot_cut_scans(album, name, optima)
    if "sidebands" in figures:
        plot_sidebands(album, figures["sidebands"])
    if "planes" in figures:
        plot_planes(album, figures["planes"])
