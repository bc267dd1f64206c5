"""Draw and fit a batch of toys, with the fitted model as their truth."""

import numpy as np

from charmtag.amplitude.couplings import reference_index
from charmtag.amplitude.model import Model
from charmtag.amplitude.observables import Observables
from charmtag.amplitude.stored import read_overlaps, read_samples, read_valid_fit
from charmtag.formats.results import write_tables
from charmtag.seeds import stream
from charmtag.steps.job import Job
from charmtag.toys.fitter import ToyFitter
from charmtag.toys.resampled import Population


def run(job: Job) -> None:
    fit, mc_covariance = read_valid_fit(job.input("fit"))
    model, samples = job.parsed("model", Model), read_samples(job.input("samples"))
    size = sum(float(sample.data_weights.sum()) for sample in samples)
    scale = (job["events"] or size) / size
    observables = Observables(model, read_overlaps(job.input("overlaps")))
    fitter = ToyFitter(observables, fit.couplings, reference_index(model), mc_covariance / scale)
    populations = [Population(model, fit.couplings, sample) for sample in samples]
    results = []
    for index in job["indices"]:
        rng = stream(job["seed"], job["stream"], index)
        starts = job["random_starts"] if index < job["random_start_toys"] else 0
        results.append(fitter.fit([each.draw(scale, rng) for each in populations], starts, rng))
    pulls, excess = map(np.array, zip(*results, strict=True))
    study = {"names": np.array(fitter.names), "events": np.array(round(scale * size))}
    write_tables(job.outputs["batch"], {"toys": {"pulls": pulls, "excess": excess}, "study": study})
