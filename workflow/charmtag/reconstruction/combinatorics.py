"""All ways to take one particle from each of several lists without using an object twice."""

from collections.abc import Sequence

import numpy as np

from charmtag.arrays import Array, offsets
from charmtag.jit import kernel_in_place


def combine(
    events: Sequence[Array],
    p4: Sequence[Array],
    masks: Sequence[Array],
    twins: Sequence[int],
    window: tuple[float, float],
) -> Array:
    """Return (combinations, lists) of row numbers, for the combinations in the mass window.

    Each list is ordered by event, and a mask has a bit for each track or shower used.
    `twins[k]` is an earlier position that takes from the same list as k, or −1.
    """
    bases = offsets(np.array([len(each) for each in events]))
    joined = np.concatenate(events), np.concatenate(p4), np.concatenate(masks)
    depth, count, found = len(twins), -1, np.empty((0, len(twins)), dtype=np.int64)
    while not 0 <= count <= len(found):
        found = np.empty((max(count, 2 * bases[-1]), depth), dtype=np.int64)
        positions = np.array([bases[:-1], bases[:-1], bases[:-1]])
        partial = np.zeros((depth + 1, 4)), np.zeros(depth + 1, dtype=np.uint64)
        count = _combine(bases, *joined, np.array(twins), *window, positions, *partial, found)
    return found[:count] - bases[:-1]


@kernel_in_place
def _next_shared_event(bases: Array, events: Array, starts: Array, stops: Array) -> bool:
    """Move each list's range of rows on to the next event that all lists have."""
    event, agreed, k = -1, 0, 0
    while agreed < len(starts):
        while stops[k] < bases[k + 1] and events[stops[k]] < event:
            stops[k] += 1
        if stops[k] == bases[k + 1]:
            return False
        agreed = agreed + 1 if events[stops[k]] == event else 1
        event, k = events[stops[k]], k + 1 if k + 1 < len(starts) else 0
    for k in range(len(starts)):
        starts[k] = stops[k]
        while stops[k] < bases[k + 1] and events[stops[k]] == event:
            stops[k] += 1
    return True


@kernel_in_place
def _combine(
    bases: Array,
    events: Array,
    p4: Array,
    masks: Array,
    twins: Array,
    low: float,
    high: float,
    positions: Array,
    sums: Array,
    used: Array,
    found: Array,
) -> int:
    """Return the number of combinations, and fill in as many as `found` has room for."""
    depth, count = len(twins), 0
    starts, stops, chosen = positions[0], positions[1], positions[2]
    while _next_shared_event(bases, events, starts, stops):
        level, chosen[0] = 0, starts[0] - 1
        while level >= 0:
            chosen[level] += 1
            row = chosen[level]
            if row >= stops[level]:
                level -= 1
                continue
            if used[level] & masks[row]:
                continue
            e, x = sums[level, 0] + p4[row, 0], sums[level, 1] + p4[row, 1]
            y, z = sums[level, 2] + p4[row, 2], sums[level, 3] + p4[row, 3]
            square = e * e - x * x - y * y - z * z
            if square > high * high:  # more particles only add mass
                continue
            if level == depth - 1:
                if square >= low * low:
                    for k in range(depth if count < len(found) else 0):
                        found[count, k] = chosen[k]
                    count += 1
                continue
            used[level + 1] = used[level] | masks[row]
            level += 1
            sums[level, 0], sums[level, 1], sums[level, 2], sums[level, 3] = e, x, y, z
            twin = twins[level]
            after = chosen[twin] - starts[twin] if twin >= 0 else -1
            chosen[level] = starts[level] + after
    return count
