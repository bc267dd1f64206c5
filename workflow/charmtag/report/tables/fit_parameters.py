"""The parameters and the χ² of each yield fit to the data, which tables.md leaves out."""

from collections.abc import Iterator, Mapping, Sequence

from charmtag.formats.candidates import DATA
from charmtag.report.tables.cells import signed
from charmtag.report.tables.rounding import fixed, rounded, significant
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.yields.results import ParameterRow, YieldFit


def _cell(row: ParameterRow | None) -> str:
    if row is None or row.status == "undetermined":
        return ""
    if row.status in ("fixed", "at_bound"):
        return f"{significant(row.value, 5)} ({row.status.replace('_', ' ')})"
    if row.lower is None:
        return " ± ".join(rounded(row.value, row.stat))
    value, lower, upper = rounded(row.value, row.lower, row.upper)
    return f"{value} {signed(lower)} {signed(upper)}"


def parameter_tables(fits: Mapping[str, Sequence[YieldFit]], is_toy: bool) -> Iterator[TextTable]:
    """Yield one table for each file of `fits`, with a row for each valid fit that is not blind."""
    for kind, of_a_kind in fits.items():
        parts = {
            " ".join(filter(None, [fit.group, fit.mode, region])): part
            for fit in of_a_kind
            for region, part in (fit.regions or {"": fit}).items()
            if fit.sample == DATA and fit.valid and part.parameters and not fit.blinded
        }
        names = list(dict.fromkeys(name for part in parts.values() for name in part.parameters))
        rows = [
            [
                label,
                *(_cell(part.parameters.get(name)) for name in names),
                part.goodness and f"{fixed(part.goodness.chi2, 0)}/{part.goodness.ndof}",
            ]
            for label, part in parts.items()
        ]
        title = f"Parameters of the fit {kind}" + ", to toy data" * is_toy
        if rows:
            yield text_table(f"parameters_{kind}", "yields", title, ["", *names, "χ²/ndof"], rows)
