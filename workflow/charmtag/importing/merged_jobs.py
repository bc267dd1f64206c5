"""Telling apart the events of jobs that were merged into one file, and whose numbers repeat.

A job writes the rows of an event together, and the events of a run in rising order. So where a
run's event numbers start again, a new job starts.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table, concatenate, group_labels, length, take
from charmtag.core.errors import InputError
from charmtag.expressions import warning_of_differences
from charmtag.expressions.spelling import ENTRY
from charmtag.formats.candidates import GENERATED
from charmtag.formats.events.decoding import Decoder, needed_branches
from charmtag.formats.tables import File, Rows
from charmtag.importing.audit import check_values, place_in_sample
from charmtag.importing.recoil import SignalDecay
from charmtag.importing.settings import NtupleSample, Source

_KEYS = ("run", "event", "mode", "charge")
# A job must hold this many events on average. In shuffled rows, the numbers rise for only two.
_SHORTEST_JOBS = 4
# If a tree has more rows than this and all are one event, the event number is mapped wrongly.
_MOST_CANDIDATES = 1000


class Numbering(NamedTuple):
    """How one tree's rows are numbered.

    If the event numbers start again, `jobs` gives each row's job, counted from 0 within its run.
    This is a sign of merged jobs only if the tree also `repeats` a number, because a single job may
    read a run's files in any order.
    """

    repeats: bool = False
    jobs: Array | None = None
    jobs_by_run: dict[int, int] = {}
    note: str | None = None


class EventNumbers:
    """Collects the run and event numbers of a tree's rows in order, at 21 bytes for each row."""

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


@dataclass(frozen=True)
class MergedJobs:
    """A first pass over a file's run and event numbers, before the import itself.

    `key` is the sample's in the config. `note` takes each warning.
    """

    sample: NtupleSample
    decay: SignalDecay
    key: str
    note: Callable[[str], None]

    def of_rows(self, file: File, path: Path) -> dict[tuple[str, int], Array]:
        """Return the job that wrote each row, or nothing if the file is one job's.

        A layout is identified by its table and its position among that table's layouts.
        """
        if self.sample.merged_jobs is False:
            return {}
        numberings = {
            (table, position): self._numbering(file.tree(source.tree), table, source)
            for table, position, source in self.sample.sources()
            if table != GENERATED
        }
        if not any(numbering.repeats for numbering in numberings.values()):
            return {}
        place = f"{path}: {self.key}".removesuffix(": ")
        count = _count_jobs(numberings.values(), place)
        if self.sample.merged_jobs is None:
            self.note(
                f"{place}: run and event numbers come back, so the file is read as "
                f"{count} merged jobs with events of their own; confirm that with "
                "merged_jobs: true beside files, or write false if they are the same events"
            )
        return {
            layout: numbering.jobs
            for layout, numbering in numberings.items()
            if numbering.jobs is not None
        }

    def _numbering(self, rows: Rows, table: str, source: Source) -> Numbering:
        if source.columns["event"] == ENTRY:
            return Numbering()
        numbers_only = source.model_copy(
            update={
                "daughters": [],
                "dalitz": None,
                "vectors": {},
                "conjugate_order": [],
                "weight": None,
                "generator_density": None,
                "columns": {key: source.columns[key] for key in ("run", "event", "mode")},
            }
        )
        try:
            needed_branches(numbers_only, rows, "")
        except InputError:  # the cut needs the four-vectors
            numbers_only = source
        decoder = Decoder(numbers_only, self.decay.mapped_masses(source), self.decay.parent_mass)
        numbers, place = EventNumbers(), place_in_sample(rows, self.key, table)
        with warning_of_differences(None):  # the import itself counts them
            for chunk in decoder.chunks(rows, place):
                check_values(chunk.columns, place)
                numbers.add(chunk.columns | {"charge": np.sign(chunk.columns["charge"])})
        numbering = numbers.numbering()
        if numbering.note:
            self.note(f"{place}: {numbering.note}")
        return numbering


def _count_jobs(numberings: Iterable[Numbering], place: str) -> int:
    """Return the most jobs that a run has in one file's trees, which must agree on each run."""
    counts: dict[int, int] = {}
    for numbering in numberings:
        if any(
            counts.setdefault(run, count) != count for run, count in numbering.jobs_by_run.items()
        ):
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
    """Whether an event turns up in two places with the same mode and charge.

    Mode and charge must agree, because a tree that is sorted by them also splits its events.
    """
    labels, blocks = group_labels([rows[key] for key in _KEYS]), np.cumsum(starts)
    last_block = np.zeros(labels.max() + 1, dtype=blocks.dtype)
    last_block[labels] = blocks
    return bool((last_block[labels] != blocks).any())
