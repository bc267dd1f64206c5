"""The tables of measurements in bins, and of the form factors fitted to them."""

from collections.abc import Iterator

import numpy as np

from charmtag.report.tables.cells import estimate, label_of, rounded_result, triangle
from charmtag.report.tables.rounding import fixed
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.results.binned import BinnedRates
from charmtag.results.kinds import PARTIAL_RATES
from charmtag.results.records import correlation_matrix
from charmtag.results.summary import Summary


def _of_a_binning(summary: Summary, binned: BinnedRates) -> Iterator[TextTable]:
    name, rates = binned.name, summary.results[PARTIAL_RATES]
    heading = name + f" ({binned.unit})" * bool(binned.unit)
    rows = []
    for text, key, count in zip(binned.ranges, binned.names, binned.yields, strict=True):
        rate = rounded_result(rates[key])
        rows.append([text, estimate(count), rate.with_stat, rate.other, rate.syst, rate.generated])
    header = [heading, "yield", f"{label_of(summary)} ± stat", "other stat", "syst", "generated"]
    title = f"{PARTIAL_RATES.label} in {name} ({PARTIAL_RATES.unit})"
    yield text_table(f"{PARTIAL_RATES.key}_{name}", "results", title, header, rows)

    title = f"Efficiency matrix in {name}: measured bins by row, true ones by column (%)"
    rows = [
        [text, *(fixed(100 * cell, 2) for cell in row)]
        for text, row in zip(binned.ranges, binned.efficiency_matrix, strict=True)
    ]
    header = [heading, *map(str, np.arange(len(rows)) + 1)]
    yield text_table(f"efficiency_matrix_{name}", "yields", title, header, rows)
    for error, words in (("stat", "Statistical"), ("syst", "Systematic")):
        if (covariance := binned.covariances[error]).diagonal().all():
            title = f"{words} correlations of the partial rates in {name}"
            matrix = correlation_matrix(binned.names, covariance)
            yield triangle(f"{error}_correlations_{name}", "systematics", title, matrix, 1, 3)


def binned_tables(summary: Summary) -> Iterator[TextTable]:
    """Yield each binning's rates, efficiencies and correlations, and how well the forms fit."""
    for binned in summary.binned.values():
        yield from _of_a_binning(summary, binned)
    rows = [
        [
            *(name, fit.form, ", ".join(fit.curves), fixed(fit.goodness.chi2, 1)),
            *(fit.goodness.ndof, fixed(fit.goodness.probability, 4)),
            ", ".join(fixed(n, 3) for n in fit.correlations.matrix[0, 1:]),
        ]
        for name, fit in summary.form_factor_fits.items()
    ]
    header = ["", "form", "signals", "χ²", "degrees of freedom", "p", "correlations with f_plus_V"]
    yield text_table("form_factor_fits", "results", "Fits of the partial rates", header, rows)
