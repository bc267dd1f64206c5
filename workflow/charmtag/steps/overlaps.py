"""Integrate a model's overlaps over phase space, for its fractions, or join batches that did."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from charmtag.amplitude.model.schema import Model
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import Need
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, SignalStage, VariedStage
from charmtag.settings.documents import Tree


@dataclass(frozen=True)
class StepSettings:
    model: Model
    seed: int
    events: int
    batches: list[int] | None = None  # the events of each batch, if this job joins batches
    batch: int | None = None  # its number, if this job is one
    nominal_model: Model | None = None  # in a variation, which corrects the nominal overlaps


@dataclass(frozen=True)
class Overlaps(VariedStage):
    OUTPUTS = {"overlaps": "results/{analysis}/amplitude/overlaps.npz"}
    NEEDS = Need(1500, 15)

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.amplitude else []

    @property
    def part(self) -> Part:
        return "amplitude"

    def inputs(self) -> Paths:
        return {"batches": OverlapBatch.files(self.signal)}

    def settings(self) -> StepSettings:
        fit = self.analysis.amplitude_fit
        return StepSettings(
            fit.model, self.signal.seed, fit.phase_space_events, fit.overlap_batches()
        )

    def job_in_variation(self, nominal: Signal) -> tuple[Job[Tree], Paths]:
        settings = replace(self.settings(), nominal_model=nominal.analysis.amplitude_fit.model)
        return self.job(settings, {"batches": []}), {"nominal": Overlaps.files(nominal)}


@dataclass(frozen=True)
class OverlapBatch(SignalStage):
    batch: int

    OUTPUTS = {"overlaps": "results/{analysis}/amplitude/overlaps/{batch}.npz"}
    NEEDS = Overlaps.NEEDS

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        batches = signal.analysis.amplitude_fit.overlap_batches()
        return [cls(signal, batch) for batch in range(len(batches))]

    def settings(self) -> StepSettings:
        fit = self.analysis.amplitude_fit
        events = fit.overlap_batches()[self.batch]
        return StepSettings(fit.model, self.signal.seed, events, batch=self.batch)


def run(job: Job[StepSettings]) -> None:
    from charmtag.amplitude.fitting.stored import read_overlaps, write_overlaps
    from charmtag.amplitude.sampling.overlaps import overlaps_near, phase_space_overlaps

    settings = job.settings
    if settings.nominal_model:
        nominal = read_overlaps(job.input("nominal"))
        parts = overlaps_near(settings.model, settings.nominal_model, nominal, settings.seed)
    elif settings.batches:
        batches = [*map(read_overlaps, job.inputs["batches"])]
        parts = np.average(batches, axis=0, weights=settings.batches)
    else:
        labels = [] if settings.batch is None else [settings.batch]
        parts = phase_space_overlaps(settings.model, settings.events, settings.seed, *labels)
    write_overlaps(job.output("overlaps"), parts)
