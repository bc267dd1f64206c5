"""Plot the amplitude fit's projections."""

from charmtag.formats.results import read_json
from charmtag.report.spectrum_plots import plot_projections
from charmtag.steps.job import Job


def run(job: Job) -> None:
    result = read_json(job.input("results"))
    plot_projections(job.outputs["plot"], result["projections"], result["data"])
