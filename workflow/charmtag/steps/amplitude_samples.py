"""Gather each energy group's data, normalisation MC, purity and background."""

from dataclasses import replace

from charmtag.amplitude.fitting.stored import write_samples
from charmtag.amplitude.samples.background import density_between
from charmtag.amplitude.samples.preparation import Decays, decays_from
from charmtag.amplitude.samples.sample import Sample
from charmtag.amplitude.settings import Background
from charmtag.core.arrays import Array, Table, take
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SIGNAL_MC
from charmtag.formats.results import read_tables
from charmtag.formats.subsets import Counted, passing
from charmtag.physics.descriptors import parse_decay
from charmtag.physics.particles import species
from charmtag.results.quantity import Quantity
from charmtag.selection.corrections import corrected_weights
from charmtag.selection.settings import Correction
from charmtag.steps.job import Job
from charmtag.yields.results import purities


class Selected:
    def __init__(self, job: Job) -> None:
        self.job, self.counted = job, job.parsed("counted", Counted)
        self.decay = parse_decay(job["decay"])

    def _table(self, sample: str) -> Table:
        return read_tables(self.job.input(sample), self.counted.selection)[self.counted.selection]

    def _in_signal_region(self, sample: str) -> Table:
        return passing(self.counted.in_signal_region(self._table(sample)), self.counted.keep)

    def _decays(self, table: Table, weights: Array, source: str) -> Decays:
        particles = [species(name) for name in (self.decay.parent, *self.decay.daughters)]
        place = f"amplitude.momenta of {source}"
        return decays_from(
            table, weights, self.job["momenta"], particles, place, bool(self.job.blinding)
        )

    def data(self) -> Decays:
        table = self._in_signal_region(DATA)
        return self._decays(table, table["weight"], DATA)

    def flat_mc(self) -> Decays:
        table = passing(self._in_signal_region(SIGNAL_MC), self.counted.signal)
        weights = corrected_weights(table, self.job.parsed("corrections", dict[str, Correction]))
        return self._decays(table, weights / table["generator_density"], SIGNAL_MC)

    def background(self, sidebands: str | None) -> Decays:
        if sidebands is not None:
            table = passing(self._table(DATA), sidebands)
            return self._decays(table, table["weight"], "the sidebands")
        table = self._in_signal_region(INCLUSIVE_MC)
        table = take(table, ~parse(self.counted.signal).passes(table))
        return self._decays(table, table["weight"], INCLUSIVE_MC)


def _at(decays: Decays, job: Job, group: str, what: str) -> tuple[Array, Array]:
    own = decays.at(job["energy_groups"][group])
    if not len(own.weights):
        raise InputError(f"energy_groups.{group}: it has no {what}; merge it with another")
    return own.momenta, own.weights


def run(job: Job) -> None:
    given = job.parsed("purities", dict[str, Quantity])
    selected, known = Selected(job), given or purities(job.input("purity"), job.blinding)
    data, flat = selected.data(), selected.flat_mc()
    samples = {
        group: Sample.pure(*_at(data, job, group, "data"), *_at(flat, job, group, "signal MC"))
        for group in job["energy_groups"]
    }
    if settings := job.optional("background", Background):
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
