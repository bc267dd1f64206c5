"""All ways to take one particle from each of several lists without using an object twice."""

from collections.abc import Sequence

import numpy as np

from charmtag.arrays import Array, offsets
from charmtag.jit import kernel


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
    return _combine(bases, *joined, np.array(twins), *window) - bases[:-1]


@kernel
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


@kernel
def _combine(
    bases: Array, events: Array, p4: Array, masks: Array, twins: Array, low: float, high: float
) -> Array:
    depth = len(twins)
    found = [np.int64(0) for _ in range(0)]
    chosen, used = np.empty(depth, dtype=np.int64), np.zeros(depth + 1, dtype=np.uint64)
    sums = np.zeros((depth + 1, 4))
    starts, stops = bases[:-1].copy(), bases[:-1].copy()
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
            square = 0.0
            for mu in range(4):
                sums[level + 1, mu] = sums[level, mu] + p4[row, mu]
                square += sums[level + 1, mu] ** 2 * (-1 if mu else 1)
            if square > high * high:  # more particles only add mass
                continue
            if level == depth - 1:
                for k in range(depth if square >= low * low else 0):
                    found.append(chosen[k])
                continue
            used[level + 1] = used[level] | masks[row]
            level += 1
            twin = twins[level]
            after = chosen[twin] - starts[twin] if twin >= 0 else -1
            chosen[level] = starts[level] + after
    return np.array(found).reshape(-1, depth)
