"""One task of model building: significances, the scan of candidates, or a selection."""

from dataclasses import dataclass, replace
from typing import Self

from charmtag.amplitude.settings import ModelBuilding
from charmtag.core.seeds import stream
from charmtag.formats.results import write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import FITS_AMPLITUDES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.results.amplitude_fit import AmplitudeSignificance, LassoScan, StepwiseSelection
from charmtag.results.blinding import Blinding
from charmtag.results.records import Origin
from charmtag.steps.fit_amplitudes import FitAmplitudes


@dataclass(frozen=True)
class StepSettings:
    task: str
    building: ModelBuilding
    blinding: Blinding | None
    seed: int
    data: Origin


@dataclass(frozen=True)
class BuildModel(SignalStage):
    task: str

    OUTPUTS = {"table": "results/{analysis}/model_building/{task}.json"}
    NEEDS = FITS_AMPLITUDES
    # The one key of model_building that each task reads.
    TASKS = {"significances": "starts", "candidates": "candidates"}

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal, task) for task in cls.TASKS if signal.analysis.amplitude]

    def inputs(self) -> Paths:
        return FitAmplitudes.with_samples(self.signal)

    def settings(self) -> StepSettings:
        signal, key = self.signal, self.TASKS[self.task]
        used = {key: getattr(self.analysis.amplitude_fit.model_building, key)}
        building = ModelBuilding().model_copy(update=used)
        return StepSettings(self.task, building, None, signal.seed, signal.origin)


@dataclass(frozen=True)
class SelectModel(SignalStage):
    OUTPUTS = {
        "table": "results/{analysis}/model_building/stepwise.json",
        "model": "results/{analysis}/model_building/selected_model.yaml",
    }
    NEEDS = FITS_AMPLITUDES

    def inputs(self) -> Paths:
        return FitAmplitudes.with_samples(self.signal)

    def settings(self) -> StepSettings:
        signal, building = self.signal, self.analysis.amplitude_fit.model_building
        return StepSettings("stepwise", building, signal.blinding, signal.seed, signal.origin)


@dataclass(frozen=True)
class SelectByLasso(SelectModel):
    OUTPUTS = {
        "table": "results/{analysis}/model_building/lasso.json",
        "model": "results/{analysis}/model_building/lasso_model.yaml",
    }

    def settings(self) -> StepSettings:
        return replace(super().settings(), task="lasso")


def run(job: Job[StepSettings]) -> None:
    from charmtag.amplitude.building.builder import ModelBuilder
    from charmtag.amplitude.fitting.stored import (
        read_partners,
        read_result,
        read_samples,
        write_model,
    )

    settings, task = job.settings.building, job.settings.task
    model, samples = read_result(job.input("fit")).model, read_samples(job.input("samples"))
    partners = read_partners(job.inputs["partner_fits"], job.inputs["partner_samples"])
    rng = stream(job.settings.seed, task)
    builder = ModelBuilder(model, settings.candidates, samples, settings.starts, rng, partners)
    found: StepwiseSelection | LassoScan | dict[str, AmplitudeSignificance]
    if task in ("stepwise", "lasso"):
        if task == "stepwise":
            selected, steps = builder.stepwise(settings.start, settings.threshold)
            found = StepwiseSelection(steps=steps, selected=list(selected.amplitudes))
        else:
            selected, points = builder.lasso()
            found = LassoScan(points=points, selected=list(selected.amplitudes))
        method = "stepwise" if task == "stepwise" else "by the LASSO"
        heading = f"Selected {method} on {job.settings.data} data."
        write_model(job.output("model"), selected, heading, is_blind=bool(job.settings.blinding))
    else:
        found = builder.significances() if task == "significances" else builder.scan()
    write_json(job.output("table"), {"data": job.settings.data, task: found})
