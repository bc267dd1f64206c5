"""Gather each energy group's data, normalisation MC, purity and background."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from charmtag.amplitude.settings import Background
from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use, correction_uses, spectrum_uses
from charmtag.core.arrays import Array, Table, take
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC, daughter_vectors
from charmtag.formats.results import read_tables
from charmtag.formats.subsets import Counted, passing
from charmtag.physics.descriptors import parse_decay
from charmtag.physics.particles import species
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
from charmtag.yields.results import purities

if TYPE_CHECKING:
    from charmtag.amplitude.samples.preparation import Decays


@dataclass(frozen=True)
class StepSettings:
    decay: str
    momenta: str
    counted: Counted
    energy_groups: dict[str, list[float]]
    corrections: dict[str, Correction]
    background: Background | None
    purities: dict[str, dict[str, float]]  # where the config gives them
    blinding: Blinding | None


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
            yield from spectrum_uses(analysis, "purity", with_signal=True)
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

    @property
    def part(self) -> Part:
        return "amplitude"

    def inputs(self) -> Paths:
        background = [INCLUSIVE_MC] if self.analysis.amplitude_fit.has_mc_background else []
        tables = Select.tables(self.signal, [DATA, SIGNAL_MC, *background])
        return tables | {"purity": FitYields.of_kinds(self.signal, "purity")}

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
        )


class Selected:
    def __init__(self, job: Job[StepSettings]) -> None:
        self.job, self.counted = job, job.settings.counted
        self.decay = parse_decay(job.settings.decay)

    def _table(self, sample: str) -> Table:
        return read_tables(self.job.input(sample), self.counted.selection)[self.counted.selection]

    def _in_signal_region(self, sample: str) -> Table:
        return passing(self.counted.in_signal_region(self._table(sample)), self.counted.keep)

    def _decays(self, table: Table, weights: Array, source: str) -> "Decays":
        from charmtag.amplitude.samples.preparation import decays_from

        particles = [species(name) for name in (self.decay.parent, *self.decay.daughters)]
        place = f"amplitude.momenta of {source}"
        return decays_from(
            table,
            weights,
            self.job.settings.momenta,
            particles,
            place,
            bool(self.job.settings.blinding),
        )

    def data(self) -> "Decays":
        table = self._in_signal_region(DATA)
        return self._decays(table, table["weight"], DATA)

    def flat_mc(self) -> "Decays":
        table = passing(self._in_signal_region(SIGNAL_MC), self.counted.signal)
        weights = corrected_weights(table, self.job.settings.corrections)
        return self._decays(table, weights / table["generator_density"], SIGNAL_MC)

    def background(self, sidebands: str | None) -> "Decays":
        if sidebands is not None:
            table = passing(self._table(DATA), sidebands)
            return self._decays(table, table["weight"], "the sidebands")
        table = self._in_signal_region(INCLUSIVE_MC)
        table = take(table, ~parse(self.counted.signal).passes(table))
        return self._decays(table, table["weight"], INCLUSIVE_MC)


def _at(decays: "Decays", job: Job[StepSettings], group: str, what: str) -> tuple[Array, Array]:
    own = decays.at(job.settings.energy_groups[group])
    if not len(own.weights):
        raise InputError(f"energy_groups.{group}: it has no {what}; merge it with another")
    return own.momenta, own.weights


def run(job: Job[StepSettings]) -> None:
    from charmtag.amplitude.fitting.stored import write_samples
    from charmtag.amplitude.samples.background import density_between
    from charmtag.amplitude.samples.sample import Sample

    given = {group: Quantity.from_json(stated) for group, stated in job.settings.purities.items()}
    selected, known = Selected(job), given or purities(job.input("purity"), job.settings.blinding)
    data, flat = selected.data(), selected.flat_mc()
    samples = {
        group: Sample.pure(*_at(data, job, group, "data"), *_at(flat, job, group, "signal MC"))
        for group in job.settings.energy_groups
    }
    if settings := job.settings.background:
        control, names = selected.background(settings.sidebands), list(selected.decay.daughters)
        density = density_between(
            control[:2], flat[:2], settings.positions, names, settings.bandwidth
        )
        for group, own in samples.items():
            purity = known[group].value + settings.purity_shift * known[group].error()
            samples[group] = replace(
                own,
                purity=round(min(max(purity, 0.0), 1.0), 10),  # lifting a blinding moves last bits
                data_background=density(own.data),
                mc_background=density(own.mc),
            )
            if settings.method == "weights":
                events, weights = _at(control, job, group, "background to subtract")
                samples[group] = replace(samples[group], control=events, control_weights=weights)
    write_samples(job.output("samples"), samples)
