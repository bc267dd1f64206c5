"""Integrate a model's overlaps over phase space, for its fractions."""

from charmtag.amplitude.model import Model
from charmtag.amplitude.overlaps import phase_space_overlaps
from charmtag.amplitude.stored import write_overlaps
from charmtag.steps.job import Job


def run(job: Job) -> None:
    parts = phase_space_overlaps(job.parsed("model", Model), job["events"], job["seed"])
    write_overlaps(job.outputs["overlaps"], parts)
