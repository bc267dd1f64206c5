"""A folder's results, in the shape that all exports share."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from charmtag.report.labels import Labels
from charmtag.report.sections import Details
from charmtag.report.tables.rounding import NOISE
from charmtag.report.tables.table_layout import TableSet, TextTable
from charmtag.results.binned import BinnedRates
from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.results.records import Matrix
from charmtag.results.summary import Summary


class MatrixCells(NamedTuple):
    """A matrix as (row, column, value). A value that is not defined is None."""

    key: str
    title: str
    cells: list[tuple[str, str, float | None]]
    is_bounded: bool = True  # Its values are at most about 1, so fixed decimals suit them.


@dataclass(frozen=True)
class Folder:
    """What one folder below results/ holds: a signal, or the joint results of several.

    `decays` are those of its signals, and `energies` are in GeV.
    `methods` holds paragraphs of LaTeX, by the section of the note.
    """

    path: str
    summary: Summary
    tables: TableSet
    decays: list[str]
    energies: list[float]
    labels: Labels = field(default_factory=Labels)
    methods: dict[str, list[str]] = field(default_factory=dict)
    details: Details = field(default_factory=Details)

    @property
    def title(self) -> str:
        return self.labels.signal or self.path

    @property
    def all_tables(self) -> list[TextTable]:
        return [*self.tables.tables, *self.details.tables]

    @property
    def analysis(self) -> str:
        return self.path.partition("/")[0]

    @property
    def signal(self) -> str:
        return self.path.partition("/")[2]

    @cached_property
    def results(self) -> Results:
        return self.summary.quantities()

    def systematics(self, quantity: Quantity) -> dict[str, float]:
        """Return a result's systematic uncertainties by source, without mere rounding noise."""
        sources = self.summary.systematics.sources
        errors = {name: source.errors.get(quantity.key, 0) for name, source in sources.items()}
        return {name: n for name, n in errors.items() if n > NOISE * abs(quantity.value)}

    def matrices(self) -> Iterator[MatrixCells]:
        summary = self.summary
        if summary.interference:
            title = "Fit fractions, and each pair's whole interference term"
            yield from _cells("interference", title, summary.interference, is_triangle=True)
        if summary.correlations:
            title = "Statistical correlations of the amplitude fit"
            yield from _cells("correlations", title, summary.correlations)
        for name, binned in summary.binned.items():
            yield from _binned_cells(name, binned)
        for name, fit in summary.form_factor_fits.items():
            title = f"Total correlations of the form factor {name}"
            yield from _cells(f"form_factor_correlations_{name}", title, fit.correlations)
        # Rounding gives the reference's magnitude a tiny error, whose correlations mean nothing.
        fixed = [quantity.key for quantity in summary.results if not self.systematics(quantity)]
        title = "Correlations of the total systematic uncertainties"
        yield from _cells("systematic_correlations", title, summary.systematics.correlations, fixed)


def _binned_cells(name: str, binned: BinnedRates) -> Iterator[MatrixCells]:
    title = f"Efficiency in {name}, with the measured bin as row and the true one as column"
    matrix = Matrix(names=binned.names, matrix=binned.efficiency_matrix)
    yield from _cells(f"efficiency_matrix_{name}", title, matrix)
    for error, covariance in binned.covariances.items():
        title = f"Covariance of the partial rates in {name} ({error.replace('_', ' ')}), in ns⁻²"
        if covariance.any():
            matrix = Matrix(names=binned.names, matrix=covariance)
            for cells in _cells(f"{error}_covariance_{name}", title, matrix):
                yield cells._replace(is_bounded=False)


def _cells(
    key: str, title: str, matrix: Matrix, left_out: Collection[str] = (), is_triangle: bool = False
) -> Iterator[MatrixCells]:
    kept = [(index, name) for index, name in enumerate(matrix.names) if name not in left_out]
    cells = [
        (row, column, None if math.isnan(matrix.matrix[i, j]) else float(matrix.matrix[i, j]))
        for i, row in kept
        for j, column in kept
        if j >= i or not is_triangle
    ]
    if len(kept) > 1:
        yield MatrixCells(key, title, cells)


def marks_of(folders: Iterable[Folder]) -> list[str]:
    """Return the words, "blind" or "toy", that any of these folders' numbers must carry."""
    return sorted({mark for folder in folders for mark in folder.summary.marks})
