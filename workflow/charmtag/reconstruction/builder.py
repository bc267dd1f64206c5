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
    """The candidates for one decay tree, with a row for each.

    `lists` holds the candidates for each daughter, and the column `links` gives each candidate's
    rows in those lists. An intermediate particle also has columns for its properties, such as its
    fit's χ². A track or photon has `errors` instead, and its `row` among the detected objects.
    A missing particle has one row for each event, with no momentum until a tag determines it.
    """

    tree: DecayTree
    lists: tuple["Particles", ...] = ()

    def take(self, rows: Array) -> "Particles":
        if rows.dtype == bool and rows.all():
            return self
        return replace(self, columns=take(self.columns, rows))

    @cached_property
    def daughters(self) -> list["Particles"]:
        """The candidates' daughters, each with the same rows as the candidates."""
        return [
            daughter_list.take(self["links"][:, position])
            for position, daughter_list in enumerate(self.lists)
        ]

    def descendants(self) -> Iterator["Particles"]:
        for daughter in self.daughters:
            yield daughter
            yield from daughter.descendants()

    def leaves(self) -> list["Particles"]:
        return [particles for particles in self.descendants() if not particles.lists]

    def sources(self, rows: Array | None = None) -> Iterator[tuple["Particles", Array]]:
        """Yield the list that each track or photon comes from, with its rows in that list."""
        links = self["links"] if rows is None else self["links"].take(rows, axis=0)
        for daughter_list, linked in zip(self.lists, links.T, strict=True):
            yield from (
                daughter_list.sources(linked) if daughter_list.lists else [(daughter_list, linked)]
            )


def measurements(*parents: Particles) -> tuple[Array, Array, list[float]]:
    """Return the tracks and photons of `parents` as `p4`, `errors` and `masses` of a fit."""
    sources = [source for parent in parents for source in parent.sources()]
    p4, errors = (np.empty((len(sources), len(parents[0]), size)) for size in (4, 2))
    for position, (leaf, rows) in enumerate(sources):
        # In the default mode, NumPy would fill a copy first.
        leaf["p4"].take(rows, axis=0, out=p4[position], mode="clip")
        leaf["errors"].take(rows, axis=0, out=errors[position], mode="clip")
    masses = [species(leaf.tree.name).mass for leaf, _ in sources]
    return p4.swapaxes(0, 1), errors.swapaxes(0, 1), masses


def pair_up(lists: Sequence[Combinable]) -> Array:
    """Return every combination of one row from each list that uses no track or shower twice.

    The result holds row numbers, and has the shape (combinations, lists).
    """
    return combine(lists)["links"]


def _recover(electrons: Particles, photons: Particles, angle: float) -> None:
    """Add the photons that lie along each electron to it, and mark them as used."""
    electron, photon = pair_up([electrons, photons]).T
    p3, k3 = electrons["p4"][:, 1:], photons["p4"][photon, 1:]
    sizes = np.linalg.norm(p3[electron], axis=1) * np.linalg.norm(k3, axis=1)
    inside = np.sum(p3[electron] * k3, axis=1) > np.cos(angle) * sizes
    np.add.at(p3, electron[inside], k3[inside])
    np.add.at(electrons["mask"], electron[inside], photons["mask"][photon[inside]])
    electrons.columns["p4"] = kinematics.on_shell(p3, species(electrons.tree.name).mass)


def _placeholders(tree: DecayTree, events: Array) -> Particles:
    """Return a missing particle for each event. It adds nothing to a combination."""
    count = len(events)
    columns = {"event": events, "p4": np.zeros((count, 4)), "errors": np.zeros((count, 2))}
    return Particles(columns | {"mask": np.zeros(count, dtype=np.uint64)}, tree)


Fitted = dict[tuple[DecayTree, tuple[float, float], str], Particles]


