"""The parameters and the χ² of each yield fit to the data, which tables.md leaves out."""

import re
from collections.abc import Iterator, Mapping, Sequence

from charmtag.formats.candidates import DATA
from charmtag.report.tables.cells import signed, times
from charmtag.report.tables.rounding import fixed, rounded, significant
from charmtag.report.tables.table_layout import TextTable, text_table
from charmtag.yields.results import ParameterRow, YieldFit

_WIDTHS = ("shift", "width", "sigma", "smearing")
_MOST_COLUMNS = 12
_NO_ERROR = 1e-14  # below this, an error is rounding noise


def _cell(row: ParameterRow | None, scale: float) -> str:
    if row is None or row.status == "undetermined":
        return ""
    if row.status == "fixed":
        return f"{float(significant(scale * row.value, 5)):g} (fixed)"
    if row.status == "at_bound":  # The minimiser stops just short of a bound.
        return f"{scale * round(row.value, 6) + 0:.5g} (at bound)"
    if row.lower is None and abs(row.stat or 0) < _NO_ERROR:
        return f"{scale * round(row.value, 6) + 0:.5g} (no error)"
    if row.lower is None:
        return " ± ".join(rounded(*(times(scale, n) for n in (row.value, row.stat))))
    value, lower, upper = rounded(*(times(scale, n) for n in (row.value, row.lower, row.upper)))
    return f"{value} {signed(lower)} {signed(upper)}"


def _heading(name: str, unit: str) -> tuple[str, float]:
    """Return a parameter's heading, and the factor on its numbers. `unit` is the variable's."""
    words, key = name.replace(".", " "), re.sub(r"_(\d|low|high)$", "", name.rpartition(".")[2])
    if key in _WIDTHS and unit == "GeV":
        return f"{words} (MeV)", 1000
    return words + f" ({unit})" * bool(unit and key in (*_WIDTHS, "mean", "endpoint")), 1


def parameter_tables(
    fits: Mapping[str, Sequence[YieldFit]], is_toy: bool, units: Mapping[str, str]
) -> Iterator[TextTable]:
    """Yield one table for each file of `fits`, with each valid fit that is not blind.

    A fit has a column, or a row if there are many. `units` are those of each fit's variables.
    """
    for kind, of_a_kind in fits.items():
        parts = {
            " ".join(filter(None, [fit.group, fit.mode, region])): part
            for fit in of_a_kind
            for region, part in (fit.regions or {"": fit}).items()
            if fit.sample == DATA and fit.valid and part.parameters and not fit.blinded
        }
        cells = {}
        for name in dict.fromkeys(name for part in parts.values() for name in part.parameters):
            heading, scale = _heading(name, units.get(kind, ""))
            cells[heading] = [_cell(part.parameters.get(name), scale) for part in parts.values()]
        title = f"Parameters of the fit “{kind}”" + " to toy data" * is_toy
        tests = (part.goodness for part in parts.values())
        cells["χ²/ndof"] = [f"{fixed(t.chi2, 0)}/{t.ndof}" if t and t.ndof else "" for t in tests]
        rows = [[name, *row] for name, row in cells.items() if any(row)]
        header = ["", *(name or "value" for name in parts)]
        if len(parts) > _MOST_COLUMNS:
            header, *rows = map(list, zip(header, *rows, strict=True))
        if parts:
            yield text_table(f"parameters_{kind}", "yields", title, header, rows)
