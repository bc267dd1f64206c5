"""The memory and run time that a step asks a scheduler for."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple


class Need(NamedTuple):
    """A fixed part, and a part for each GB of input."""

    megabytes: int
    minutes: int
    megabytes_per_gb: int = 0
    minutes_per_gb: int = 0

    def resources(self) -> dict[str, Callable[..., int]]:
        """Return a rule's resources, which double with each retry."""
        memory = _request(self.megabytes, self.megabytes_per_gb)
        return {
            "mem_mb": memory,
            "htcondor_request_mem_mb": memory,  # that executor ignores mem_mb
            "runtime": _request(self.minutes, self.minutes_per_gb),
        }


# The fixed parts also hold the Snakemake processes around a remote step, and numba's compilation.
# Candidates are read in batches; selected tables and amplitude samples are held whole.
READS_CANDIDATES = Need(1000, 10, 1000, 5)
READS_TABLES = Need(1000, 10, 4000, 30)
FITS_AMPLITUDES = Need(1000, 20, 6000, 100)
SMALL = Need(500, 5)


def _gigabytes(paths: Iterable[str]) -> float:
    """Snakemake asks again once a job is ready, so a file that is yet to come counts as empty."""
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) / 1e9


def _request(fixed: int, per_gb: int) -> Callable[..., int]:
    # Snakemake passes these arguments by name.
    def amount(wildcards: Any, input: Iterable[str], attempt: int) -> int:
        first = math.ceil(fixed + (per_gb and per_gb * _gigabytes(input)))
        return first << (attempt - 1)

    return amount
