"""Plot whichever a signal has of a limit, Dalitz reweighting, and the pulls of toys."""

from itertools import islice

import numpy as np

from charmtag.formats.results import read_json, read_tables
from charmtag.report.plots.counting import plot_limit
from charmtag.report.plots.figure_folder import Album
from charmtag.report.plots.pulls import plot_pulls, plot_yield_toys
from charmtag.report.plots.spectra import plot_reweighting
from charmtag.steps.job import Job


def run(job: Job) -> None:
    summary = read_json(job.input("summary"))
    album = Album(job.output("plots"), summary["data"])
    for name, limit in summary.get("limits", {}).items():
        if not summary["blinded"]:
            plot_limit(album, name, limit)
    for measured in map(read_json, job.inputs["branching"]):
        if projections := measured["projections"]:
            plot_reweighting(album, projections)
    batches = (read_tables(path, "toys")["toys"]["pulls"] for path in job.inputs["toys"])
    for name, count in job["batches"].items():
        pulls = np.concatenate(list(islice(batches, count)))
        plot_pulls(album, summary["pull_studies"][name], pulls)
    if summary["yield_studies"]:
        plot_yield_toys(album, summary["yield_studies"])