class Builder:
    """Builds and caches lists of candidates, in the events of a block that `wanted` marks.

    `fitted` holds the intermediate particles that have been fitted. All builders of a block share
    it.
    """

    def __init__(
        self, detected: Detected, settings: Reconstruction, wanted: Array, fitted: Fitted
    ) -> None:
        self.detected, self.settings, self.wanted, self._fitted = detected, settings, wanted, fitted
        self._built: dict[tuple[DecayTree, str | None], Particles] = {}
        self._mesons: dict[tuple[DecayTree, tuple[float, float]], Particles] = {}

    def particles(self, tree: DecayTree, cut: str | None = None) -> Particles:
        """Return the candidates for `tree`. For a track or photon, `cut` replaces the usual cut."""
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
        settings: Intermediate | None = None,
        events: Array | None = None,
    ) -> Particles:
        """Combine the tree's daughters, in all events or in the listed ones.

        `settings` are those of an intermediate particle, which may have its own track cuts.
        """
        lists = tuple(
            self.particles(daughter, settings.track_cut(daughter.name) if settings else None)
            for daughter in tree.daughters
        )
        if events is not None:
            listed = np.bincount(events, minlength=len(self.wanted)) > 0
            first = lists[0].take(listed[lists[0]["event"]])
            lists = tuple(
                first if daughter_list is lists[0] else daughter_list for daughter_list in lists
            )
        return Particles(combine(lists, window), tree, lists)

    def truth(self, particles: Particles) -> Array:
        """Return the number of the true particle that each candidate matches, or −1."""
        record, tree = self.detected.record, particles.tree
        assert record is not None
        if particles.lists:
            seen = [self.truth(one) for one in particles.daughters if not one.tree.is_missing]
            if tree.missing is not None:
                seen.append(record.sibling(seen[0], tree.daughters[tree.missing].name))
            return record.common_mother(seen, tree)
        positions = self.detected.objects(tree).table["mc"][particles["row"]]
        return record.if_species(record.number(particles["event"], positions), tree.name)

    def _detected(self, tree: DecayTree, cut: str | None) -> Particles:
        if tree.is_missing:
            return _placeholders(tree, np.flatnonzero(self.wanted))
        particle, objects = species(tree.name), self.detected.objects(tree)
        if particle.charge:
            good = objects.passing(cut or self.settings.track_cut(tree.name))
            good = good & (objects.table["charge"] == particle.charge)
        else:
            good = objects.passing(cut or self.settings.photons)
        rows = np.flatnonzero(good)
        if not self.wanted.all():
            rows = rows[self.wanted[objects.event[rows]]]
        candidates = Particles(objects.as_particles(rows, particle.mass), tree)
        if tree.name in ELECTRONS and (recovery := self.settings.recovery):
            _recover(
                candidates, self.particles(DecayTree("gamma"), recovery.photons), recovery.angle
            )
        return candidates

    def _intermediate(self, tree: DecayTree, settings: Intermediate) -> Particles:
        key = (tree, settings.mass, settings.fit)
        candidates = self._among(self._fitted[key], settings) if key in self._fitted else None
        if candidates is None:
            candidates = self._fit(tree, settings)
            self._fitted.setdefault(key, candidates)
        if settings.keep is None:
            return candidates
        return candidates.take(parse(settings.keep).passes(candidates.columns))

    def _among(self, built: Particles, settings: Intermediate) -> Particles | None:
        """Select our candidates from another builder's, or return None if some may be missing."""
        kept = np.ones(len(built), dtype=bool)
        for position, theirs in enumerate(built.lists):
            if theirs.lists or theirs.tree.name in ELECTRONS:  # these differ by more than a cut
                return None
            ours = self.particles(theirs.tree, settings.track_cut(theirs.tree.name))
            is_ours = np.zeros(len(self.detected.objects(theirs.tree).event), dtype=bool)
            is_ours[ours["row"]] = True
            shared = is_ours[theirs["row"]]
            if np.count_nonzero(shared) < len(ours):
                return None
            kept &= shared[built["links"][:, position]]
        return built.take(kept)

    def _fit(self, tree: DecayTree, settings: Intermediate) -> Particles:
        candidates = self.combined(tree, settings.mass, settings)
        if settings.fit == "mass":
            p4, errors, masses = measurements(candidates)
            constraint = MassConstraint(tuple(range(len(masses))), species(tree.name).mass)
            fitted, candidates.columns["chi2"] = kinematic_fit(p4, errors, masses, [constraint])
            candidates.columns["p4"] = fitted.sum(axis=1)
            candidates.columns["cos_theta"] = np.abs(kinematics.cos_theta(p4)).min(axis=1)
            candidates = candidates.take(np.isfinite(candidates["chi2"]))
        elif settings.fit == "vertex":
            first, second = (
                self.detected.lines(tracks["row"][rows]) for tracks, rows in candidates.sources()
            )
            candidates.columns["chi2"], candidates.columns["flight"] = fit_vertex(first, second)
        return candidates
