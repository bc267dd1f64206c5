"""Dividing a sample into seeded blocks of events, and the blocks among jobs.

Each block has its own random stream, so the events do not depend on the size of a job.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from charmtag.formats.candidates import INCLUSIVE_MC
from charmtag.simulation.settings import Dataset, ForcedSample

BLOCK_EVENTS = 10_000


class Block(NamedTuple):
    """Consecutive events of one process at one energy (GeV), with their own random stream."""

    process: str
    energy: float
    run: int
    first_event: int
    events: int


def inclusive_counts(dataset: Dataset, size: float) -> dict[tuple[str, float], int]:
    """Return the number of events by process and energy, for `size` times the luminosity."""
    return {
        (name, energy): round(size * process.scale * dataset.expected_events(name, energy))
        for name, process in dataset.processes.items()
        for energy in dataset.luminosities
    }


def forced_counts(
    dataset: Dataset, sample: ForcedSample, energies: Iterable[float]
) -> dict[tuple[str, float], int]:
    """Share a forced sample's events among the energies, in proportion to the data's."""
    expected = {
        energy: dataset.expected_events(sample.process, energy) for energy in sorted(energies)
    }
    total = sum(expected.values())
    return {
        (sample.process, energy): round(sample.events * share / total)
        for energy, share in expected.items()
    }


def _blocks(counts: Mapping[tuple[str, float], int]) -> Iterator[Block]:
    for run, ((process, energy), count) in enumerate(counts.items(), 1):
        for first in range(0, count, BLOCK_EVENTS):
            yield Block(process, energy, run, first, min(BLOCK_EVENTS, count - first))


def inclusive_jobs(dataset: Dataset, sample: str) -> list[list[Block]]:
    """Return the blocks of each job of the toy data, or of the inclusive MC."""
    size = dataset.inclusive_mc_size if sample == INCLUSIVE_MC else 1.0
    return jobs(inclusive_counts(dataset, size), dataset.events_per_job)


def jobs(counts: Mapping[tuple[str, float], int], events_per_job: int) -> list[list[Block]]:
    """Share the blocks evenly among as few jobs as `events_per_job` allows."""
    return _jobs(tuple(counts.items()), events_per_job)


@cache  # every job and every variation asks for these
def _jobs(
    items: tuple[tuple[tuple[str, float], int], ...], events_per_job: int
) -> list[list[Block]]:
    counts = dict(items)
    total = sum(counts.values())
    number = -(-total // events_per_job)
    shares: dict[int, list[Block]] = {}
    done = 0
    for block in _blocks(counts):
        shares.setdefault(done * number // total, []).append(block)
        done += block.events
    return list(shares.values())
