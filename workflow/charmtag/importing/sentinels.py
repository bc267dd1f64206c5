"""The numbers that ntuples hold in place of a value that does not exist."""

import numpy as np

from charmtag.core.arrays import Array

USUAL = (-99999, -9999, -999, -99, 999, 9999, 99999)


def sentinels_in(values: Array) -> set[int]:
    """Return the usual sentinels that occur more than once in a real column.

    Integer columns are skipped, because there such numbers may be real values.
    """
    if values.dtype.kind != "f":
        return set()
    return {number for number in USUAL if np.count_nonzero(values == number) > 1}
