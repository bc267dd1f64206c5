"""Draw and fit a batch of toys, with the fitted model as their truth and its lineshapes fixed."""

import numpy as np

from charmtag.amplitude.fitting.fit import fit_from
from charmtag.amplitude.fitting.result import mc_covariance
from charmtag.amplitude.fitting.stored import read_result, read_samples
from charmtag.amplitude.model.couplings import reference_index
from charmtag.amplitude.samples.sample import likelihood_of
from charmtag.core.seeds import stream
from charmtag.formats.results import write_tables
from charmtag.steps.job import Job
from charmtag.toys.fitter import ToyFitter
from charmtag.toys.resampled import Population


def run(job: Job) -> None:
    result, samples = read_result(job.input("fit")), read_samples(job.input("samples"))
    model, truth, reference = result.model, result.fit.couplings, reference_index(result.model)
    size = sum(float(sample.data_weights.sum()) for sample in samples)
    scale = (job["events"] or size) / size
    from_mc = result.mc_covariance
    if len(result.fit.parameters):
        from_mc = mc_covariance(
            model, samples, fit_from(likelihood_of(model, samples), truth, reference)
        )
    fitter = ToyFitter(result.observables, truth, reference, from_mc / scale)
    populations = [Population(model, truth, sample) for sample in samples]
    results = []
    for index in job["indices"]:
        rng = stream(job["seed"], job["stream"], index)
        starts = job["random_starts"] if index < job["random_start_toys"] else 0
        results.append(fitter.fit([each.draw(scale, rng) for each in populations], starts, rng))
    pulls, excess = map(np.array, zip(*results, strict=True))
    study = {"names": np.array(fitter.names), "events": np.array(round(scale * size))}
    write_tables(job.output("batch"), {"toys": {"pulls": pulls, "excess": excess}, "study": study})
