"""MINOS intervals and likelihood scans of the requested parameters."""

from dataclasses import dataclass
from typing import Self

from charmtag.core.errors import InputError
from charmtag.formats.results import write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import FITS_AMPLITUDES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.results.amplitude_fit import Profiles
from charmtag.results.records import Origin
from charmtag.steps.fit_amplitudes import FitAmplitudes


@dataclass(frozen=True)
class StepSettings:
    intervals: list[str]
    scans: list[str]
    data: Origin


@dataclass(frozen=True)
class ScanProfiles(SignalStage):
    OUTPUTS = {"profiles": "results/{analysis}/amplitude/profiles.json"}
    NEEDS = FITS_AMPLITUDES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        fit = signal.analysis.amplitude
        return [cls(signal)] if fit and (fit.intervals or fit.scans) and not signal.blinding else []

    def inputs(self) -> Paths:
        if self.signal.blinding:
            raise InputError(
                f"{self.signal.folder}: profiles show the true values; lift blind first"
            )
        return FitAmplitudes.with_samples(self.signal)

    def settings(self) -> StepSettings:
        fit = self.analysis.amplitude_fit
        return StepSettings(fit.intervals, fit.scans, self.signal.origin)


def run(job: Job[StepSettings]) -> None:
    from charmtag.amplitude.fitting.profiles import Profiler
    from charmtag.amplitude.fitting.stored import read_partners, read_result, read_samples

    partners = read_partners(job.inputs["partner_fits"], job.inputs["partner_samples"])
    profiler = Profiler(read_result(job.input("fit")), read_samples(job.input("samples")), partners)
    intervals = {name: profiler.interval(name) for name in job.settings.intervals}
    scans = {name: profiler.scan(name) for name in job.settings.scans}
    write_json(
        job.output("profiles"), Profiles(data=job.settings.data, intervals=intervals, scans=scans)
    )
