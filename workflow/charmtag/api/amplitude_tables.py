"""The results of an amplitude fit as the HTML tables that a notebook displays."""

import math
from collections.abc import Iterable, Sequence
from html import escape

from charmtag.amplitude.model.labels import amplitude_labels
from charmtag.amplitude.model.schema import Model
from charmtag.results.collection import Results
from charmtag.results.kinds import FRACTIONS, MAGNITUDES, PHASES
from charmtag.results.quantity import Kind, Quantity


def _cell(kind: Kind, quantity: Quantity | None) -> str:
    """Return the value and its statistical error, to the second digit of that error."""
    if quantity is None:
        return ""
    scale = 100 if kind.unit == "%" else 1
    value, error = scale * quantity.value, scale * (quantity.stat or 0)
    if not 1e-9 < error < math.inf:
        return f"{value:.4g}"
    decimals = max(1 - math.floor(math.log10(error)), 0)
    return f"{value:.{decimals}f} ± {error:.{decimals}f}"


def _heading(kind: Kind) -> str:
    return kind.label + f" ({kind.unit})" * bool(kind.unit)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"


def html_tables(model: Model, quoted: Results, nll: float, events: int) -> str:
    """Return one table of the amplitudes and groups, and one for each other kind of result."""
    labels, joined = amplitude_labels(model), (MAGNITUDES, PHASES, FRACTIONS)
    names = dict.fromkeys(name for kind in joined for name in quoted[kind])
    rows = [
        [name, labels.get(name, ""), *(_cell(kind, quoted[kind].get(name)) for kind in joined)]
        for name in names
    ]
    tables = [_table(["Name", "Decay", *map(_heading, joined)], rows)]
    tables += [
        _table(["Name", _heading(kind)], ([k, _cell(kind, one)] for k, one in quoted[kind].items()))
        for kind in quoted.kinds
        if kind not in joined and quoted[kind]
    ]
    summary = f"Fit of {escape(model.decay)} to {events} events: NLL = {nll:.2f}."
    return f"<p>{summary} The errors are statistical.</p>{''.join(tables)}"
