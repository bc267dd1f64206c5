"""Lists of reconstructed particles, built from tracks and showers up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, reduce

import numpy as np

from charmtag import kinematics
from charmtag.arrays import Array, Table, take
from charmtag.expressions import parse
from charmtag.formats.raw import Collection, RawEvents
from charmtag.kinfit import MassConstraint, kinematic_fit
from charmtag.modes import DecayTree
from charmtag.particles import species
from charmtag.reconstruction.combinatorics import combine
from charmtag.reconstruction.record import Record
from charmtag.reconstruction.settings import Intermediate, Reconstruction
from charmtag.reconstruction.vertex import fit_vertex

# A 64-bit mask marks the objects in use; an event's objects beyond these numbers are ignored.
_MOST_TRACKS, _MOST_SHOWERS = 24, 40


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


def _variables(objects: Collection) -> Table:
    px, py, pz = (objects.columns[axis].astype(float) for axis in ("px", "py", "pz"))
    p = np.sqrt(px**2 + py**2 + pz**2)
    derived = {"p": p, "energy": p, "pt": np.sqrt(px**2 + py**2), "cos_theta": pz / p}
    position = np.arange(len(p)) - objects.starts[objects.event]
    return objects.columns | derived | {"position": position}


def _passing(table: Table, cut: str) -> Array:
    return parse(cut).passes(table)


class Builder:
    """Builds each list of one block of events once."""

    def __init__(self, raw: RawEvents, settings: Reconstruction, record: Record | None) -> None:
        self.raw, self.settings, self.record = raw, settings, record
        self._tracks, self._showers = _variables(raw.track), _variables(raw.shower)
        self._passing_tracks = cache(partial(_passing, self._tracks))
        self._built: dict[tuple[DecayTree, str | None], Particles] = {}

    def particles(self, tree: DecayTree, track_cut: str | None = None) -> Particles:
        key = (tree, track_cut if species(tree.name).charge else None)
        if key not in self._built:
            self._built[key] = (
                self._intermediate(tree, self.settings.particles[tree.label])
                if tree.daughters
                else self._detected(tree, key[1])
            )
        return self._built[key]

    def combined(
        self, tree: DecayTree, window: tuple[float, float], track_cut: str | None = None
    ) -> Particles:
        lists = tuple(self.particles(daughter, track_cut) for daughter in tree.daughters)
        links = pair_up(lists, window)

        def parts(column: str) -> list[Array]:
            return [each[column].take(links[:, k], axis=0) for k, each in enumerate(lists)]

        columns = {"event": lists[0]["event"][links[:, 0]], "links": links}
        columns |= {key: reduce(np.add, parts(key)) for key in ("p4", "mask")}
        columns["mass"] = kinematics.mass(columns["p4"])
        if self.record is not None:
            columns["truth"] = self.record.common_mother(parts("truth"), tree.name)
        return Particles(tree, columns, lists)

    def _detected(self, tree: DecayTree, track_cut: str | None) -> Particles:
        own = species(tree.name)
        if own.charge:
            usual = self.settings.kaons if tree.name.startswith("K") else self.settings.pions
            objects, table, first_bit, most = self.raw.track, self._tracks, 0, _MOST_TRACKS
            good = (table["charge"] == own.charge) & self._passing_tracks(track_cut or usual)
        else:
            objects, table = self.raw.shower, self._showers
            first_bit, most = _MOST_TRACKS, _MOST_SHOWERS
            good = parse(self.settings.photons).passes(table)
        rows = np.flatnonzero(good & (table["position"] < most))

        def stacked(*names: str) -> Array:
            return np.stack([table[name][rows] for name in names], axis=1, dtype=float)

        columns = {
            "event": objects.event[rows],
            "p4": kinematics.on_shell(stacked("px", "py", "pz"), own.mass),
            "mask": np.uint64(1) << (first_bit + table["position"][rows]).astype(np.uint64),
            "errors": stacked("sigma_along", "sigma_across"),
            "row": rows,
        }
        if self.record is not None:
            numbers = self.record.number(columns["event"], table["mc"][rows])
            columns["truth"] = self.record.if_species(numbers, tree.name)
        return Particles(tree, columns)

    def _intermediate(self, tree: DecayTree, settings: Intermediate) -> Particles:
        found = self.combined(tree, settings.mass, settings.tracks)
        if settings.fit == "mass":
            p4, errors, masses = measurements(found.leaves())
            constraint = MassConstraint(tuple(range(len(masses))), species(tree.name).mass)
            fitted, found.columns["chi2"] = kinematic_fit(p4, errors, masses, [constraint])
            found.columns["p4"] = fitted.sum(axis=1)
            found.columns["cos_theta"] = np.abs(kinematics.cos_theta(p4)).min(axis=1)
            found = found.take(np.isfinite(found["chi2"]))
        elif settings.fit == "vertex":
            first, second = (take(self.raw.track.columns, each["row"]) for each in found.daughters)
            found.columns["chi2"], found.columns["flight"] = fit_vertex(first, second)
        return (
            found
            if settings.keep is None
            else found.take(parse(settings.keep).passes(found.columns))
        )
