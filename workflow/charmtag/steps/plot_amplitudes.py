"""Plot the amplitude fit: projections, matrices, and any Dalitz plot and likelihood scans."""

from charmtag.formats.results import read_json
from charmtag.report.fit_plots import plot_dalitz, plot_matrices, plot_scans
from charmtag.report.spectrum_plots import plot_projections
from charmtag.steps.job import Job


def run(job: Job) -> None:
    result, folder = read_json(job.input("results")), job.output("plots")
    plot_matrices(folder, result.get("interference"), result["correlations"], result["data"])
    if result.get("blinded"):  # the others show the signal region
        return
    plot_projections(folder / "projections.png", result["projections"], result["data"])
    if result["dalitz"]:
        plot_dalitz(folder / "dalitz.png", result["dalitz"], result["data"])
    for profiles in map(read_json, job.inputs["profiles"]):
        if profiles["scans"]:
            plot_scans(folder / "scans.png", profiles["scans"], result["data"])
