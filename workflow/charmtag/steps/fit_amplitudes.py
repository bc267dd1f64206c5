"""Fit the model to all energy groups at once, and together with any other decays."""

from dataclasses import dataclass, replace
from typing import Self

from charmtag.amplitude.model.schema import Model
from charmtag.core.errors import warn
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
    label: str  # in a fit of several decays
    partners: dict[str, Model]  # the others, by their labels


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
        return {
            "fit": cls.files(signal),
            "samples": AmplitudeSamples.files(signal),
            "partner_fits": cls.files_of_partners(signal),
            "partner_samples": AmplitudeSamples.files_of_partners(signal),
        }

    @property
    def part(self) -> Part:
        return "amplitude"

    def inputs(self) -> Paths:
        signal = self.signal
        return {
            "samples": AmplitudeSamples.files(signal),
            "overlaps": Overlaps.files(signal),
            "partner_samples": AmplitudeSamples.files_of_partners(signal),
            "partner_overlaps": Overlaps.files_of_partners(signal),
        }

    def settings(self) -> StepSettings:
        signal, fit = self.signal, self.analysis.amplitude_fit
        partners = {one.folder: one.analysis.amplitude_fit.model for one in signal.partners}
        return StepSettings(
            fit.model,
            fit.starts,
            fit.phase_space_events,
            signal.seed,
            signal.blinding,
            label=signal.folder if partners else "",
            partners=partners,
        )

    def job_in_variation(self, nominal: Signal) -> tuple[Job[Tree], Paths]:
        """The nominal fit is a good start, so fewer random ones will do."""
        settings = replace(self.settings(), starts=self.analysis.amplitude_fit.variation_starts)
        partners = {"partner_fits": FitAmplitudes.files_of_partners(nominal)}
        return self.job(settings), {"nominal": FitAmplitudes.files(nominal)} | partners


def run(job: Job[StepSettings]) -> None:
    from charmtag.amplitude.fitting import stored
    from charmtag.amplitude.fitting.members import Member
    from charmtag.amplitude.fitting.result import fit_members, results_of
    from charmtag.amplitude.model.sharing import with_shared_from
    from charmtag.amplitude.sampling.overlaps import overlaps_near

    settings, inputs = job.settings, job.inputs
    samples, parts = (
        stored.read_samples(job.input("samples")),
        stored.read_overlaps(job.input("overlaps")),
    )
    members = [own := Member.stated(settings.model, samples, parts, settings.label)]
    files = zip(inputs["partner_samples"], inputs["partner_overlaps"], strict=True)
    for (label, nominal), (of_samples, of_parts) in zip(
        settings.partners.items(), files, strict=True
    ):
        model, parts = with_shared_from(nominal, settings.model), stored.read_overlaps(of_parts)
        parts = parts if model is nominal else overlaps_near(model, nominal, parts, settings.seed)
        members.append(Member.stated(model, stored.read_samples(of_samples), parts, label))
    earlier = zip(
        [*inputs.get("nominal", []), *inputs.get("partner_fits", [])], members, strict=False
    )
    guess = {
        k: x for path, one in earlier for k, x in stored.read_result(path).start_for(one).items()
    }
    members.sort(key=lambda member: member.label)  # so the job of each decay does the same fit
    fit = fit_members(
        members, settings.starts, stream(settings.seed, "starts"), [guess] if guess else []
    )
    if fit.problem:
        stored.write_failure(job.output("fit"), fit)
        return
    (result,) = results_of(members, fit, settings.phase_space_events, settings.seed, [own])
    for warning in result.warnings():
        warn(warning)
    stored.write_result(job.output("fit"), result, is_blind=bool(settings.blinding))
