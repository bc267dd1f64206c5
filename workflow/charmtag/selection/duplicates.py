"""Finding a file whose events another file of the sample holds too."""

from functools import reduce

import numpy as np

from charmtag.core.arrays import Table
from charmtag.formats.candidates import COMMON, FILES_PER_SAMPLE

# This many equal rows cannot be a coincidence.
_FEWEST = 10


def repeated_file(table: Table) -> tuple[int, int] | None:
    """Find two files that share most of their rows, and return their numbers, the later first.

    A checksum misses this case, because a job that ran twice writes the same values but different
    bytes. If both jobs were merged into one file, that file's number is returned twice.
    """
    measured = [
        name for name, values in table.items() if name not in COMMON and values.dtype.kind == "f"
    ]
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
        if count >= _FEWEST and 2 * count > min(
            np.count_nonzero(files == number) for number in pair
        ):
            return int(pair[0] % FILES_PER_SAMPLE), int(pair[1] % FILES_PER_SAMPLE)
    return None
