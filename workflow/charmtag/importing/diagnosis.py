"""A trial import of a sample's first rows, which finds mistakes before any job starts."""

from collections.abc import Sequence

from charmtag.importing.reader import Importer
from charmtag.importing.settings import NtupleSample

_ROWS = 100_000  # of each layout, shared among the files
_ROWS_A_FILE = (200, 5000)


def diagnose(
    sample: NtupleSample,
    key: str,
    momenta: str,
    masses: list[float],
    parent_mass: float,
    names: Sequence[str] = (),
) -> list[str]:
    """Return readable lines about the numbers of rows, empty trees and unusable events.

    Raise InputError for a wrong unit or order, or for a mapping that cannot be evaluated. The
    arguments are those of the Importer.
    """
    paths = sample.paths()
    most = min(max(_ROWS // len(paths), _ROWS_A_FILE[0]), _ROWS_A_FILE[1])
    importer = Importer(sample, momenta, masses, parent_mass, key=key, names=names)
    for number, path in enumerate(paths):
        for _ in importer.read(path, number, most):
            pass
    warnings = importer.finish()
    counts = [
        f"{audit.place}: {audit.entries} rows; of the {audit.read} read, {audit.kept} are kept"
        for audit in importer.audits
    ]
    return counts + warnings
