"""Lists of reconstructed particles, built from tracks and showers up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from charmtag.core.arrays import Array, take
from charmtag.expressions import parse
from charmtag.physics import kinematics
from charmtag.physics.kinematic_fit import MassConstraint, kinematic_fit
from charmtag.physics.modes import ELECTRONS, DecayTree
from charmtag.physics.particles import species
from charmtag.reconstruction.combinatorics import Combinable, combine
from charmtag.reconstruction.detected import Detected
from charmtag.reconstruction.settings import Intermediate, Reconstruction
from charmtag.reconstruction.vertex import fit_vertex


@dataclass(frozen=True, eq=False)
class Particles(Combinable):
    """Candidates for one decay tree.

    `columns` also has the intermediate's properties; a track or photon has errors and its
    row among the detected objects instead. Row i of the candidates is made of the rows
    `links[i]` of the `lists`.
    """

    tree: DecayTree
    lists: tuple["Particles", ...] = ()

    def take(self, rows: Array) -> "Particles":
        if rows.dtype == bool and rows.all():
            return self
        return replace(self, columns=take(self.columns, rows))

    @cached_property
    def daughters(self) -> list["Particles"]:
        """The daughters, row by row."""
        return [each.take(self["links"][:, k]) for k, each in enumerate(self.lists)]

    def descendants(self) -> Iterator["Particles"]:
        for daughter in self.daughters:
            yield daughter
            yield from daughter.descendants()

    def leaves(self) -> list["Particles"]:
        return [each for each in self.descendants() if not each.lists]

    def sources(self, rows: Array | None = None) -> Iterator[tuple["Particles", Array]]:
        """Yield the list that each leaf comes from, with its rows there. No column is copied."""
        links = self["links"] if rows is None else self["links"].take(rows, axis=0)
        for own, linked in zip(self.lists, links.T, strict=True):
            yield from own.sources(linked) if own.lists else [(own, linked)]


def measurements(*parents: Particles) -> tuple[Array, Array, list[float]]:
    """Return the momenta, errors and masses of the leaves, as the kinematic fit takes them."""
    sources = [source for parent in parents for source in parent.sources()]
    p4, errors = (np.empty((len(sources), len(parents[0]), size)) for size in (4, 2))
    for k, (own, rows) in enumerate(sources):
        # In the default mode, NumPy would fill a copy first.
        own["p4"].take(rows, axis=0, out=p4[k], mode="clip")
        own["errors"].take(rows, axis=0, out=errors[k], mode="clip")
    masses = [species(own.tree.name).mass for own, _ in sources]
    return p4.swapaxes(0, 1), errors.swapaxes(0, 1), masses


def pair_up(lists: Sequence[Combinable]) -> Array:
    """Return the rows of every combination of `lists` that uses no object twice."""
    return combine(lists)["links"]


def _recover(electrons: Particles, photons: Particles, angle: float) -> None:
    """Add the photons that lie along each electron to it, and mark them as used."""
    own, near = pair_up([electrons, photons]).T
    p3, k3 = electrons["p4"][:, 1:], photons["p4"][near, 1:]
    sizes = np.linalg.norm(p3[own], axis=1) * np.linalg.norm(k3, axis=1)
    inside = np.sum(p3[own] * k3, axis=1) > np.cos(angle) * sizes
    np.add.at(p3, own[inside], k3[inside])
    np.add.at(electrons["mask"], own[inside], photons["mask"][near[inside]])
    electrons.columns["p4"] = kinematics.on_shell(p3, species(electrons.tree.name).mass)


Fitted = dict[tuple[DecayTree, tuple[float, float], str], Particles]


class Builder:
    """Builds each list once, in the events of a block that are `wanted`.

    The builders of one block share the particles that they have `fitted`.
    """

    def __init__(
        self, detected: Detected, settings: Reconstruction, wanted: Array, fitted: Fitted
    ) -> None:
        self.detected, self.settings, self.wanted, self._fitted = detected, settings, wanted, fitted
        self._built: dict[tuple[DecayTree, str | None], Particles] = {}
        self._mesons: dict[tuple[DecayTree, tuple[float, float]], Particles] = {}

    def particles(self, tree: DecayTree, cut: str | None = None) -> Particles:
        """`cut` replaces the usual one of a track or a photon."""
        key = (tree, None if tree.daughters else cut)
        if key not in self._built:
            self._built[key] = (
                self._intermediate(tree, self.settings.particles[tree.label])
                if tree.daughters
                else self._detected(tree, cut)
            )
        return self._built[key]

    def mesons(self, tree: DecayTree, window: tuple[float, float]) -> Particles:
        if (tree, window) not in self._mesons:
            self._mesons[tree, window] = self.combined(tree, window)
        return self._mesons[tree, window]

    def combined(
        self,
        tree: DecayTree,
        window: tuple[float, float],
        track_cut: str | None = None,
        events: Array | None = None,
    ) -> Particles:
        """Combine the tree's daughters, in all events or in the listed ones."""
        lists = tuple(
            self.particles(daughter, track_cut if species(daughter.name).charge else None)
            for daughter in tree.daughters
        )
        if events is not None:
            listed = np.bincount(events, minlength=len(self.wanted)) > 0
            first = lists[0].take(listed[lists[0]["event"]])
            lists = tuple(first if each is lists[0] else each for each in lists)
        return Particles(combine(lists, window), tree, lists)

    def truth(self, particles: Particles) -> Array:
        """Return the number of the true particle that each candidate matches, or −1."""
        record, tree = self.detected.record, particles.tree
        assert record is not None
        if particles.lists:
            return record.common_mother([*map(self.truth, particles.daughters)], tree)
        positions = self.detected.objects(tree).table["mc"][particles["row"]]
        return record.if_species(record.number(particles["event"], positions), tree.name)

    def _detected(self, tree: DecayTree, cut: str | None) -> Particles:
        own, objects = species(tree.name), self.detected.objects(tree)
        if own.charge:
            good = objects.passing(cut or self.settings.track_cut(tree.name))
            good = good & (objects.table["charge"] == own.charge)
        else:
            good = objects.passing(cut or self.settings.photons)
        rows = np.flatnonzero(good)
        if not self.wanted.all():
            rows = rows[self.wanted[objects.event[rows]]]
        found = Particles(objects.as_particles(rows, own.mass), tree)
        if tree.name in ELECTRONS and (recovery := self.settings.recovery):
            _recover(found, self.particles(DecayTree("gamma"), recovery.photons), recovery.angle)
        return found

    def _intermediate(self, tree: DecayTree, settings: Intermediate) -> Particles:
        key = (tree, settings.mass, settings.fit)
        found = self._among(self._fitted[key], settings.tracks) if key in self._fitted else None
        if found is None:
            found = self._fit(tree, settings)
            self._fitted.setdefault(key, found)
        if settings.keep is None:
            return found
        return found.take(parse(settings.keep).passes(found.columns))

    def _among(self, built: Particles, track_cut: str | None) -> Particles | None:
        """Return our share of another builder's particles, if those had all of our daughters."""
        kept = np.ones(len(built), dtype=bool)
        for k, theirs in enumerate(built.lists):
            if theirs.lists or theirs.tree.name in ELECTRONS:  # these differ by more than a cut
                return None
            ours = self.particles(theirs.tree, track_cut if theirs.tree.is_track else None)
            is_ours = np.zeros(len(self.detected.objects(theirs.tree).event), dtype=bool)
            is_ours[ours["row"]] = True
            shared = is_ours[theirs["row"]]
            if np.count_nonzero(shared) < len(ours):
                return None
            kept &= shared[built["links"][:, k]]
        return built.take(kept)

    def _fit(self, tree: DecayTree, settings: Intermediate) -> Particles:
        found = self.combined(tree, settings.mass, settings.tracks)
        if settings.fit == "mass":
            p4, errors, masses = measurements(found)
            constraint = MassConstraint(tuple(range(len(masses))), species(tree.name).mass)
            fitted, found.columns["chi2"] = kinematic_fit(p4, errors, masses, [constraint])
            found.columns["p4"] = fitted.sum(axis=1)
            found.columns["cos_theta"] = np.abs(kinematics.cos_theta(p4)).min(axis=1)
            found = found.take(np.isfinite(found["chi2"]))
        elif settings.fit == "vertex":
            first, second = (self.detected.lines(own["row"][rows]) for own, rows in found.sources())
            found.columns["chi2"], found.columns["flight"] = fit_vertex(first, second)
        return found
