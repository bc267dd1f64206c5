"""Telling apart the events of jobs that were merged into one file, and whose numbers repeat.

A job writes an event's rows together, and a run's events in rising order. So where the numbers of
a run start again, another job starts.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table, concatenate, group_labels, length, take
from charmtag.core.errors import InputError

_KEYS = ("run", "event", "mode", "charge")
_SHORTEST_JOBS = 4  # events on average; in shuffled rows, the numbers rise for two
_MOST_CANDIDATES = 1000  # an event of as many rows is a mistake if it is a tree's only one


class Numbering(NamedTuple):
    """How one tree's rows are numbered.

    If its numbers start again, `jobs` has each row's job, counted from 0 in its run. That shows
    merged jobs only if it also `repeats` a number: one job may read a run's files in any order.
    """

    repeats: bool = False
    jobs: Array | None = None
    jobs_by_run: dict[int, int] = {}
    note: str | None = None


class EventNumbers:
    """Takes a tree's rows in their order. It holds 21 bytes for each."""

    def __init__(self) -> None:
        self._chunks: list[Table] = []

    def add(self, columns: Table) -> None:
        kinds = {"run": "i8", "event": "i8", "mode": "i4", "charge": "i1"}
        self._chunks.append({key: columns[key].astype(kind) for key, kind in kinds.items()})

    def numbering(self) -> Numbering:
        if not sum(map(length, self._chunks)):
            return Numbering()
        rows = concatenate(self._chunks)
        self._chunks = []
        starts = np.r_[True, (np.diff(rows["run"]) != 0) | (np.diff(rows["event"]) != 0)]
        if starts.sum() == 1 and length(rows) > _MOST_CANDIDATES:
            note = (
                f"all {length(rows)} rows are of one event; map event, to Entry$ if there is none"
            )
            return Numbering(note=note)
        blocks = take({key: rows[key] for key in ("run", "event")}, starts)
        jobs, jobs_by_run = _restarts(blocks)
        if not jobs.any():
            return Numbering(jobs_by_run=jobs_by_run)
        repeats, restarts = _comes_back(rows, starts), sum(jobs_by_run.values()) - len(jobs_by_run)
        if repeats and len(jobs) < _SHORTEST_JOBS * restarts:
            note = (
                "run and event numbers come back in no order, and rows that share them count as "
                "one event; if they are not, give each event a number of its own"
            )
            return Numbering(note=note)
        return Numbering(repeats, jobs[np.cumsum(starts) - 1], jobs_by_run)


def count_jobs(numberings: Iterable[Numbering], place: str) -> int:
    """Return the most jobs that a run has in one file's trees, which must agree on each run."""
    counts: dict[int, int] = {}
    for numbering in numberings:
        if any(counts.setdefault(run, n) != n for run, n in numbering.jobs_by_run.items()):
            raise InputError(
                f"{place}: run and event numbers repeat, as in merged jobs, and the trees do "
                "not show alike where each job starts; give the files before merging, or give "
                "each event a number of its own"
            )
    return max(counts.values())


def _restarts(blocks: Table) -> tuple[Array, dict[int, int]]:
    """Return how often the numbers of its run have started again before each block of rows."""
    order = np.argsort(blocks["run"], kind="stable")
    run, event = blocks["run"][order], blocks["event"][order]
    is_new_run = np.r_[True, run[1:] != run[:-1]]
    restarts = np.cumsum(np.r_[False, event[1:] <= event[:-1]] & ~is_new_run)
    restarts -= np.maximum.accumulate(restarts * is_new_run)
    jobs = np.empty_like(restarts)
    jobs[order] = restarts
    last = np.roll(is_new_run, -1)
    return jobs, dict(zip(run[last].tolist(), (restarts[last] + 1).tolist(), strict=True))


def _comes_back(rows: Table, starts: Array) -> bool:
    """A tree that is sorted by mode or by charge has an event in several places too."""
    labels, blocks = group_labels([rows[key] for key in _KEYS]), np.cumsum(starts)
    last_block = np.zeros(labels.max() + 1, dtype=blocks.dtype)
    last_block[labels] = blocks
    return bool((last_block[labels] != blocks).any())
