"""Draw and fit a batch of toys, with the fitted model as their truth and its lineshapes fixed."""

import numpy as np

from charmtag.amplitude.fitting.stored import read_result, read_samples
from charmtag.core.seeds import stream
from charmtag.formats.results import write_tables
from charmtag.steps.job import Job
from charmtag.toys.resampled import ResampledToys


def run(job: Job) -> None:
    result, samples = read_result(job.input("fit")), read_samples(job.input("samples"))
    toys, fits = ResampledToys(result, samples, job["events"]), []
    for index in job["indices"]:
        starts = job["random_starts"] if index < job["random_start_toys"] else 0
        fits.append(toys.fit_one(starts, stream(job["seed"], job["stream"], index)))
    pulls, excess = map(np.array, zip(*fits, strict=True))
    study = {"names": np.array(toys.names), "events": np.array(toys.events)}
    write_tables(job.output("batch"), {"toys": {"pulls": pulls, "excess": excess}, "study": study})
