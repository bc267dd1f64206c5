"""Join one variation's results in the signals of an analysis, with the shifts of their ratios."""

from dataclasses import dataclass
from typing import Any

from charmtag.branching.settings import BranchingRatio
from charmtag.formats.results import read_json, write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.stage import Paths, Stage
from charmtag.pipeline.variations import signals_with
from charmtag.report.tables.shifts import shift_table
from charmtag.steps.branching import MeasureBranching
from charmtag.steps.vary import Vary
from charmtag.systematics.ratios import ratio_values
from charmtag.systematics.shifts import compared, stored_shifts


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
    signals = [read_json(path) for path in job.inputs["results"]]
    about: dict[str, Any] = {
        key: signals[0][key]
        for key in ("variation", "source", "check", "data")
        if key in signals[0]
    }
    about |= {"blinded": True} if any(own.get("blinded") for own in signals) else {}
    about["stages"] = list(dict.fromkeys(stage for own in signals for stage in own["stages"]))
    if problems := [own["problem"] for own in signals if not own["valid"]]:
        write_json(job.output("result"), about | {"valid": False, "problem": "; ".join(problems)})
        return
    totals = (read_json(path)["branching_fraction"]["value"] for path in job.inputs["nominal"])
    before = dict(zip(job.settings.signals, totals, strict=True))
    shifts = {key: shift for own in signals for key, shift in stored_shifts(own).items()}
    after = {
        name: value + shifts.get(f"branching_fractions.{name}", 0) for name, value in before.items()
    }
    settings = job.settings.ratios
    nominal, varied = (
        {"ratios": {name: {"value": value} for name, value in ratio_values(own, settings).items()}}
        for own in (before, after)
    )
    results = compared(nominal, varied, changes_sample=False)
    for kind in ("branching_fractions", "sensitivities", "statistical_limits"):
        results[kind] = {k: v for own in signals for k, v in own["results"].get(kind, {}).items()}
    result = about | {"valid": True, "results": {kind: own for kind, own in results.items() if own}}
    print(shift_table(result))
    write_json(job.output("result"), result)
