"""Fit the model to all energy groups at once."""

from dataclasses import dataclass, replace
from typing import Self

from charmtag.amplitude.model.schema import Model
from charmtag.core.seeds import stream
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import FITS_AMPLITUDES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, VariedStage
from charmtag.results.blinding import Blinding
from charmtag.settings.documents import Tree
from charmtag.steps.amplitude_samples import AmplitudeSamples
from charmtag.steps.overlaps import Overlaps


@dataclass(frozen=True)
class StepSettings:
    model: Model
    starts: int
    phase_space_events: int
    seed: int
    blinding: Blinding | None


@dataclass(frozen=True)
class FitAmplitudes(VariedStage):
    OUTPUTS = {"fit": "results/{analysis}/amplitude/fit.json"}
    NEEDS = FITS_AMPLITUDES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.amplitude else []

    @classmethod
    def with_samples(cls, signal: Signal) -> dict[str, list[str]]:
        """Return the fit and what was fitted, as the inputs of a later stage."""
        return {"fit": cls.files(signal), "samples": AmplitudeSamples.files(signal)}

    @property
    def part(self) -> Part:
        return "amplitude"

    def inputs(self) -> Paths:
        signal = self.signal
        return {"samples": AmplitudeSamples.files(signal), "overlaps": Overlaps.files(signal)}

    def settings(self) -> StepSettings:
        signal, fit = self.signal, self.analysis.amplitude_fit
        return StepSettings(
            fit.model, fit.starts, fit.phase_space_events, signal.seed, signal.blinding
        )

    def job_in_variation(self, nominal: Signal) -> tuple[Job[Tree], Paths]:
        """The nominal fit is a good start, so fewer random ones will do."""
        settings = replace(self.settings(), starts=self.analysis.amplitude_fit.variation_starts)
        return self.job(settings), {"nominal": FitAmplitudes.files(nominal)}


def run(job: Job[StepSettings]) -> None:
    from charmtag.amplitude.fitting.result import fit_model, result_of
    from charmtag.amplitude.fitting.stored import (
        read_overlaps,
        read_result,
        read_samples,
        write_failure,
        write_result,
    )

    settings, model = job.settings, job.settings.model
    samples, parts = read_samples(job.input("samples")), read_overlaps(job.input("overlaps"))
    nominal = job.inputs.get("nominal", [])
    guesses = [read_result(path).couplings_for(model, parts) for path in nominal]
    fit = fit_model(
        model, samples, parts, settings.starts, stream(settings.seed, "starts"), guesses
    )
    if fit.problem:
        write_failure(job.output("fit"), fit)
    else:
        result = result_of(model, samples, fit, parts, settings.phase_space_events, settings.seed)
        write_result(job.output("fit"), result, is_blind=bool(settings.blinding))
