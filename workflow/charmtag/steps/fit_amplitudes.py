"""Fit the couplings to all energy groups at once."""

from charmtag.amplitude.couplings import reference_index, stated_couplings
from charmtag.amplitude.fit import fit_couplings
from charmtag.amplitude.model import Model
from charmtag.amplitude.samples import likelihood_of, mc_covariance
from charmtag.amplitude.stored import read_overlaps, read_samples, write_fit
from charmtag.seeds import stream
from charmtag.steps.job import Job


def run(job: Job) -> None:
    model, samples = job.parsed("model", Model), read_samples(job.input("samples"))
    stated = stated_couplings(model, read_overlaps(job.input("overlaps")))
    rng = stream(job["seed"], "starts")
    fit = fit_couplings(
        likelihood_of(model, samples), stated, reference_index(model), job["starts"], rng
    )
    write_fit(job.outputs["fit"], fit, mc_covariance(model, samples, fit))
