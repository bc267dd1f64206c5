"""Finding a file whose events another file of the sample holds too."""

from functools import reduce

import numpy as np

from charmtag.core.arrays import Table
from charmtag.formats.candidates import COMMON, FILES_PER_SAMPLE

_FEWEST = 10  # rows that agree by no chance


def repeated_file(table: Table) -> tuple[int, int] | None:
    """Return the number of a file that repeats most of its rows from another, and that other's.

    A job that ran twice writes other bytes, but the same numbers. Two jobs in one merged file give
    that file's number twice.
    """
    measured = [name for name, own in table.items() if name not in COMMON and own.dtype.kind == "f"]
    if not measured or len(np.unique(table["file"])) < 2:
        return None
    fingerprint = reduce(
        np.add, (np.nan_to_num(table[name], posinf=0, neginf=0) for name in measured)
    )
    order = np.lexsort([table["file"], table["event"], table["run"], fingerprint])
    earlier, later = order[:-1], order[1:]
    same = table["file"][earlier] != table["file"][later]
    for values in (fingerprint, table["run"], table["event"], table["mode"]):
        same &= values[earlier] == values[later]
    if same.sum() < _FEWEST or len(np.unique(fingerprint[later[same]])) < _FEWEST:
        return None
    files = table["file"]
    pairs, counts = np.unique(
        np.c_[files[later[same]], files[earlier[same]]], axis=0, return_counts=True
    )
    for pair, count in zip(pairs, counts, strict=True):
        if count >= _FEWEST and 2 * count > min(np.count_nonzero(files == own) for own in pair):
            return int(pair[0] % FILES_PER_SAMPLE), int(pair[1] % FILES_PER_SAMPLE)
    return None
