"""What the report shows of a selection: distributions, and the background's true decays."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from charmtag.core.arrays import Array, Table, group_labels, take
from charmtag.expressions import parse
from charmtag.formats.candidates import DATA, EVENT_KEY
from charmtag.formats.subsets import passing
from charmtag.selection.cuts import Selector
from charmtag.selection.histograms import Binning, Histogram
from charmtag.selection.settings import Selection, in_running_order
from charmtag.selection.thresholds import thresholds

MC, MC_SIGNAL, MC_BACKGROUND = "MC", "MC signal", "MC background"
_QUANTITIES_OF_A_CUT = 3
_LISTED_DECAYS = 10


class Request(NamedTuple):
    """A panel of the `figure`: the candidates of `samples` that pass a selection and `keep`."""

    figure: str
    title: str
    selection: str
    axes: list[Binning]
    samples: list[str]
    keep: str = "true"
    without: tuple[str, ...] = ()


class Census(NamedTuple):
    """A count of the inclusive MC's candidates that pass `keep`, by the decay code in `column`."""

    fit: str
    selection: str
    keep: str
    column: str


class Diagnosis:
    """`signals` holds, for the selections that have one, the MC's condition for a true signal.

    An N−1 plot holds the candidates that pass all other cuts, before the choice of the best one.
    A cut of several selections gets one in the first of them.
    """

    def __init__(
        self,
        selector: Selector,
        selections: Mapping[str, Selection],
        signals: Mapping[str, str],
        requests: Sequence[Request],
        censuses: Sequence[Census],
    ) -> None:
        self.selector, self.selections, self.signals = selector, selections, signals
        self.requests = [(own, Histogram(own.axes)) for own in requests]
        self.censuses = [(own, Counter[float]()) for own in censuses]
        self.of_cuts: dict[tuple[str, str], list[tuple[Binning, Histogram]]] = {}
        self._order = in_running_order(selections, selector.cuts)
        for cut in selector.cuts:
            first = next(name for name in self._order if cut in selections[name].cuts)
            self.of_cuts[first, cut] = [(own, Histogram([own])) for own in self._quantities(cut)]

    def _quantities(self, name: str) -> list[Binning]:
        cut = self.selector.cuts[name]
        if cut.variable is not None:
            in_use = self.selector.mode_ids
            by_mode = (own for mode, own in (cut.by_mode or {}).items() if mode in in_use)
            windows = [cut.window] if cut.window else [*by_mode, *(cut.by_energy or {}).values()]
            found = {cut.variable: sorted({edge for window in windows for edge in window})}
        else:
            optima = [own["values"] for own in self.selector.optimised.get(name, [])]
            found = thresholds(cut.keep or cut.reject or "true", optima)
        axes = [Binning(quantity, lines=values) for quantity, values in found.items()]
        return axes[:_QUANTITIES_OF_A_CUT]

    def add(self, sample: str, tables: Mapping[str, Table], hidden: str | None) -> None:
        """Take tables that hold whole events. Nothing is counted of the table that is `hidden`."""
        selected: dict[str, Table] = {}
        for name in self._order:
            selection = self.selections[name]
            if selection.table == hidden or self._follows_hidden(selection, selected):
                continue
            table = tables[selection.table]
            selected[name] = self.selector.select(table, selection.cuts, selected)[0]
            self._fill_cuts(sample, name, table, selected)
            versions: dict[tuple[str, ...], Table] = {(): selected[name]}
            for request, histogram in self.requests:
                if request.selection != name or sample not in request.samples:
                    continue
                if request.without not in versions:
                    cuts = [cut for cut in selection.cuts if cut not in request.without]
                    versions[request.without] = self.selector.select(table, cuts, selected)[0]
                shown = passing(versions[request.without], request.keep)
                self._fill(histogram, request.axes, sample, name, shown)
            for census, counts in self.censuses:
                if census.selection == name and sample != DATA:
                    own = passing(selected[name], census.keep)
                    codes, rows = np.unique(np.nan_to_num(own[census.column]), return_inverse=True)
                    counts.update(dict(zip(codes, np.bincount(rows, own["weight"]), strict=True)))

    def _follows_hidden(self, selection: Selection, selected: Mapping[str, Table]) -> bool:
        links = (self.selector.cuts[cut].among for cut in selection.cuts)
        return any(own is not None and own not in selected for own in links)

    def _fill_cuts(
        self, sample: str, name: str, table: Table, earlier: Mapping[str, Table]
    ) -> None:
        cuts = [cut for cut in self.selections[name].cuts if self.selector.cuts[cut].best is None]
        if not any(self.of_cuts.get((name, cut)) for cut in cuts):
            return
        table, rows = self.selector.configured(table)
        events = group_labels([table[key] for key in EVENT_KEY])
        # Of the rows that have failed at most one cut: that cut's position, or −1.
        failed = np.full(len(rows), -1)
        for position, cut in enumerate(cuts):
            passes = self.selector.passes(cut, table, rows, events, earlier)
            stays = passes | (failed < 0)
            rows, failed = rows[stays], np.where(passes, failed, position)[stays]
        for position, cut in enumerate(cuts):
            own = rows[(failed < 0) | (failed == position)]
            own = own[np.isin(table["mode"][own], self.selector.mode_ids_of(cut))]
            for axis, histogram in self.of_cuts.get((name, cut), []) if len(own) else []:
                formulas = [axis.variable, "true" if sample == DATA else self._signal(name)]
                used = {"weight"}.union(*(parse(each).columns(table) for each in formulas))
                shown = take({key: table[key] for key in used}, own)
                self._fill(histogram, [axis], sample, name, shown)

    def _signal(self, selection: str) -> str:
        return self.signals.get(selection, "false")

    def _fill(
        self, histogram: Histogram, axes: list[Binning], sample: str, selection: str, table: Table
    ) -> None:
        values = [parse(axis.variable)(table) for axis in axes]
        series: dict[str, Array | slice] = {DATA if sample == DATA else MC: slice(None)}
        if sample != DATA and selection in self.signals:
            is_signal = parse(self._signal(selection)).passes(table)
            series = {MC_BACKGROUND: ~is_signal, MC_SIGNAL: is_signal}
        for name, rows in series.items():
            histogram.fill(name, [own[rows] for own in values], table["weight"][rows])

    def content(self) -> dict[str, Any]:
        cuts = [
            {"selection": name, "title": cut, "axes": [axis._asdict()]} | histogram.content()
            for name, selection in self.selections.items()
            for cut in selection.cuts
            for axis, histogram in self.of_cuts.get((name, cut), [])
        ]
        panels = [
            own._asdict() | {"axes": [axis._asdict() for axis in own.axes]} | histogram.content()
            for own, histogram in self.requests
        ]
        topologies = [
            {
                "fit": own.fit,
                "column": own.column,
                "total": sum(counts.values()),
                "decays": sorted(counts.items(), key=lambda n: (-n[1], n[0]))[:_LISTED_DECAYS],
            }
            for own, counts in self.censuses
        ]
        return {"cuts": cuts, "panels": panels, "topologies": topologies}
