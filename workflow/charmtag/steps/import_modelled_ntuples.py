"""Turn signal MC that a model generated into candidates, with that model's density.

It is a step of its own, so that other imports do not depend on the amplitudes' code.
"""

from functools import partial

from charmtag.amplitude.model.couplings import stated_couplings
from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.preparation import model_density
from charmtag.amplitude.sampling.overlaps import phase_space_overlaps
from charmtag.steps import import_ntuples
from charmtag.steps.job import Job


def run(job: Job) -> None:
    model = job.parsed("generated_with", Model)
    parts = phase_space_overlaps(model)
    import_ntuples.run(job, partial(model_density, model, stated_couplings(model, parts), parts))
