"""Leaving out of the report and the note the tables that another one sums up."""

from collections.abc import Iterable, Sequence

from charmtag.report.tables.table_layout import TextTable

# A table that holds what some others do. Those stay only where they compare it with something.
_SUMS_UP = {"amplitudes": ("fractions", "phases", "significances"), "modes": ("signals",)}
_COMPARISONS = ("generated", "published", "before the bias correction")


def without_repetitions(tables: Sequence[TextTable]) -> list[TextTable]:
    """Leave out the tables that another sums up. One that compares moves to the checks."""
    keys = {table.key for table in tables}
    repeated = {key for whole, parts in _SUMS_UP.items() if whole in keys for key in parts}
    return [
        _as_comparison(table) if table.key in repeated else table
        for table in tables
        if table.key not in repeated or (table.topic == "amplitudes" and _compared(table))
    ]


def _compared(table: TextTable) -> Iterable[str]:
    return [word for word in _COMPARISONS if any(h.startswith(word) for h in table.header)]


def _as_comparison(table: TextTable) -> TextTable:
    words = (word.replace("before the bias correction", "uncorrected") for word in _compared(table))
    title = f"{table.title}, beside the {' and the '.join(words)} values"
    return table._replace(topic="checks", title=title)
