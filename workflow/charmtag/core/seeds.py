"""Independent random streams, named after what they are for."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np

from charmtag.core.arrays import Array


def stream(seed: int, *labels: str | int | float) -> np.random.Generator:
    """Return the random generator for `labels`.

    It depends only on `seed` and `labels`. So adding other streams, or changing their order, does
    not change its numbers.
    """
    digest = hashlib.sha256(json.dumps([seed, *labels]).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest, "little"))


def _mixed(state: Array) -> Array:
    """The output function of SplitMix64: Steele, Lea and Flood, OOPSLA 2014."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    return state ^ (state >> np.uint64(31))


def normal_by_key(keys: Sequence[Array], rng: np.random.Generator) -> Array:
    """Return a standard normal number for each row, which depends only on its keys and `rng`.

    `keys` are integer columns, such as run and event number. Rows with equal keys get the same
    number, even in different tables, if `rng` starts in the same state.
    """
    states = rng.integers(2**63, size=(2, 1)).astype(np.uint64)
    for key in keys:
        states = _mixed(states + key.astype(np.int64).view(np.uint64))
    radius, angle = ((states >> np.uint64(11)) + 0.5) / 2**53
    return np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)
