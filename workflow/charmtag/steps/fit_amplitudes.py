"""Fit the model to all energy groups at once."""

from charmtag.amplitude.fitting.result import fit_model, result_of
from charmtag.amplitude.fitting.stored import (
    read_overlaps,
    read_result,
    read_samples,
    write_failure,
    write_result,
)
from charmtag.amplitude.model.schema import Model
from charmtag.core.seeds import stream
from charmtag.steps.job import Job


def run(job: Job) -> None:
    model, samples = job.parsed("model", Model), read_samples(job.input("samples"))
    parts = read_overlaps(job.input("overlaps"))
    guesses = []
    if "nominal" in job.inputs:
        guesses.append(read_result(job.input("nominal")).couplings_for(model, parts))
    fit = fit_model(model, samples, parts, job["starts"], stream(job["seed"], "starts"), guesses)
    if fit.problem:
        write_failure(job.output("fit"), fit)
    else:
        write_result(
            job.output("fit"),
            result_of(model, samples, fit, parts, job["phase_space_events"], job["seed"]),
            is_blind=bool(job.blinding),
        )
