"""Join one variation's results in the signals of an analysis, with the shifts of their ratios."""

from dataclasses import dataclass

from charmtag.branching.settings import BranchingRatio
from charmtag.formats.results import read_records, write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.stage import Paths, Stage
from charmtag.pipeline.variations import signals_with
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.uncertainties import VariationResult
from charmtag.steps.branching import MeasureBranching
from charmtag.steps.vary import Vary
from charmtag.systematics.variation import joint_variation, shifts_as_text


@dataclass(frozen=True)
class StepSettings:
    signals: list[str]
    ratios: dict[str, BranchingRatio]


@dataclass(frozen=True)
class CombineVariation(Stage):
    pipeline: Pipeline
    analysis: str
    variation: str

    OUTPUTS = {"result": Vary.OUTPUTS["result"]}

    def inputs(self) -> Paths:
        signals = self.pipeline.signals_of(self.analysis)
        varied = signals_with(self.variation, signals, self.analysis)
        return {
            "results": [Vary(signal, self.variation).output() for signal in varied],
            "nominal": [MeasureBranching(signal).output() for signal in signals],
        }

    def settings(self) -> StepSettings:
        combination = self.pipeline.project.combinations[self.analysis]
        return StepSettings(list(combination.signals), combination.ratios)


def run(job: Job[StepSettings]) -> None:
    totals = (
        r.branching_fraction.value for r in read_records(job.inputs["nominal"], BranchingResults)
    )
    nominal = dict(zip(job.settings.signals, totals, strict=True))
    signals = read_records(job.inputs["results"], VariationResult)
    result = joint_variation(signals, nominal, job.settings.ratios)
    if result.valid:
        print(shifts_as_text(result))
    write_json(job.output("result"), result)
