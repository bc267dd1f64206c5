"""Parse the EvtGen table once for all jobs of a dataset."""

from dataclasses import dataclass
from pathlib import Path

from charmtag.formats.digests import digests_of
from charmtag.formats.results import write_json
from charmtag.pipeline.job import USERS_FILES, Job
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.stage import Paths, Stage
from charmtag.simulation.settings import BUNDLED_TABLES


@dataclass(frozen=True)
class StepSettings:
    table: str  # a path, or the name of a bundled table
    particles: list[str]
    digests: dict[str, str]


@dataclass(frozen=True)
class ReadDecayTable(Stage):
    pipeline: Pipeline
    dataset: str

    OUTPUTS = {"table": "results/datasets/{dataset}/decay_table.json"}

    @classmethod
    def file(cls, dataset: str | None) -> str:
        return cls.OUTPUTS["table"].format(dataset=dataset)

    def inputs(self) -> Paths:
        table = self.pipeline.project.datasets[self.dataset].decay_table
        return {USERS_FILES: [] if table in BUNDLED_TABLES else [table]}

    def settings(self) -> StepSettings:
        dataset = self.pipeline.project.datasets[self.dataset]
        digests = digests_of([*map(Path, self.inputs()[USERS_FILES])])
        return StepSettings(dataset.decay_table, dataset.named_particles, digests)


def run(job: Job[StepSettings]) -> None:
    from charmtag.simulation.generator.evtgen import read_decay_table

    write_json(
        job.output("table"),
        {"particles": read_decay_table(job.settings.table, job.settings.particles)},
    )
