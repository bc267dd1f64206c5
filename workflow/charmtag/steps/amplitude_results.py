"""Quote a valid amplitude fit: fractions, matrices, goodness, projections and the fitted model."""

from dataclasses import dataclass
from typing import Self

from charmtag.amplitude.model.schema import Model
from charmtag.amplitude.plot_settings import AmplitudePlots
from charmtag.amplitude.settings import BiasCorrection, Goodness, Zoom
from charmtag.formats.results import read_record, write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import FITS_AMPLITUDES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.results.blinding import Blinding
from charmtag.results.records import Origin
from charmtag.results.studies import PullStudy
from charmtag.steps.fit_amplitudes import FitAmplitudes
from charmtag.steps.pulls import SumUpPulls
from charmtag.toys.summary import correct_biases


@dataclass(frozen=True)
class StepSettings:
    goodness: Goodness
    zooms: dict[str, Zoom]
    plots: AmplitudePlots
    bias_correction: BiasCorrection | None
    truth: Model | None  # what toy data were generated with
    blinding: Blinding | None
    seed: int
    data: Origin


@dataclass(frozen=True)
class QuoteAmplitudes(SignalStage):
    OUTPUTS = {
        "results": "results/{analysis}/amplitude/results.json",
        "model": "results/{analysis}/fitted_model.yaml",
    }
    NEEDS = FITS_AMPLITUDES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.amplitude else []

    def inputs(self) -> Paths:
        correction = self.analysis.amplitude_fit.bias_correction
        pulls = [SumUpPulls(self.signal, correction.study).output()] if correction else []
        return FitAmplitudes.with_samples(self.signal) | {"pulls": pulls}

    def settings(self) -> StepSettings:
        signal, fit = self.signal, self.analysis.amplitude_fit
        truth = signal.truth.model if signal.truth and not signal.blinding else None
        return StepSettings(
            fit.goodness,
            fit.zooms,
            fit.plots,
            fit.bias_correction,
            truth,
            signal.blinding,
            signal.seed,
            signal.origin,
        )


def run(job: Job[StepSettings]) -> None:
    from charmtag.amplitude.fitting.stored import read_result, read_samples, write_model
    from charmtag.amplitude.summary.closure import generated_values
    from charmtag.amplitude.summary.record import amplitude_results

    result, truth = read_result(job.input("fit")), job.settings.truth
    quoted = result.quoted()
    if correction := job.settings.bias_correction:
        quoted = correct_biases(
            quoted, read_record(job.input("pulls"), PullStudy).pulls, correction.threshold
        )
    record = amplitude_results(
        result,
        read_samples(job.input("samples")),
        quoted,
        generated=generated_values(result, truth, job.settings.seed) if truth else None,
        goodness=job.settings.goodness,
        zooms=job.settings.zooms.values(),
        plots=job.settings.plots,
        blinding=job.settings.blinding,
        data=job.settings.data,
    )
    write_json(job.output("results"), record)
    heading = f"Fitted to {job.settings.data} data."
    write_model(job.output("model"), result.model, heading, is_blind=bool(job.settings.blinding))
