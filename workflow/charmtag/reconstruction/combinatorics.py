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
    count = 1 + max((int(each[-1]) for each in events if len(each)), default=0)
    starts = np.stack([offsets(np.bincount(each, minlength=count)) for each in events])
    rows = _combine(
        starts + bases[:-1, None],
        np.concatenate(p4),
        np.concatenate(masks),
        np.array(twins),
        *window,
    )
    return rows - bases[:-1]


@kernel
def _combine(
    starts: Array, p4: Array, masks: Array, twins: Array, low: float, high: float
) -> Array:
    depth = len(starts)
    found = [np.int64(0) for _ in range(0)]
    chosen, used = np.empty(depth, dtype=np.int64), np.zeros(depth + 1, dtype=np.uint64)
    sums = np.zeros((depth + 1, 4))
    for event in range(starts.shape[1] - 1):
        level = 0
        for k in range(depth):
            if starts[k, event] == starts[k, event + 1]:
                level = -1
        chosen[0] = starts[0, event] - 1
        while level >= 0:
            chosen[level] += 1
            row = chosen[level]
            if row >= starts[level, event + 1]:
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
            after = chosen[twin] - starts[twin, event] if twin >= 0 else -1
            chosen[level] = starts[level, event] + after
    return np.array(found).reshape(-1, depth)
