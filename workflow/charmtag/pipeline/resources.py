"""The memory and run time that each step asks a scheduler for."""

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


# The fixed parts also hold the Snakemake processes around a remote step, and numba's compilation.
# Candidates are read in batches; selected tables and amplitude samples are held whole.
_READS_CANDIDATES = Need(1000, 10, 1000, 5)
_READS_TABLES = Need(1000, 10, 4000, 30)
_FITS_AMPLITUDES = Need(1000, 20, 6000, 100)
_SMALL = Need(500, 5)
NEEDS = {
    "decay_table": _SMALL,
    "simulate": Need(2000, 15),
    "import_ntuples": _READS_CANDIDATES,
    "optimise": _READS_CANDIDATES,
    "select": _READS_CANDIDATES,
    "diagnose": _READS_CANDIDATES,
    "fit_yields": _READS_TABLES,
    "yield_toys": _READS_TABLES,
    "amplitude_samples": _READS_TABLES,
    "branching": _READS_TABLES,
    "overlaps": Need(1500, 15),
    "fit_amplitudes": _FITS_AMPLITUDES,
    "amplitude_results": _FITS_AMPLITUDES,
    "profiles": _FITS_AMPLITUDES,
    "build_model": _FITS_AMPLITUDES,
    "toys": _FITS_AMPLITUDES,
    "vary": Need(1500, 10, 2000, 15),
    "pulls": _SMALL,
    "plot_yields": _READS_TABLES,
    "plot_amplitudes": _SMALL,
    "plot_results": _SMALL,
    "plot_selection": _SMALL,
    "summary": _SMALL,
    "export": _SMALL,
    "report": _SMALL,
    "combine": _SMALL,
    "combine_variation": _SMALL,
}


def _gigabytes(paths: Iterable[str]) -> float:
    """Snakemake asks again once a job is ready, so a file that is yet to come counts as empty."""
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) / 1e9


def _request(fixed: int, per_gb: int) -> Callable[..., int]:
    # Snakemake passes these arguments by name.
    def amount(wildcards: Any, input: Iterable[str], attempt: int) -> int:
        first = math.ceil(fixed + (per_gb and per_gb * _gigabytes(input)))
        return first << (attempt - 1)

    return amount


def needs(step: str) -> dict[str, Callable[..., int]]:
    """Return a rule's resources, which double with each retry."""
    own = NEEDS[step]
    memory = _request(own.megabytes, own.megabytes_per_gb)
    return {
        "mem_mb": memory,
        "htcondor_request_mem_mb": memory,  # that executor ignores mem_mb
        "runtime": _request(own.minutes, own.minutes_per_gb),
    }
