"""The configured kinematic fits of double tags."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table
from charmtag.formats.candidates import daughter_vectors
from charmtag.physics import kinematics
from charmtag.physics.kinematic_fit import MassConstraint, kinematic_fit
from charmtag.physics.modes import DecayTree
from charmtag.physics.particles import species
from charmtag.reconstruction.builder import Particles, measurements, pair_up
from charmtag.reconstruction.combinatorics import Combinable
from charmtag.reconstruction.settings import FitSettings, Reconstruction

Positions = tuple[int, ...]


class Hypotheses(NamedTuple):
    """Guesses at the excited meson's photon.

    Each has the row of a double tag, the row of a spare photon, and whether that photon joins the
    tag or the signal.
    """

    pair: Array
    photon: Array
    excited_tag: Array

    def take(self, rows: Array) -> "Hypotheses":
        return Hypotheses(*(column[rows] for column in self))


def _positions(tree: DecayTree, first: int) -> Iterator[tuple[DecayTree, Positions]]:
    """Yield the tree and all below it, each with the positions of its tracks and photons."""
    position = first
    for daughter in tree.daughters:
        below = list(_positions(daughter, position))
        yield from below
        position += len(below[-1][1])
    yield tree, tuple(range(first, max(position, first + 1)))


def _with_photon(pairs: Array, photons: Array, tried: Hypotheses) -> Array:
    """Append each hypothesis's photon to its double tag's particles.

    The result has the shape (hypotheses, particles, values). In memory it is ordered by particle,
    so that the fit need not copy it.
    """
    particles = pairs.swapaxes(0, 1).take(tried.pair, axis=1)
    return np.concatenate([particles, photons.take(tried.photon, axis=0)[None]]).swapaxes(0, 1)


class PairFitter:
    """Runs the kinematic fits of the double tags of one tag mode.

    Row i of `signal`, `tag` and `collision` belongs to double tag i. A fit's particles are the
    signal's tracks and photons, then the tag's, then any spare photon.
    """

    def __init__(
        self,
        settings: Reconstruction,
        signal: Particles,
        tag: Particles,
        photons: Particles,
        collision: Array,
    ) -> None:
        self.settings, self.photons, self.collision = settings, photons, collision
        self.p4, self.errors, self.masses = measurements(signal, tag)
        self.meson_mass = species(signal.tree.name).mass
        self.daughters: dict[str, Positions] = {}
        self.intermediates: list[tuple[DecayTree, Positions]] = []
        first = 0
        for prefix, tree in (("sig", signal.tree), ("tag", tag.tree)):
            for name, daughter in zip(
                daughter_vectors(prefix, len(tree.daughters)), tree.daughters, strict=True
            ):
                below = list(_positions(daughter, first))
                self.intermediates += [node for node in below if node[0].label]
                self.daughters[name] = below[-1][1]
                first += len(self.daughters[name])
        missing = signal.tree.missing
        self.unmeasured = None if missing is None else self.daughters[f"sig{missing + 1}"][0]
        both = {"event": tag["event"], "p4": tag["p4"], "mask": tag["mask"] | signal["mask"]}
        pair, photon = np.repeat(pair_up([Combinable(both), photons]), 2, axis=0).T
        self.hypotheses = Hypotheses(pair, photon, np.arange(len(pair)) % 2 == 0)
        self.chosen: dict[str, Hypotheses] = {}

    def columns(self, mode: str) -> Table:
        columns: Table = {}
        for name in self.settings.fit_order():
            fit = self.settings.fits[name]
            if fit.modes is not None and mode not in fit.modes:
                continue
            if self.settings.has_photon(fit):
                fitted, chi2 = self._fit_with_photon(name, fit)
                if fit.photon_from is None:
                    columns |= self._photon_columns(name)
            else:
                fitted, chi2 = self._fit(fit)
            columns[f"chi2_{name}"] = chi2
            for daughter, positions in self.daughters.items():
                if fit.keep_momenta and not (fit.signal_only and daughter.startswith("tag")):
                    p4 = reduce(np.add, (fitted[:, position] for position in positions))
                    columns |= kinematics.as_columns(f"{name}_{daughter}", p4)
        return columns

    def _side(self, prefix: str, move: list[str]) -> Positions:
        return tuple(
            position
            for name, positions in self.daughters.items()
            if name.startswith(prefix) != (name in move)
            for position in positions
        )

    def _constraints(self, fit: FitSettings, excited_tag: bool = False) -> list[MassConstraint]:
        sides = {"signal": self._side("sig", fit.move), "tag": self._side("tag", fit.move)}
        constraints = [
            MassConstraint(sides[key], self.meson_mass) for key in sides if key in fit.constraints
        ]
        constraints += [
            MassConstraint(positions, species(tree.name).mass)
            for tree, positions in self.intermediates
            if tree.label in fit.constraints
            and not (fit.signal_only and positions[0] in sides["tag"])
        ]
        if "excited" in fit.constraints:
            members = (*sides["tag" if excited_tag else "signal"], len(self.masses))
            constraints.append(MassConstraint(members, species(str(self.settings.excited)).mass))
        return constraints

    def _fit(self, fit: FitSettings) -> tuple[Array, Array]:
        used = slice(len(self._side("sig", [])) if fit.signal_only else None)
        total = self.collision if "four_momentum" in fit.constraints else None
        # Mass constraints alone can always be met, and their momenta are needed at any χ².
        hopeless = np.inf if total is None else self.settings.hopeless_chi2
        p4, errors, masses = self.p4[:, used], self.errors[:, used], self.masses[used]
        constraints = self._constraints(fit)
        return kinematic_fit(p4, errors, masses, constraints, total, hopeless, self.unmeasured)

    def _fit_with_photon(self, name: str, fit: FitSettings) -> tuple[Array, Array]:
        tried = self.hypotheses
        if fit.photon_from is not None:
            tried = self.chosen.get(fit.photon_from, tried.take(np.empty(0, dtype=int)))
        chi2, sides = np.empty(len(tried.pair)), []
        for excited_tag in (True, False):
            rows = np.flatnonzero(tried.excited_tag == excited_tag)
            hypotheses = tried.take(rows)
            fitted, chi2[rows] = kinematic_fit(
                _with_photon(self.p4, self.photons["p4"], hypotheses),
                _with_photon(self.errors, self.photons["errors"], hypotheses),
                [*self.masses, 0.0],
                self._constraints(fit, excited_tag),
                self.collision[hypotheses.pair],
                self.settings.hopeless_chi2,
                self.unmeasured,
            )
            sides.append((rows, fitted))
        order = np.lexsort((chi2, tried.pair))
        best = order[np.unique(tried.pair[order], return_index=True)[1]]
        best = best[np.isfinite(chi2[best])]
        self.chosen[name] = tried.take(best)
        p4 = np.full((len(self.masses) + 1, len(self.p4), 4), np.nan).swapaxes(0, 1)
        is_best = np.bincount(best, minlength=len(chi2)) > 0
        for rows, fitted in sides:
            won = is_best[rows]
            p4[tried.pair[rows[won]]] = fitted[won]
        return p4, self._by_pair(name, chi2[best], np.inf)

    def _by_pair(self, name: str, values: Array, missing: float) -> Array:
        """Return a value for every double tag, with `missing` where the fit `name` failed."""
        spread = np.full((len(self.p4), *values.shape[1:]), missing)
        spread[self.chosen[name].pair] = values
        return spread

    def _photon_columns(self, name: str) -> Table:
        chosen = self.chosen[name]
        photon = self._by_pair(name, self.photons["p4"][chosen.photon], np.nan)
        side = self._by_pair(name, chosen.excited_tag, np.nan)
        return kinematics.as_columns(f"{name}_photon", photon) | {f"{name}_excited_tag": side}
