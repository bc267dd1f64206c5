"""Join one variation's results in the signals of an analysis, with the shifts of their ratios."""

from dataclasses import dataclass

from charmtag.branching.settings import BranchingRatio
from charmtag.formats.results import read_records, write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Pipeline, Signal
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
    varied: list[str]  # the signals that have the variation
    ratios: dict[str, BranchingRatio]


@dataclass(frozen=True)
class CombineVariation(Stage):
    pipeline: Pipeline
    analysis: str
    variation: str

    OUTPUTS = {"result": Vary.OUTPUTS["result"]}

    @property
    def _varied(self) -> list[Signal]:
        return signals_with(self.variation, self.pipeline.signals_of(self.analysis), self.analysis)

    def inputs(self) -> Paths:
        signals = self.pipeline.signals_of(self.analysis)
        return {
            "results": [Vary(signal, self.variation).output() for signal in self._varied],
            "nominal": [MeasureBranching(signal).output() for signal in signals],
        }

    def settings(self) -> StepSettings:
        combination = self.pipeline.project.combinations[self.analysis]
        varied = [signal.name for signal in self._varied]
        return StepSettings(list(combination.signals), varied, combination.ratios)


def run(job: Job[StepSettings]) -> None:
    totals = (
        r.branching_fraction.value for r in read_records(job.inputs["nominal"], BranchingResults)
    )
    nominal = dict(zip(job.settings.signals, totals, strict=True))
    results = read_records(job.inputs["results"], VariationResult)
    signals = dict(zip(job.settings.varied, results, strict=True))
    result = joint_variation(signals, nominal, job.settings.ratios)
    if result.valid:
        print(shifts_as_text(result))
    write_json(job.output("result"), result)
