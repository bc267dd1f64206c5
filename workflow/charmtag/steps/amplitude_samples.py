"""Gather each energy group's data, normalisation MC, purity and background."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

from charmtag.amplitude.settings import Background, Resolution
from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use, correction_uses, spectrum_uses
from charmtag.core.arrays import Table
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC, daughter_vectors
from charmtag.formats.results import read_tables
from charmtag.formats.subsets import CountedCandidates
from charmtag.physics.descriptors import parse_decay
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, VariedStage
from charmtag.results.blinding import Blinding
from charmtag.results.quantity import Quantity
from charmtag.selection.corrections import corrected_weights
from charmtag.selection.settings import Correction
from charmtag.steps.fit_yields import FitYields
from charmtag.steps.select import Select
from charmtag.steps.sweights import WriteSWeights
from charmtag.yields.results import purities


@dataclass(frozen=True)
class StepSettings:
    decay: str
    momenta: str
    counted: CountedCandidates
    energy_groups: dict[str, list[float]]
    corrections: dict[str, Correction]
    background: Background | None
    purities: dict[str, dict[str, float]]  # where the config gives them
    blinding: Blinding | None
    resolution: Resolution | None
    daughter_kinds: list[str]
    by_charge: bool


@dataclass(frozen=True)
class AmplitudeSamples(VariedStage):
    OUTPUTS = {"samples": "results/{analysis}/amplitude/samples.npz"}
    NEEDS = READS_TABLES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.amplitude else []

    @classmethod
    def columns(cls, analysis: Analysis, sample: str) -> Iterator[Use]:
        if analysis.yields.purity and sample != DATA:
            yield from spectrum_uses(("yields", "purity"), analysis.yields.purity)
        if (name := analysis.amplitude_sweights) and sample == SIGNAL_MC:
            weighting = analysis.fits[name]
            yield from spectrum_uses(("fits", name), weighting, with_signal=False)
            yield Use(("fits", name, "categories"), weighting.selection, weighting.covered)
        fit = analysis.amplitude
        if fit is None or (sample == INCLUSIVE_MC and not fit.has_mc_background):
            return
        selection = analysis.amplitude_selection
        if fit.sample:
            yield Use(("amplitude", "sample", "keep"), selection, fit.sample.keep)
        if fit.sample and sample != DATA:
            yield Use(("amplitude", "sample", "signal"), selection, fit.sample.signal)
        for vector in daughter_vectors(fit.momenta, len(fit.model.daughters)):
            yield Use(("amplitude", "momenta"), selection, vector)
        if sample == DATA and fit.background and (sidebands := fit.background.sidebands):
            yield Use(("amplitude", "background", "sidebands"), selection, sidebands)
        if sample == SIGNAL_MC:
            yield Use(("amplitude",), selection, "generator_density")
            yield from correction_uses(analysis, selection)
        if sample == SIGNAL_MC and fit.resolution:
            for vector in daughter_vectors("true", len(fit.model.daughters)):
                yield Use(("amplitude", "resolution"), selection, vector)

    @property
    def part(self) -> Part:
        return "amplitude"

    def inputs(self) -> Paths:
        background = [INCLUSIVE_MC] if self.analysis.amplitude_fit.has_mc_background else []
        tables = Select.tables(self.signal, [DATA, SIGNAL_MC, *background])
        name = self.analysis.amplitude_sweights
        sweights = [WriteSWeights(self.signal, name).output()] if name else []
        return tables | {"purity": FitYields.of_kinds(self.signal, "purity"), "sweights": sweights}

    def settings(self) -> StepSettings:
        signal, fit = self.signal, self.analysis.amplitude_fit
        return StepSettings(
            fit.model.decay,
            fit.momenta,
            signal.counted["amplitude"],
            self.analysis.energy_groups,
            self.analysis.corrections,
            fit.background,
            signal.given_purities,
            signal.blinding,
            fit.resolution,
            fit.model.daughter_kinds,
            by_charge=len(fit.model.charges) > 1,
        )


def run(job: Job[StepSettings]) -> None:
    from charmtag.amplitude.fitting.stored import write_samples
    from charmtag.amplitude.samples.energy_groups import EnergyGroups
    from charmtag.amplitude.samples.preparation import FitRegion
    from charmtag.formats.columns import read_sweights

    settings, selection = job.settings, job.settings.counted.selection
    given = {group: Quantity.from_json(stated) for group, stated in settings.purities.items()}
    known = given or purities(job.input("purity"), settings.blinding)

    def selected(sample: str) -> Table:
        return read_tables(job.input(sample), selection)[selection]

    decay = parse_decay(settings.decay)
    region = FitRegion(settings.counted, decay, settings.momenta, bool(settings.blinding))
    corrected = partial(corrected_weights, corrections=settings.corrections)
    sweights = read_sweights(job.input("sweights")) if job.inputs["sweights"] else None
    data, flat_mc = (
        region.data(selected(DATA), sweights),
        region.flat_mc(selected(SIGNAL_MC), corrected, with_truth=bool(settings.resolution)),
    )
    groups = EnergyGroups(settings.energy_groups, data, flat_mc)
    if settings.resolution:
        groups.include_resolution(settings.resolution)
    samples, events = groups.pure_samples, None
    if background := settings.background:
        if background.sidebands is None:
            events = region.mc_background(selected(INCLUSIVE_MC))
        else:
            events = region.sidebands(selected(DATA), background.sidebands)
        samples = groups.samples_with(events, background, known, settings.daughter_kinds)
    if settings.by_charge:
        samples = groups.by_charge(samples, events)
    write_samples(job.output("samples"), samples)
