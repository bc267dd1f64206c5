"""Turn signal MC that a model generated into candidates, with that model's density.

It is a step of its own, so that other imports do not depend on the amplitudes' code.
"""

from dataclasses import dataclass

from charmtag.amplitude.model.schema import Model
from charmtag.pipeline.job import Job
from charmtag.steps import import_ntuples


@dataclass(frozen=True)
class StepSettings(import_ntuples.StepSettings):
    generated_with: Model


def run(job: Job[StepSettings]) -> None:
    from charmtag.amplitude.samples.preparation import model_density

    import_ntuples.run(job, model_density(job.settings.generated_with))
