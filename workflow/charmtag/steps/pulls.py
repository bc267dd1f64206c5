"""Sum up the pulls of one toy study."""

from dataclasses import dataclass
from typing import Self

from charmtag.core.arrays import concatenate
from charmtag.formats.results import read_tables, write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.results.studies import PullStudy
from charmtag.steps.toys import Toys
from charmtag.toys.summary import summarise_pulls, summarise_random_starts


@dataclass(frozen=True)
class StepSettings:
    study: str
    hides_size: bool  # toys as large as the data would show a blind yield


@dataclass(frozen=True)
class SumUpPulls(SignalStage):
    study: str

    OUTPUTS = {"pulls": "results/{analysis}/toys/{study}.json"}

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal, study) for study in signal.analysis.toys]

    def inputs(self) -> Paths:
        batches = (job for job in Toys.jobs(self.signal) if job.study == self.study)
        return {"batches": [job.output() for job in batches]}

    def settings(self) -> StepSettings:
        is_data_sized = self.analysis.toys[self.study].events is None
        return StepSettings(self.study, is_data_sized and bool(self.signal.blinding))


def run(job: Job[StepSettings]) -> None:
    batches = [read_tables(path) for path in job.inputs["batches"]]
    toys, study = concatenate([batch["toys"] for batch in batches]), batches[0]["study"]
    result = PullStudy(
        data="toy",
        study=job.settings.study,
        events=None if job.settings.hides_size else int(study["events"]),
        start="truth",
        random_starts=summarise_random_starts(toys["excess"]),
        pulls=summarise_pulls(study["names"].tolist(), toys["pulls"]),
    )
    write_json(job.output("pulls"), result)
