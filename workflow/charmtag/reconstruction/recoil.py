"""A signal's missing particle, which recoils against the tag, and what neither side uses."""

from dataclasses import replace

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.formats.candidates import daughter_vectors
from charmtag.physics import kinematics
from charmtag.physics.missing import is_lepton, missing_columns, recoil_parent
from charmtag.physics.modes import DecayTree
from charmtag.physics.particles import species
from charmtag.reconstruction.builder import Builder, Particles, pair_up
from charmtag.reconstruction.combinatorics import Combinable


def with_missing_particle(
    builder: Builder, tag: Particles, signal: Particles, excited: str | None
) -> tuple[Particles, Table]:
    """Return the signal with its missing daughter filled in, and the columns of recoil and vetoes.

    Row i of `tag` and of `signal` belongs to double tag i. The signal's own four-momentum stays
    that of its visible daughters. With an `excited` meson, the event also has a transition photon.
    """
    beams, mass = builder.detected.collision[tag["event"]], species(signal.tree.name).mass
    used = {"event": tag["event"], "p4": tag["p4"], "mask": tag["mask"] | signal["mask"]}
    columns: Table = {}
    if excited is None:
        parent = recoil_parent(beams, tag["p4"], mass)
    else:
        transition, mask = _transition_photon(builder, Combinable(used), beams, mass)
        parent = recoil_parent(beams, tag["p4"], mass, transition)
        used["mask"] |= mask
        columns |= kinematics.as_columns("transition", transition)
        columns["transition_mrec"] = kinematics.mass(parent)
    hadrons = sum(
        (one["p4"] for one in signal.daughters if not is_lepton(one.tree.name)),
        np.zeros_like(parent),
    )
    columns |= missing_columns(parent, signal["p4"], hadrons, beams)
    return _filled(signal, parent - signal["p4"]), columns | _vetoes(builder, Combinable(used))


def true_q2(table: Table, signal: DecayTree) -> Array:
    """Return the generated q² of signal MC, in GeV², from a table with the `true` four-vectors."""
    names = daughter_vectors("true", len(signal.daughters))
    transfer = [
        kinematics.vector_from(table, name)
        for name, daughter in zip(names, signal.daughters, strict=True)
        if daughter.is_missing or is_lepton(daughter.name)
    ]
    return kinematics.mass(np.sum(transfer, axis=0)) ** 2


def _filled(signal: Particles, p4: Array) -> Particles:
    position = signal.tree.missing
    assert position is not None
    lists, links = list(signal.lists), signal["links"].copy()
    placeholders = signal.daughters[position]
    lists[position] = replace(placeholders, columns=placeholders.columns | {"p4": p4})
    links[:, position] = np.arange(len(signal))
    return replace(signal, columns=signal.columns | {"links": links}, lists=tuple(lists))


def _transition_photon(
    builder: Builder, used: Combinable, beams: Array, mass: float
) -> tuple[Array, Array]:
    """Return the four-momentum and mask of each double tag's transition photon, or NaN and 0.

    Of the spare photons, we take the one that leaves a recoil mass against itself and the tag
    nearest to `mass`. That holds whichever side the excited meson is on.
    """
    photons = builder.particles(DecayTree("gamma"))
    pair, photon = pair_up([used, photons]).T
    recoil = recoil_parent(beams[pair], used["p4"][pair], mass, photons["p4"][photon])
    order = np.lexsort((np.abs(kinematics.mass(recoil) - mass), pair))
    best = order[np.unique(pair[order], return_index=True)[1]]
    p4, mask = np.full((len(used), 4), np.nan), np.zeros(len(used), dtype=np.uint64)
    p4[pair[best]], mask[pair[best]] = photons["p4"][photon[best]], photons["mask"][photon[best]]
    return p4, mask


def _vetoes(builder: Builder, used: Combinable) -> Table:
    tracks, count = builder.detected.tracks, len(used)
    rows = np.flatnonzero(tracks.passing(builder.settings.extra_tracks))
    with_track = pair_up([used, Combinable(tracks.as_particles(rows, 0.0))])[:, 0]
    photons = builder.particles(DecayTree("gamma"))
    pair, photon = pair_up([used, photons]).T
    energies, largest = photons["p4"][photon, 0], np.zeros(count)
    np.maximum.at(largest, pair, energies)
    return {
        "extra_tracks": np.bincount(with_track, minlength=count),
        "extra_photons": np.bincount(pair, minlength=count),
        "extra_energy": np.bincount(pair, energies, minlength=count),
        "extra_energy_max": largest,
    }
