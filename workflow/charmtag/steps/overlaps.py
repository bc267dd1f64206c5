"""Integrate a model's overlaps over phase space, for its fractions, or join batches that did."""

import numpy as np

from charmtag.amplitude.fitting.stored import read_overlaps, write_overlaps
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.sampling.overlaps import overlaps_near, phase_space_overlaps
from charmtag.steps.job import Job


def run(job: Job) -> None:
    model = job.parsed("model", Model)
    if "nominal" in job.inputs:
        nominal = job.parsed("nominal_model", Model)
        parts = overlaps_near(model, nominal, read_overlaps(job.input("nominal")), job["seed"])
    elif batches := job.inputs.get("batches"):
        parts = np.average([*map(read_overlaps, batches)], axis=0, weights=job["batches"])
    else:
        labels = [job["batch"]] if "batch" in job.settings else []
        parts = phase_space_overlaps(model, job["events"], job["seed"], *labels)
    write_overlaps(job.output("overlaps"), parts)
