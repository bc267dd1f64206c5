"""Choosing, by their masses, the four-vectors that are the daughters of one decay."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from charmtag.importing.vector_search import FoundVector, scale_of
from charmtag.physics import kinematics
from charmtag.physics.particles import Species, species

_PARENTS = ("D0", "D+", "D_s+", "Lambda_c+", "J/psi", "psi(2S)", "B0", "B_s0")
_DAUGHTERS = ("pi+", "pi0", "K+", "K_S0", "eta", "eta'", "omega", "p+", "mu+", "e+", "gamma")
# If the file has no energies, we guess a vector's particle from its name. The first match counts.
_BY_NAME = {"pi0": "pi0", "pi": "pi+", "ks": "K_S0", "k": "K+", "mu": "mu+", "gam": "gamma"}
_TRUTH = re.compile(r"tru(e|th)|(?<![a-z])(mc|gen)", re.IGNORECASE)
_MOST_VECTORS, _MOST_DAUGHTERS, _EVENTS = 12, 6, 200
_NEAR = 0.03  # of the parent's mass
_SAME_MOMENTUM = 0.03  # relative; a parent's may come from a fit


class Decay(NamedTuple):
    """A guess at the four-vectors of one decay.

    `scale` converts the file's unit to GeV, and `mass` is the vectors' median invariant mass.
    `miss` adds up how far that mass and the daughters' are from the expected ones, in GeV. `parent`
    names the nearest particle if `miss` is small.
    """

    vectors: Sequence[FoundVector]
    scale: float
    mass: float
    parent: str | None
    miss: float

    @property
    def is_truth(self) -> bool:
        return any(_TRUTH.search(vector.name) for vector in self.vectors)


def particle_of(mass: float) -> str | None:
    """Return the common daughter whose mass is within 15 MeV of `mass` (in GeV), if any."""
    nearest = min(map(species, _DAUGHTERS), key=lambda particle: abs(particle.mass - mass))
    return nearest.name if abs(nearest.mass - mass) < 0.015 else None


def _likely_mass(vector: FoundVector, scale: float) -> float:
    if vector.mass is not None:
        return scale * vector.mass
    names = (particle for part, particle in _BY_NAME.items() if part in vector.name.lower())
    return species(next(names, "pi+")).mass


def _compare_masses(
    vectors: Sequence[FoundVector],
    masses: Sequence[float],
    scale: float,
    parents: Sequence[Species],
) -> Decay:
    rows = np.flatnonzero(np.all([vector.filled for vector in vectors], axis=0))[:_EVENTS]
    if not len(rows):
        return Decay(vectors, scale, np.nan, None, np.inf)
    total = sum(vector.p4(scale, mass)[rows] for vector, mass in zip(vectors, masses, strict=True))
    total_masses = kinematics.mass(np.asarray(total))
    mass = float(np.median(total_masses))
    parent = min(parents, key=lambda vector: abs(vector.mass - mass))
    miss = float(np.median(np.abs(total_masses - parent.mass)))
    for particle, expected in zip(vectors, masses, strict=True):
        miss += 0.0 if particle.mass is None else abs(scale * particle.mass - expected)
    return Decay(vectors, scale, mass, parent.name if miss < _NEAR * parent.mass else None, miss)


def _orders(
    pool: Sequence[FoundVector], masses: Sequence[float], scale: float
) -> Iterator[list[FoundVector]]:
    """Yield the vectors that may be daughters of these masses; equal ones keep the file's order."""
    equal = [(a, b) for a, b in combinations(range(len(masses)), 2) if masses[a] == masses[b]]
    suits = [
        [vector.mass is None or abs(scale * vector.mass - mass) < 0.05 for mass in masses]
        for vector in pool
    ]
    for order in permutations(range(len(pool)), len(masses)):
        if all(suits[index][slot] for slot, index in enumerate(order)) and all(
            order[a] < order[b] for a, b in equal
        ):
            yield [pool[index] for index in order]


def _without_sums(vectors: Sequence[FoundVector]) -> list[FoundVector]:
    """Leave out what is the sum of others: a parent, or a resonance, beside its daughters."""
    rows = np.flatnonzero(np.all([vector.filled for vector in vectors], axis=0))[:_EVENTS]
    if len(vectors) < 3 or not len(rows):
        return list(vectors)
    p3 = np.array([vector.p3[rows].ravel() for vector in vectors])
    members = np.array(list(product((0, 1), repeat=len(vectors))))
    members = members[members.sum(axis=1) > 1]
    sums = members @ p3

    def is_a_sum(index: int) -> bool:
        misses = np.median(np.abs(sums[members[:, index] == 0] - p3[index]), axis=1)
        return bool(misses.min() < _SAME_MOMENTUM * np.median(np.abs(p3[index])))

    return [vector for index, vector in enumerate(vectors) if not is_a_sum(index)]


def _best_of(family: list[FoundVector], model: Sequence[Species], is_whole: bool) -> Decay:
    pool = sorted(family, key=lambda vector: bool(_TRUTH.search(vector.name)))[:_MOST_VECTORS]
    scale = scale_of(pool)

    def with_likely_masses(vectors: Sequence[FoundVector]) -> Decay:
        masses = [_likely_mass(vector, scale) for vector in vectors]
        return _compare_masses(vectors, masses, scale, model[:1] or list(map(species, _PARENTS)))

    if not model:
        sizes = [] if is_whole else range(2, _MOST_DAUGHTERS + 1)
        trials = [
            with_likely_masses(chosen) for size in sizes for chosen in combinations(pool, size)
        ]
    else:
        masses = [daughter.mass for daughter in model[1:]]
        pool = pool[: _MOST_VECTORS if len(masses) < 5 else len(masses) + 2]
        trials = [
            _compare_masses(chosen, masses, scale, model[:1])
            for chosen in _orders(pool, masses, scale)
        ]
    whole = with_likely_masses(_without_sums(pool))
    matching = [trial for trial in trials if trial.parent]
    return min(matching, key=_rank, default=whole._replace(parent=None) if model else whole)


def _rank(decay: Decay) -> tuple[bool, bool, float]:
    """Sort the best first. Measured momenta precede generated ones, which would always fit best."""
    return not decay.parent, decay.is_truth, round(decay.miss, 6) if decay.parent else 0.0


def find_decays(
    vectors: list[FoundVector], model: Sequence[Species], is_whole: bool
) -> list[Decay]:
    """Return each family's most likely decay, the best first.

    `model` is a parent and its daughters, or empty. `is_whole` says that all vectors are daughters.
    """
    families: dict[str, list[FoundVector]] = {}
    for vector in vectors:
        families.setdefault(vector.family, []).append(vector)
    decays = [_best_of(family, model, is_whole) for family in families.values() if len(family) > 1]
    return sorted(decays, key=_rank)
