"""Columns of a side that only some analyses ask for. Most look at the rest of the event."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.physics import kinematics
from charmtag.physics.modes import ELECTRONS, DecayTree
from charmtag.physics.particles import conjugate, species
from charmtag.reconstruction.builder import Builder, Particles, pair_up
from charmtag.reconstruction.vertex import common_vertex_chi2, conversion_radius, fit_vertex

_ONE_VERTEX = 9.0  # the largest χ² of two tracks that meet
_ANY = "true"
_PIONS = ("pi+", "pi-", "pi0")


def _tracks(builder: Builder, particles: Particles, rows: Array | slice = slice(None)) -> Table:
    return builder.detected.lines(particles["row"][rows])


def softest_pion(particles: Iterable[Particles], count: int) -> Array:
    """Return the least momentum of a pion among `particles`, in GeV; it is infinite without one."""
    momenta = (kinematics.momentum(pion["p4"]) for pion in particles if pion.tree.name in _PIONS)
    return reduce(np.minimum, momenta, np.full(count, np.inf))


def _delta_m(builder: Builder, mesons: Particles) -> Array:
    """Return M(meson + γ) − M(meson), in GeV.

    Of the spare photons, we take the one that brings the recoil mass nearest to the meson's nominal
    mass.
    """
    photons = builder.particles(DecayTree("gamma"))
    meson, photon = pair_up([mesons, photons]).T
    both = mesons["p4"][meson] + photons["p4"][photon]
    recoil = kinematics.mass(builder.detected.collision[mesons["event"][meson]] - both)
    order = np.lexsort((np.abs(recoil - species(mesons.tree.name).mass), meson))
    best = order[np.unique(meson[order], return_index=True)[1]]
    masses = np.full(len(mesons), np.nan)
    masses[meson[best]] = kinematics.mass(both[best])
    return masses - mesons["mass"]


def _conversion_radius(builder: Builder, mesons: Particles) -> Array:
    pair = [leaf for leaf in mesons.leaves() if leaf.tree.name in ELECTRONS]
    if len(pair) != 2:
        return np.full(len(mesons), np.nan)
    first, second = (_tracks(builder, electron) for electron in pair)
    return conversion_radius(first, second, builder.settings.field)


def _partner_flight(builder: Builder, mesons: Particles) -> Array:
    """Return the largest flight significance of a vertex of a direct pion and a spare track."""
    largest = np.zeros(len(mesons))
    for pions in (
        daughter for daughter in mesons.daughters if daughter.tree.name in ("pi+", "pi-")
    ):
        others = builder.particles(DecayTree(conjugate(pions.tree.name)), _ANY)
        meson, other = pair_up([mesons, others]).T
        chi2, flight = fit_vertex(_tracks(builder, pions, meson), _tracks(builder, others, other))
        np.maximum.at(largest, meson[chi2 < _ONE_VERTEX], flight[chi2 < _ONE_VERTEX])
    return largest


def _prompt_tracks(builder: Builder, parent: Particles) -> Iterator[Table]:
    for daughter in parent.daughters:
        if daughter.tree.is_track:
            yield _tracks(builder, daughter)
        elif daughter.lists and builder.settings.particles[daughter.tree.label].fit != "vertex":
            yield from _prompt_tracks(builder, daughter)


def _vertex_chi2(builder: Builder, mesons: Particles) -> Array:
    tracks = list(_prompt_tracks(builder, mesons))
    return common_vertex_chi2(tracks) if len(tracks) > 1 else np.zeros(len(mesons))


def _spare_tracks(builder: Builder, mesons: Particles) -> Array:
    used = sum(leaf.tree.is_track for leaf in mesons.leaves())
    return builder.detected.raw.track.counts[mesons["event"]] - used


def _spare_energy(builder: Builder, mesons: Particles) -> Array:
    photons, largest = builder.particles(DecayTree("gamma")), np.zeros(len(mesons))
    meson, photon = pair_up([mesons, photons]).T
    np.maximum.at(largest, meson, photons["p4"][photon, 0])
    return largest


EXTRAS: dict[str, Callable[[Builder, Particles], Array]] = {
    "delta_m": _delta_m,
    "conversion_radius": _conversion_radius,
    "partner_flight": _partner_flight,
    "spare_tracks": _spare_tracks,
    "spare_energy": _spare_energy,
    "vertex_chi2": _vertex_chi2,
    "direct_pion_p": lambda _, mesons: softest_pion(mesons.daughters, len(mesons)),
}
