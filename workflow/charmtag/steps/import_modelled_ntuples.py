"""Turn signal MC that a model generated into candidates, with that model's density.

It is a step of its own, so that other imports do not depend on the amplitudes' code.
"""

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.samples.preparation import model_density
from charmtag.steps import import_ntuples
from charmtag.steps.job import Job


def run(job: Job) -> None:
    import_ntuples.run(job, model_density(job.parsed("generated_with", Model)))
