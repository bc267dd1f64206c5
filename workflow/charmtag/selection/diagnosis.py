"""What the report shows of a selection: distributions, and the background's true decays."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from charmtag.core.arrays import Array, Table, take
from charmtag.expressions import parse
from charmtag.formats.candidates import DATA
from charmtag.formats.subsets import passing
from charmtag.selection.cuts import Selector, event_labels
from charmtag.selection.histograms import Binning, Histogram, HistogramContent
from charmtag.selection.settings import Selection, in_running_order
from charmtag.selection.thresholds import thresholds

MC, MC_SIGNAL, MC_BACKGROUND = "MC", "MC signal", "MC background"
_QUANTITIES_OF_A_CUT = 3
_LISTED_DECAYS = 10


class HistogramRequest(NamedTuple):
    """A histogram to fill, which becomes one panel of `figure`.

    It holds the candidates of `samples` that pass `selection` and the cut `keep`. The selection's
    cuts named in `without` are left out.
    """

    figure: str
    title: str
    selection: str
    axes: list[Binning]
    samples: list[str]
    keep: str = "true"
    without: tuple[str, ...] = ()


class TopologyCount(NamedTuple):
    """A count of the inclusive MC's true decays among the candidates of `fit`.

    The candidates pass `selection` and the cut `keep`, and `column` holds their decay codes.
    """

    fit: str
    selection: str
    keep: str
    column: str


class Panel(HistogramContent):
    """A filled histogram as it is stored. Each of `axes` holds the fields of a Binning."""

    selection: str
    title: str
    axes: list[dict[str, object]]


class RequestedPanel(Panel):
    """A filled histogram with the other fields of its HistogramRequest."""

    figure: str
    samples: list[str]
    keep: str
    without: tuple[str, ...]


class Topologies(TypedDict):
    """A TopologyCount's total weight, and the commonest decay codes with theirs."""

    fit: str
    column: str
    total: float
    decays: Sequence[tuple[float, float]]


class DiagnosisContent(TypedDict):
    cuts: list[Panel]
    panels: list[RequestedPanel]
    topologies: list[Topologies]


class Diagnosis:
    """Fills N−1 plots, the requested histograms and the counts of true decays, in batches.

    A cut's N−1 plot holds the candidates that pass all other cuts, before the best candidate is
    chosen. A cut that several selections use is plotted in the first of them. `signals` maps a
    selection to the condition that marks true signal in MC, if it has one.
    """

    def __init__(
        self,
        selector: Selector,
        selections: Mapping[str, Selection],
        signals: Mapping[str, str],
        requests: Sequence[HistogramRequest],
        topology_counts: Sequence[TopologyCount],
    ) -> None:
        self.selector, self.selections, self.signals = selector, selections, signals
        self.requests = [(request, Histogram(request.axes)) for request in requests]
        self.topology_counts = [(counting, Counter[float]()) for counting in topology_counts]
        self.of_cuts: dict[tuple[str, str], list[tuple[Binning, Histogram]]] = {}
        self._order = in_running_order(selections, selector.cuts)
        for cut in selector.cuts:
            first = next(name for name in self._order if cut in selections[name].cuts)
            self.of_cuts[first, cut] = [(axis, Histogram([axis])) for axis in self._quantities(cut)]

    def _quantities(self, name: str) -> list[Binning]:
        cut = self.selector.cuts[name]
        if cut.variable is not None:
            in_use = self.selector.mode_ids
            by_mode = (window for mode, window in (cut.by_mode or {}).items() if mode in in_use)
            windows = [cut.window] if cut.window else [*by_mode, *(cut.by_energy or {}).values()]
            limits = {cut.variable: sorted({edge for window in windows for edge in window})}
        else:
            optima = [optimum["values"] for optimum in self.selector.optimised.get(name, [])]
            limits = thresholds(cut.keep or cut.reject or "true", optima)
        axes = [Binning(quantity, lines=values) for quantity, values in limits.items()]
        return axes[:_QUANTITIES_OF_A_CUT]

    def add(self, sample: str, tables: Mapping[str, Table], hidden: str | None) -> None:
        """Add tables that hold whole events. The table named `hidden` is blinded, and skipped."""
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
            for counting, counts in self.topology_counts:
                if counting.selection == name and sample != DATA:
                    counted = passing(selected[name], counting.keep)
                    codes, rows = np.unique(
                        np.nan_to_num(counted[counting.column]), return_inverse=True
                    )
                    counts.update(
                        dict(zip(codes, np.bincount(rows, counted["weight"]), strict=True))
                    )

    def _follows_hidden(self, selection: Selection, selected: Mapping[str, Table]) -> bool:
        links = (self.selector.cuts[cut].among for cut in selection.cuts)
        return any(link is not None and link not in selected for link in links)

    def _fill_cuts(
        self, sample: str, name: str, table: Table, earlier: Mapping[str, Table]
    ) -> None:
        cuts = [cut for cut in self.selections[name].cuts if self.selector.cuts[cut].best is None]
        if not any(self.of_cuts.get((name, cut)) for cut in cuts):
            return
        table, rows = self.selector.configured(table)
        events = event_labels(table)
        # We keep the rows that fail at most one cut. `failed` holds that cut's position, or −1.
        failed = np.full(len(rows), -1)
        for position, cut in enumerate(cuts):
            passes = self.selector.passes(cut, table, rows, events, earlier)
            stays = passes | (failed < 0)
            rows, failed = rows[stays], np.where(passes, failed, position)[stays]
        for position, cut in enumerate(cuts):
            if not self.of_cuts.get((name, cut)):
                continue
            shown_rows = rows[(failed < 0) | (failed == position)]
            shown_rows = shown_rows[self.selector.applies(cut, table, shown_rows)]
            for axis, histogram in self.of_cuts[name, cut] if len(shown_rows) else []:
                formulas = [axis.variable, "true" if sample == DATA else self._signal(name)]
                used = {"weight"}.union(*(parse(formula).columns(table) for formula in formulas))
                shown = take({key: table[key] for key in used}, shown_rows)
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
            histogram.fill(name, [column[rows] for column in values], table["weight"][rows])

    def content(self) -> DiagnosisContent:
        cuts: list[Panel] = [
            {"selection": name, "title": cut, "axes": [axis._asdict()], **histogram.content()}
            for name, selection in self.selections.items()
            for cut in selection.cuts
            for axis, histogram in self.of_cuts.get((name, cut), [])
        ]
        panels: list[RequestedPanel] = [
            {
                "figure": request.figure,
                "title": request.title,
                "selection": request.selection,
                "axes": [axis._asdict() for axis in request.axes],
                "samples": request.samples,
                "keep": request.keep,
                "without": request.without,
                **histogram.content(),
            }
            for request, histogram in self.requests
        ]
        topologies: list[Topologies] = [
            {
                "fit": counting.fit,
                "column": counting.column,
                "total": sum(counts.values()),
                "decays": sorted(counts.items(), key=lambda decay: (-decay[1], decay[0]))[
                    :_LISTED_DECAYS
                ],
            }
            for counting, counts in self.topology_counts
        ]
        return {"cuts": cuts, "panels": panels, "topologies": topologies}
