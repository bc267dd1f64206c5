"""Lists of reconstructed particles, built from tracks and showers up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array, Table, take
from charmtag.expressions import parse
from charmtag.kinfit import MassConstraint, kinematic_fit
from charmtag.modes import ELECTRONS, DecayTree
from charmtag.particles import species
from charmtag.reconstruction.combinatorics import combine
from charmtag.reconstruction.detected import Detected
from charmtag.reconstruction.settings import Intermediate, Reconstruction
from charmtag.reconstruction.vertex import fit_vertex


@dataclass(frozen=True)
class Particles:
    """Candidates for one decay tree, ordered by event.

    `columns` has event, p4, mask, truth and the intermediate's properties; a track or
    photon has errors and its row among the detected objects instead. Row i of the
    candidates is made of the rows `links[i]` of the `lists`.
    """

    tree: DecayTree
    columns: Table
    lists: tuple["Particles", ...] = ()

    def __len__(self) -> int:
        return len(self.columns["event"])

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    def take(self, rows: Array) -> "Particles":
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


def measurements(leaves: Sequence[Particles]) -> tuple[Array, Array, list[float]]:
    """Return the momenta, errors and masses that the kinematic fit takes."""
    p4, errors = (np.stack([leaf[key] for leaf in leaves], axis=1) for key in ("p4", "errors"))
    return p4, errors, [species(leaf.tree.name).mass for leaf in leaves]


def pair_up(lists: Sequence[Particles], window: tuple[float, float] = (0.0, np.inf)) -> Array:
    """Return the rows of every combination of `lists` that uses no object twice."""
    twins = [
        max((j for j in range(k) if lists[j] is own), default=-1) for k, own in enumerate(lists)
    ]
    event, p4, mask = ([each[key] for each in lists] for key in ("event", "p4", "mask"))
    return combine(event, p4, mask, twins, window)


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
        self.record = detected.record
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
        links = pair_up(lists, window)

        def parts(column: str) -> list[Array]:
            return [each[column].take(links[:, k], axis=0) for k, each in enumerate(lists)]

        columns = {"event": lists[0]["event"][links[:, 0]], "links": links}
        columns |= {key: reduce(np.add, parts(key)) for key in ("p4", "mask")}
        columns["mass"] = kinematics.mass(columns["p4"])
        if self.record is not None:
            columns["truth"] = self.record.common_mother(parts("truth"), tree)
        return Particles(tree, columns, lists)

    def _detected(self, tree: DecayTree, cut: str | None) -> Particles:
        own = species(tree.name)
        if own.charge:
            objects = self.detected.tracks
            good = objects.passing(cut or self.settings.track_cut(tree.name))
            good = good & (objects.table["charge"] == own.charge)
        else:
            objects = self.detected.showers
            good = objects.passing(cut or self.settings.photons)
        rows = np.flatnonzero(good & self.wanted[objects.event])
        found = Particles(tree, objects.as_particles(rows, own.mass))
        if self.record is not None:
            numbers = self.record.number(found["event"], objects.table["mc"][rows])
            found.columns["truth"] = self.record.if_species(numbers, tree.name)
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
            shared = np.isin(theirs["row"], ours["row"], kind="table")
            if np.count_nonzero(shared) < len(ours):
                return None
            kept &= shared[built["links"][:, k]]
        return built.take(kept)

    def _fit(self, tree: DecayTree, settings: Intermediate) -> Particles:
        found = self.combined(tree, settings.mass, settings.tracks)
        if settings.fit == "mass":
            p4, errors, masses = measurements(found.leaves())
            constraint = MassConstraint(tuple(range(len(masses))), species(tree.name).mass)
            fitted, found.columns["chi2"] = kinematic_fit(p4, errors, masses, [constraint])
            found.columns["p4"] = fitted.sum(axis=1)
            found.columns["cos_theta"] = np.abs(kinematics.cos_theta(p4)).min(axis=1)
            found = found.take(np.isfinite(found["chi2"]))
        elif settings.fit == "vertex":
            first, second = (
                take(self.detected.raw.track.columns, each["row"]) for each in found.daughters
            )
            found.columns["chi2"], found.columns["flight"] = fit_vertex(first, second)
        return found
