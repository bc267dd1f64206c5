"""Plot the amplitude fit: projections, matrices, and any Dalitz plot and likelihood scans."""

from charmtag.formats.results import read_json
from charmtag.report.plots.amplitudes import plot_dalitz, plot_matrices, plot_scans
from charmtag.report.plots.figure_folder import Album
from charmtag.report.plots.spectra import plot_projections
from charmtag.steps.job import Job


def run(job: Job) -> None:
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
