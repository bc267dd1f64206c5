"""All ways to take one particle from each of several lists without using an object twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from charmtag.compute.jit import kernel_in_place
from charmtag.core.arrays import Array, Table, offsets


@dataclass(frozen=True, eq=False)
class Combinable:
    """Candidates that can be combined, sorted by event.

    Their columns include `event`, `p4`, and `mask`, which has one bit set for each track or shower
    that a candidate uses.
    """

    columns: Table

    def __len__(self) -> int:
        return len(self.columns["event"])

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    @cached_property
    def starts(self) -> Array:
        """The first row of each event, up to the last event that has a candidate."""
        return offsets(np.bincount(self["event"]))


def combine(lists: Sequence[Combinable], window: tuple[float, float] = (0.0, np.inf)) -> Table:
    """Return all combinations of one candidate from each list with a mass in `window` (GeV).

    The columns are event, p4, mask, mass and `links`, which holds each combination's rows in the
    lists. If the same list is given twice, each pair of its candidates appears only once.
    """
    combinations = {key: lists[0][key] for key in ("event", "p4", "mask")}
    combinations["links"] = np.arange(len(lists[0]))[:, None]
    for position, added in enumerate(lists[1:], 1):
        twin = max((earlier for earlier in range(position) if lists[earlier] is added), default=-1)
        # More particles only add mass, so the upper limit holds from the start.
        combinations = _extended(
            combinations, added, twin, window[0] if position == len(lists) - 1 else 0.0, window[1]
        )
    return combinations


def _extended(begun: Table, added: Combinable, twin: int, low: float, high: float) -> Table:
    event, links, starts = begun["event"], begun["links"], added.starts
    first, stop = (starts.take(index, mode="clip") for index in (event, event + 1))
    if twin >= 0:
        first = links[:, twin] + 1
    parts = begun["p4"], begun["mask"], added["p4"], added["mask"]
    pairs = np.empty((np.sum(stop - first), 2), dtype=np.uint32)
    count = _find_pairs(*parts, first, stop, low * low if low else -np.inf, high * high, pairs)
    extended: Table = {
        "event": np.empty(count, dtype=np.int64),
        "links": np.empty((count, links.shape[1] + 1), dtype=np.int64),
        "p4": np.empty((count, 4)),
        "mask": np.empty(count, dtype=np.uint64),
        "mass": np.empty(count),
    }
    _add_up(pairs, event, links, *parts, *extended.values())
    return extended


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
    """Pair each row with the added rows from `first` to `stop`, and return how many pairs pass."""
    count = 0
    for i in range(len(p4)):
        base, mask = (p4[i, 0], p4[i, 1], p4[i, 2], p4[i, 3]), masks[i]
        for j in range(np.uint64(first[i]), np.uint64(stop[i])):  # unsigned indices are faster
            e, x = base[0] + added_p4[j, 0], base[1] + added_p4[j, 1]
            y, z = base[2] + added_p4[j, 2], base[3] + added_p4[j, 3]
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
