"""Choosing, by their masses, the four-vectors that are the daughters of one decay."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations, product
from typing import NamedTuple

import numpy as np

from charmtag.importing.vector_search import Found, scale_of
from charmtag.physics import kinematics
from charmtag.physics.particles import Species, species

_PARENTS = ("D0", "D+", "D_s+", "Lambda_c+", "J/psi", "psi(2S)", "B0", "B_s0")
_DAUGHTERS = ("pi+", "pi0", "K+", "K_S0", "eta", "eta'", "omega", "p+", "mu+", "e+", "gamma")
# What a name suggests where the file has no energies; the first match counts.
_BY_NAME = {"pi0": "pi0", "pi": "pi+", "ks": "K_S0", "k": "K+", "mu": "mu+", "gam": "gamma"}
_TRUTH = re.compile(r"tru(e|th)|(?<![a-z])(mc|gen)", re.IGNORECASE)
_MOST_VECTORS, _MOST_DAUGHTERS, _EVENTS = 12, 6, 200
_NEAR = 0.03  # of the parent's mass
_SAME_MOMENTUM = 0.03  # relative; a parent's may come from a fit


class Decay(NamedTuple):
    """`miss` is how far the masses are from the `parent`'s and the model's, in GeV."""

    vectors: Sequence[Found]
    scale: float
    mass: float
    parent: str | None
    miss: float

    @property
    def is_truth(self) -> bool:
        return any(_TRUTH.search(each.name) for each in self.vectors)


def particle_of(mass: float) -> str | None:
    nearest = min(map(species, _DAUGHTERS), key=lambda each: abs(each.mass - mass))
    return nearest.name if abs(nearest.mass - mass) < 0.015 else None


def _likely_mass(vector: Found, scale: float) -> float:
    if vector.mass is not None:
        return scale * vector.mass
    names = (own for part, own in _BY_NAME.items() if part in vector.name.lower())
    return species(next(names, "pi+")).mass


def _judged(
    vectors: Sequence[Found], masses: Sequence[float], scale: float, parents: Sequence[Species]
) -> Decay:
    rows = np.flatnonzero(np.all([each.filled for each in vectors], axis=0))[:_EVENTS]
    if not len(rows):
        return Decay(vectors, scale, np.nan, None, np.inf)
    total = sum(each.p4(scale, mass)[rows] for each, mass in zip(vectors, masses, strict=True))
    found = kinematics.mass(np.asarray(total))
    mass = float(np.median(found))
    parent = min(parents, key=lambda each: abs(each.mass - mass))
    miss = float(np.median(np.abs(found - parent.mass)))
    for each, expected in zip(vectors, masses, strict=True):
        miss += 0.0 if each.mass is None else abs(scale * each.mass - expected)
    return Decay(vectors, scale, mass, parent.name if miss < _NEAR * parent.mass else None, miss)


def _orders(pool: Sequence[Found], masses: Sequence[float], scale: float) -> Iterator[list[Found]]:
    """Yield the vectors that may be daughters of these masses; equal ones keep the file's order."""
    equal = [(a, b) for a, b in combinations(range(len(masses)), 2) if masses[a] == masses[b]]
    suits = [
        [each.mass is None or abs(scale * each.mass - mass) < 0.05 for mass in masses]
        for each in pool
    ]
    for order in permutations(range(len(pool)), len(masses)):
        if all(suits[k][slot] for slot, k in enumerate(order)) and all(
            order[a] < order[b] for a, b in equal
        ):
            yield [pool[k] for k in order]


def _without_sums(vectors: Sequence[Found]) -> list[Found]:
    """Leave out what is the sum of others: a parent, or a resonance, beside its daughters."""
    rows = np.flatnonzero(np.all([each.filled for each in vectors], axis=0))[:_EVENTS]
    if len(vectors) < 3 or not len(rows):
        return list(vectors)
    p3 = np.array([each.p3[rows].ravel() for each in vectors])
    members = np.array(list(product((0, 1), repeat=len(vectors))))
    members = members[members.sum(axis=1) > 1]
    sums = members @ p3

    def is_a_sum(k: int) -> bool:
        misses = np.median(np.abs(sums[members[:, k] == 0] - p3[k]), axis=1)
        return bool(misses.min() < _SAME_MOMENTUM * np.median(np.abs(p3[k])))

    return [each for k, each in enumerate(vectors) if not is_a_sum(k)]


def _best_of(family: list[Found], model: Sequence[Species], is_whole: bool) -> Decay:
    pool = sorted(family, key=lambda each: bool(_TRUTH.search(each.name)))[:_MOST_VECTORS]
    scale = scale_of(pool)

    def as_they_are(vectors: Sequence[Found]) -> Decay:
        masses = [_likely_mass(each, scale) for each in vectors]
        return _judged(vectors, masses, scale, model[:1] or list(map(species, _PARENTS)))

    if not model:
        sizes = [] if is_whole else range(2, _MOST_DAUGHTERS + 1)
        trials = [as_they_are(own) for size in sizes for own in combinations(pool, size)]
    else:
        masses = [each.mass for each in model[1:]]
        pool = pool[: _MOST_VECTORS if len(masses) < 5 else len(masses) + 2]
        trials = [_judged(own, masses, scale, model[:1]) for own in _orders(pool, masses, scale)]
    whole = as_they_are(_without_sums(pool))
    matching = [trial for trial in trials if trial.parent]
    return min(matching, key=_rank, default=whole._replace(parent=None) if model else whole)


def _rank(decay: Decay) -> tuple[bool, bool, float]:
    """Generated momenta always suit best, but an analysis is made on the measured ones."""
    return not decay.parent, decay.is_truth, round(decay.miss, 6) if decay.parent else 0.0


def find_decays(vectors: list[Found], model: Sequence[Species], is_whole: bool) -> list[Decay]:
    """Return each family's most likely decay, the best first.

    `model` is a parent and its daughters, or empty. `is_whole` says that all vectors are daughters.
    """
    families: dict[str, list[Found]] = {}
    for each in vectors:
        families.setdefault(each.family, []).append(each)
    decays = [_best_of(own, model, is_whole) for own in families.values() if len(own) > 1]
    return sorted(decays, key=_rank)
