"""All ways to take one particle from each of several lists without using an object twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from charmtag.compute.jit import kernel_in_place
from charmtag.core.arrays import Array, Table, offsets


@dataclass(frozen=True, eq=False)
class Combinable:
    """`columns` has event, in order, p4, and a mask with a bit for each track or shower used."""

    columns: Table

    def __len__(self) -> int:
        return len(self.columns["event"])

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    @cached_property
    def starts(self) -> Array:
        """Where each event starts, up to the last one that has any."""
        return offsets(np.bincount(self["event"]))


def combine(lists: Sequence[Combinable], window: tuple[float, float] = (0.0, np.inf)) -> Table:
    """Return the event, p4, mask and mass of the combinations in the mass window.

    The column `links` has their rows in the lists. A list that is given twice gives each of its
    pairs once.
    """
    found = {key: lists[0][key] for key in ("event", "p4", "mask")}
    found["links"] = np.arange(len(lists[0]))[:, None]
    for k, added in enumerate(lists[1:], 1):
        twin = max((j for j in range(k) if lists[j] is added), default=-1)
        # More particles only add mass, so the upper limit holds from the start.
        found = _extended(found, added, twin, window[0] if k == len(lists) - 1 else 0.0, window[1])
    return found


def _extended(begun: Table, added: Combinable, twin: int, low: float, high: float) -> Table:
    event, links, starts = begun["event"], begun["links"], added.starts
    first, stop = (starts.take(each, mode="clip") for each in (event, event + 1))
    if twin >= 0:
        first = links[:, twin] + 1
    parts = begun["p4"], begun["mask"], added["p4"], added["mask"]
    pairs = np.empty((np.sum(stop - first), 2), dtype=np.uint32)
    count = _find_pairs(*parts, first, stop, low * low if low else -np.inf, high * high, pairs)
    found: Table = {
        "event": np.empty(count, dtype=np.int64),
        "links": np.empty((count, links.shape[1] + 1), dtype=np.int64),
        "p4": np.empty((count, 4)),
        "mask": np.empty(count, dtype=np.uint64),
        "mass": np.empty(count),
    }
    _add_up(pairs, event, links, *parts, *found.values())
    return found


@kernel_in_place
def _find_pairs(
    p4: Array,
    masks: Array,
    added_p4: Array,
    added_masks: Array,
    first: Array,
    stop: Array,
    least_square: float,
    most_square: float,
    pairs: Array,
) -> int:
    """Try each row with the added rows from its `first` to its `stop`; return how many pass."""
    count = 0
    for i in range(len(p4)):
        own, mask = (p4[i, 0], p4[i, 1], p4[i, 2], p4[i, 3]), masks[i]
        for j in range(np.uint64(first[i]), np.uint64(stop[i])):  # unsigned indices are faster
            e, x = own[0] + added_p4[j, 0], own[1] + added_p4[j, 1]
            y, z = own[2] + added_p4[j, 2], own[3] + added_p4[j, 3]
            square = e * e - x * x - y * y - z * z
            # Overwriting a pair that fails is faster than a branch that cannot be predicted.
            pairs[count, 0], pairs[count, 1] = i, j
            is_free = mask & added_masks[j] == 0
            count += is_free & (least_square <= square) & (square <= most_square)
    return count


@kernel_in_place
def _add_up(
    pairs: Array,
    events: Array,
    links: Array,
    p4: Array,
    masks: Array,
    added_p4: Array,
    added_masks: Array,
    new_events: Array,
    new_links: Array,
    new_p4: Array,
    new_masks: Array,
    new_masses: Array,
) -> None:
    for row in range(len(new_events)):
        i, j = pairs[row, 0], pairs[row, 1]
        new_events[row], new_masks[row] = events[i], masks[i] | added_masks[j]
        for k in range(new_links.shape[1]):
            new_links[row, k] = links[i, k] if k < links.shape[1] else j
        e, x = p4[i, 0] + added_p4[j, 0], p4[i, 1] + added_p4[j, 1]
        y, z = p4[i, 2] + added_p4[j, 2], p4[i, 3] + added_p4[j, 3]
        new_p4[row, 0], new_p4[row, 1], new_p4[row, 2], new_p4[row, 3] = e, x, y, z
        new_masses[row] = np.sqrt(max(e * e - x * x - y * y - z * z, 0.0))
