"""Simulated events: what the detector saw, and what was generated. They never reach the disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from charmtag.core.arrays import Array, Table, concatenate, offsets


@dataclass(frozen=True)
class Collection:
    """Objects of consecutive events, `counts` of them in each."""

    counts: Array
    columns: Table

    @cached_property
    def event(self) -> Array:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def starts(self) -> Array:
        return offsets(self.counts)


@dataclass(frozen=True)
class RawEvents:
    header: Table
    track: Collection
    shower: Collection
    mc: Collection


def _joined(blocks: list[RawEvents]) -> RawEvents:
    collections = (
        Collection(
            np.concatenate([part.counts for part in parts], dtype=np.int64),
            concatenate([part.columns for part in parts]),
        )
        for parts in zip(*((block.track, block.shower, block.mc) for block in blocks), strict=True)
    )
    return RawEvents(concatenate([block.header for block in blocks]), *collections)


def in_batches(blocks: Iterable[RawEvents], events: int) -> Iterator[RawEvents]:
    """Join consecutive blocks until they have that many events; the last batch may have fewer."""
    waiting: list[RawEvents] = []
    for block in blocks:
        waiting.append(block)
        if sum(len(each.mc.counts) for each in waiting) >= events:
            batch, waiting = _joined(waiting), []
            yield batch
    if waiting:
        yield _joined(waiting)
