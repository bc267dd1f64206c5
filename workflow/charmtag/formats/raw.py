"""Simulated events: what the detector saw, and what was generated. They never reach the disk."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from charmtag.core.arrays import Array, Table, concatenate, offsets


@dataclass(frozen=True)
class Collection:
    """Tracks, showers or particles of consecutive events, in one flat table.

    `counts` has the shape (events,), and gives the number of rows of each event.
    """

    counts: Array
    columns: Table

    @cached_property
    def event(self) -> Array:
        """The index of each row's event."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def starts(self) -> Array:
        """The first row of each event, followed by the number of rows."""
        return offsets(self.counts)


@dataclass(frozen=True)
class RawEvents:
    """A block of events. `header` has a row for each, and `mc` holds the generated particles."""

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
        if sum(len(held.mc.counts) for held in waiting) >= events:
            batch, waiting = _joined(waiting), []
            yield batch
    if waiting:
        yield _joined(waiting)
