"""Draw and fit a batch of toys, with the fitted model as their truth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from charmtag.core.seeds import stream
from charmtag.formats.results import write_tables
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import FITS_AMPLITUDES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.steps.fit_amplitudes import FitAmplitudes


@dataclass(frozen=True)
class StepSettings:
    events: int | None
    random_start_toys: int
    random_starts: int
    fixed_lineshapes: bool
    indices: list[int]  # of this batch's toys
    stream: str
    seed: int


@dataclass(frozen=True)
class Toys(SignalStage):
    study: str
    batch: int

    OUTPUTS = {"batch": "results/{analysis}/toys/{study}/{batch}.npz"}
    NEEDS = FITS_AMPLITUDES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [
            cls(signal, name, batch)
            for name, study in signal.analysis.toys.items()
            for batch in range(len(study.batches()))
        ]

    def inputs(self) -> Paths:
        return FitAmplitudes.with_samples(self.signal)

    def settings(self) -> StepSettings:
        study = self.analysis.toys[self.study]
        return StepSettings(
            study.events,
            study.random_start_toys,
            study.random_starts,
            study.fixed_lineshapes,
            list(study.batches()[self.batch]),
            stream=f"{self.signal.folder}/{self.study}",
            seed=self.signal.seed,
        )


def run(job: Job[StepSettings]) -> None:
    from charmtag.amplitude.fitting.stored import read_partners, read_result, read_samples
    from charmtag.toys.resampled import ResampledToys

    result, samples = read_result(job.input("fit")), read_samples(job.input("samples"))
    partners = read_partners(job.inputs["partner_fits"], job.inputs["partner_samples"])
    settings, fits = job.settings, []
    toys = ResampledToys(result, samples, settings.events, partners, settings.fixed_lineshapes)
    for index in job.settings.indices:
        starts = job.settings.random_starts if index < job.settings.random_start_toys else 0
        fits.append(toys.fit_one(starts, stream(job.settings.seed, job.settings.stream, index)))
    pulls, excess = map(np.array, zip(*fits, strict=True))
    study = {"names": np.array(toys.names), "events": np.array(toys.events)}
    write_tables(job.output("batch"), {"toys": {"pulls": pulls, "excess": excess}, "study": study})
