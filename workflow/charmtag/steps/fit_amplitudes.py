"""Fit the model to all energy groups at once."""

from charmtag.amplitude.model import Model
from charmtag.amplitude.result import fit_model, result_of
from charmtag.amplitude.stored import read_overlaps, read_samples, write_failure, write_result
from charmtag.seeds import stream
from charmtag.steps.job import Job


def run(job: Job) -> None:
    model, samples = job.parsed("model", Model), read_samples(job.input("samples"))
    parts = read_overlaps(job.input("overlaps"))
    fit = fit_model(model, samples, parts, job["starts"], stream(job["seed"], "starts"))
    if fit.problem:
        write_failure(job.outputs["fit"], fit)
    else:
        write_result(
            job.outputs["fit"],
            result_of(model, samples, fit, parts, job["phase_space_events"], job["seed"]),
        )
