"""Invariant masses of daughters: the variables of the background, the χ² and the projections.

Events are four-momenta in GeV, with shape (events, daughters, 4). `names` are the daughters'.
"""

from collections.abc import Iterable
from itertools import combinations, permutations

import numpy as np

from charmtag.core.arrays import Array
from charmtag.physics.kinematics import mass

Combination = tuple[int, ...]  # the positions of some daughters


def masses(events: Array, chosen: list[Combination]) -> Array:
    """Return the masses in GeV, with shape (events, combinations)."""
    return np.stack([mass(events[:, list(group)].sum(axis=1)) for group in chosen], axis=1)


def all_combinations(daughters: int) -> list[Combination]:
    """Return every set of two or more daughters, except that of all of them."""
    return [group for size in range(2, daughters) for group in combinations(range(daughters), size)]


def symmetrised(events: Array, names: list[str]) -> Array:
    """Return the events in every order of their identical daughters, along a new first axis."""
    orders = [
        order
        for order in permutations(range(len(names)))
        if [names[position] for position in order] == names
    ]
    return np.stack([events[:, list(order)] for order in orders])


def independent_combinations(
    daughters: int, narrow: Iterable[Combination] = ()
) -> list[Combination]:
    """Return all pairs but those whose mass follows from the others, and from `narrow` masses."""
    pairs: list[Combination] = list(combinations(range(daughters), 2))
    for fixed in (*sorted(narrow, key=len), range(daughters)):
        pairs.remove([pair for pair in pairs if set(pair) <= set(fixed)][-1])
    return pairs


def ordering_partners(names: list[str], name: str) -> list[int]:
    """Return the positions of the daughters against which those of one `name` are ordered.

    They are all those of the first other kind, since their sum does not depend on their own order.
    Without another kind they are all daughters, which orders by the energy in the parent's frame.
    """
    partner = next((other for other in names if other != name), name)
    return [k for k, other in enumerate(names) if other == partner]


def ordered(events: Array, names: list[str]) -> Array:
    """Order identical daughters by their mass with their `ordering_partners`, the lowest first."""
    result = events.copy()
    for name in set(names):
        same = [k for k, other in enumerate(names) if other == name]
        if len(same) > 1:
            partners = ordering_partners(names, name)
            order = np.argsort(masses(events, [(k, *partners) for k in same]), axis=1)
            result[:, same] = np.take_along_axis(events[:, same], order[:, :, None], axis=1)
    return result
