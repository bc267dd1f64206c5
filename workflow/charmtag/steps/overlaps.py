"""Integrate a model's overlaps over phase space, for its fractions."""

from charmtag.amplitude.model import Model
from charmtag.amplitude.overlaps import overlaps_near, phase_space_overlaps
from charmtag.amplitude.stored import read_overlaps, write_overlaps
from charmtag.steps.job import Job


def run(job: Job) -> None:
    model = job.parsed("model", Model)
    if "nominal" in job.inputs:
        nominal = job.parsed("nominal_model", Model)
        parts = overlaps_near(model, nominal, read_overlaps(job.input("nominal")), job["seed"])
    else:
        parts = phase_space_overlaps(model, job["events"], job["seed"])
    write_overlaps(job.output("overlaps"), parts)
