"""Gather each energy group's data, normalisation MC, purity and background."""

from dataclasses import replace

from charmtag.amplitude.background import density_between
from charmtag.amplitude.preparation import Decays, decays_from
from charmtag.amplitude.samples import Sample
from charmtag.amplitude.settings import Background
from charmtag.amplitude.stored import write_samples
from charmtag.arrays import Array, Table, take
from charmtag.descriptors import parse_decay
from charmtag.errors import InputError, warn
from charmtag.expressions import parse
from charmtag.formats.candidates import DATA, INCLUSIVE_MC, SAMPLES, SIGNAL_MC
from charmtag.formats.results import read_tables
from charmtag.particles import species
from charmtag.selection.corrections import corrected_weights
from charmtag.selection.settings import Correction
from charmtag.steps.job import Job
from charmtag.subsets import Counted, passing
from charmtag.yields.results import valid_fits


def _decays(job: Job, settings: Background) -> tuple[Decays, Decays, Decays]:
    """Return the data, the accepted flat MC, and the events that stand for the background."""
    decay, counted = parse_decay(job["decay"]), job.parsed("counted", Counted)
    particles = [species(name) for name in (decay.parent, *decay.daughters)]
    tables = {
        key: read_tables(job.input(key), counted.selection)[counted.selection] for key in SAMPLES
    }

    def decays(table: Table, weights: Array, sample: str) -> Decays:
        found, notes = decays_from(
            table, weights, job["momenta"], particles, f"amplitude.momenta of {sample}"
        )
        for note in notes:
            warn(f"{note}; they are left out")
        return found

    data, inclusive, signal = (
        passing(counted.in_signal_region(tables[key]), counted.keep) for key in SAMPLES
    )
    signal = passing(signal, counted.signal)
    weights = corrected_weights(signal, job.parsed("corrections", dict[str, Correction]))
    control, source = take(inclusive, ~parse(counted.signal).passes(inclusive)), INCLUSIVE_MC
    if settings.sidebands is not None:
        control, source = passing(tables[DATA], settings.sidebands), "the sidebands"
    return (
        decays(data, data["weight"], DATA),
        decays(signal, weights / signal["generator_density"], SIGNAL_MC),
        decays(control, control["weight"], source),
    )


def run(job: Job) -> None:
    purities = {fit["group"]: fit["purity"] for fit in valid_fits(job.input("purity"))}
    settings, names = (
        job.parsed("background", Background),
        list(parse_decay(job["decay"]).daughters),
    )
    data, flat, control = _decays(job, settings)
    density = density_between(control[:2], flat[:2], settings.positions, names, settings.bandwidth)
    samples = {}
    for group, energies in job["energy_groups"].items():
        own, mc, subtracted = (each.at(energies) for each in (data, flat, control))
        needed = [own, mc, subtracted] if settings.method == "weights" else [own, mc]
        if not all(len(each.weights) for each in needed):
            raise InputError(
                f"energy_groups.{group}: it has no data, no signal MC or no background to "
                "subtract; merge it with another"
            )
        purity = purities[group]["value"] + settings.purity_shift * purities[group]["stat"]
        purity = min(max(purity, 0.0), 1.0)
        samples[group] = Sample(
            *own[:2], *mc[:2], purity, density(own.momenta), density(mc.momenta)
        )
        if settings.method == "weights":
            samples[group] = replace(
                samples[group], control=subtracted.momenta, control_weights=subtracted.weights
            )
    write_samples(job.output("samples"), samples)
