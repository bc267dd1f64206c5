"""Plot whichever a signal has of cut scans, Dalitz reweighting, yield toys and a limit."""

from charmtag.formats.results import read_json
from charmtag.report.counting_plots import plot_cut_scans, plot_limit, plot_yield_toys
from charmtag.report.spectrum_plots import plot_reweighting
from charmtag.steps.job import Job


def run(job: Job) -> None:
    summary, folder = read_json(job.input("summary")), job.output("plots")
    for path in job.inputs["optimised"]:
        for name, optima in read_json(path)["cuts"].items():
            plot_cut_scans(folder / f"scan_{name}.png", name, optima, summary["data"])
    folder.mkdir(parents=True, exist_ok=True)
    for measured in map(read_json, job.inputs["branching"]):
        if projections := measured["projections"]:
            plot_reweighting(folder / "dalitz_reweighting.png", projections, summary["data"])
    if summary["yield_studies"]:
        plot_yield_toys(folder / "yield_pulls.png", summary["yield_studies"])
    for name, limit in summary.get("limits", {}).items():
        if not summary["blinded"]:
            plot_limit(folder / "limit.png", name, limit, summary["data"])
