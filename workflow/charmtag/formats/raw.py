"""Simulated events as a jagged ROOT tree: what the detector saw, and what was generated."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import awkward as ak
import numpy as np

from charmtag.arrays import Array, Table, chunks, concatenate, offsets
from charmtag.formats.trees import Tree, open_root, write_root

_TREE = "events"
_COLLECTIONS = ("track", "shower", "mc")
BASKET = 50_000  # events written, and read, at once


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


def _branches(blocks: list[RawEvents]) -> dict[str, object]:
    branches: dict[str, object] = dict(concatenate([block.header for block in blocks]))
    for name in _COLLECTIONS:
        parts = [getattr(block, name) for block in blocks]
        records = ak.zip(concatenate([part.columns for part in parts]))
        branches[name] = ak.unflatten(records, np.concatenate([part.counts for part in parts]))
    return branches


def write_raw(path: Path, blocks: Iterable[RawEvents]) -> None:
    with write_root(path, compression="none") as writer:
        waiting: list[RawEvents] = []
        for block in blocks:
            waiting.append(block)
            if sum(len(each.mc.counts) for each in waiting) >= BASKET:
                writer.extend(_TREE, _branches(waiting))
                waiting.clear()
        if waiting:
            writer.extend(_TREE, _branches(waiting))


def _collection(tree: Tree, name: str, rows: slice) -> Collection:
    columns = {
        branch.removeprefix(f"{name}_"): ak.to_numpy(ak.flatten(tree.jagged(branch, rows)))
        for branch in tree.branches
        if branch.startswith(f"{name}_")
    }
    return Collection(tree.read([f"n{name}"], rows)[f"n{name}"].astype(np.int64), columns)


def read_raw(path: Path) -> Iterator[RawEvents]:
    with open_root(path) as file:
        tree = file.tree(_TREE)
        prefixes = tuple(prefix for name in _COLLECTIONS for prefix in (f"{name}_", f"n{name}"))
        header = [branch for branch in tree.branches if not branch.startswith(prefixes)]
        for rows in chunks(tree.entries, BASKET):
            collections = (_collection(tree, name, rows) for name in _COLLECTIONS)
            yield RawEvents(tree.read(header, rows), *collections)
