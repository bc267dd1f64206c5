"""Linear equations whose entries are symbols or arrays, so that each event has its own."""

from collections.abc import Sequence

from charmtag.compute.symbols import Complex


def solved(matrix: Sequence[Sequence[Complex]], sides: Sequence[Complex]) -> list[Complex]:
    """Return x with `matrix` x = `sides`, by Gauss's elimination.

    A program cannot choose pivots, so no leading minor may vanish. Plain zeros cost nothing.

    >>> solved([[2.0, 0.0], [1.0, 4.0]], [2.0, 9.0])
    [1.0, 2.0]
    """
    rows = [[*row, side] for row, side in zip(matrix, sides, strict=True)]
    for k, row in enumerate(rows):
        inverse = 1 / row[k]
        used = [column for column in range(k + 1, len(row)) if not _is_zero(row[column])]
        for column in used:
            row[column] = row[column] * inverse
        for below in (other for other in rows[k + 1 :] if not _is_zero(other[k])):
            for column in used:
                below[column] = below[column] - below[k] * row[column]
    unknowns: list[Complex] = []
    for k, row in reversed([*enumerate(rows)]):
        known = zip(row[k + 1 : -1], unknowns, strict=True)
        unknowns.insert(0, row[-1] - sum(a * x for a, x in known if not _is_zero(a)))
    return unknowns


def _is_zero(value: Complex) -> bool:
    return isinstance(value, int | float | complex) and not value
