"""Plot N−1 distributions, the scans of optimised cuts, sidebands and the configured figures."""

from typing import Any

from charmtag.formats.results import read_json
from charmtag.report.plots.counting import plot_cut_scans
from charmtag.report.plots.figure_folder import Album
from charmtag.report.plots.selection import (
    label_of_daughters,
    plot_cuts,
    plot_distributions,
    plot_planes,
    plot_sidebands,
)
from charmtag.selection.thresholds import is_in_gev
from charmtag.steps.job import Job


def _add_labels(job: Job, plot: dict[str, Any]) -> None:
    """A variable that a fit has takes that fit's label, unless its figure gives one."""
    is_configured = plot.get("figure") == "distributions"
    given = job["figure_labels"][plot["title"]] if is_configured else [None, None]
    for axis, label in zip(plot["axes"], given, strict=False):
        variable = axis["variable"]
        label = label or job["fit_labels"].get(variable)
        axis["label"] = label or label_of_daughters(variable, job["daughters"])
        axis["is_in_gev"] = is_in_gev(variable)


def run(job: Job) -> None:
    diagnosis = read_json(job.input("diagnosis"))
    album = Album(job.output("plots"), diagnosis["data"])
    figures: dict[str, list[dict[str, Any]]] = {}
    for plot in (own for own in diagnosis["cuts"] + diagnosis["panels"] if own["series"]):
        _add_labels(job, plot)
        figures.setdefault(plot.get("figure", "cuts"), []).append(plot)
    if "distributions" in figures:
        plot_distributions(album, figures["distributions"], job["regions"])
    plot_cuts(album, figures.get("cuts", []))
    for path in job.inputs["optimised"]:
        for name, optima in read_json(path)["cuts"].items():
            plot_cut_scans(album, name, optima)
    if "sidebands" in figures:
        plot_sidebands(album, figures["sidebands"])
    if "planes" in figures:
        plot_planes(album, figures["planes"])
