"""Gather each energy group's data, normalisation MC, purity and background density."""

from charmtag.amplitude.preparation import Decays, background_density, decays_from
from charmtag.amplitude.samples import Sample
from charmtag.amplitude.settings import Background
from charmtag.amplitude.stored import write_samples
from charmtag.arrays import Array, Table, take
from charmtag.descriptors import parse_decay
from charmtag.errors import InputError, warn
from charmtag.expressions import parse
from charmtag.formats.candidates import SAMPLES
from charmtag.formats.results import read_tables
from charmtag.particles import species
from charmtag.selection.corrections import corrected_weights
from charmtag.selection.settings import Correction
from charmtag.steps.job import Job
from charmtag.subsets import Counted, passing
from charmtag.yields.results import valid_fits


def run(job: Job) -> None:
    purities = {fit["group"]: fit["purity"]["value"] for fit in valid_fits(job.input("purity"))}
    decay, counted = parse_decay(job["decay"]), job.parsed("counted", Counted)
    particles = [species(name) for name in (decay.parent, *decay.daughters)]
    data_table, inclusive, signal = (
        counted.in_signal_region(read_tables(job.input(key), counted.selection)[counted.selection])
        for key in SAMPLES
    )

    def decays(table: Table, weights: Array, sample: str) -> Decays:
        found, notes = decays_from(
            table, weights, job["momenta"], particles, f"amplitude.momenta of {sample}"
        )
        for note in notes:
            warn(f"{note}; they are left out")
        return found

    signal = passing(signal, counted.signal)
    weights = corrected_weights(signal, job.parsed("corrections", dict[str, Correction]))
    flat = decays(signal, weights / signal["generator_density"], "signal_mc")
    data = decays(data_table, data_table["weight"], "data")
    inclusive = take(inclusive, ~parse(counted.signal).passes(inclusive))
    background = decays(inclusive, inclusive["weight"], "inclusive_mc")
    density = background_density(
        job.parsed("background", Background), list(decay.daughters), background, flat
    )
    samples = {}
    for group, energies in job["energy_groups"].items():
        own, mc = data.at(energies), flat.at(energies)
        if not (len(own.weights) and len(mc.weights)):
            raise InputError(
                f"energy_groups.{group}: no data or no signal MC in the signal region; "
                "merge it with another"
            )
        purity = min(max(purities[group], 0.0), 1.0)
        samples[group] = Sample(
            own.momenta,
            own.weights,
            mc.momenta,
            mc.weights,
            purity,
            density(own.momenta),
            density(mc.momenta),
        )
    write_samples(job.outputs["samples"], samples)
