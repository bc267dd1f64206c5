"""Plot one kind of yield fits, failed ones too: a figure for each sample and energy group."""

from charmtag.formats.results import read_json
from charmtag.report.spectrum_plots import plot_yield_fits
from charmtag.steps.job import Job


def run(job: Job) -> None:
    result = read_json(job.input("fits"))
    plot_yield_fits(
        job.output("plots"),
        result["fits"],
        result["data"],
        job["labels"],
        job["signal"],
        job["decays"],
    )
