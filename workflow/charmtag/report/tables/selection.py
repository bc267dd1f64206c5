"""The tables of the selection."""

from collections.abc import Iterator, Mapping

from charmtag.report.tables.cells import Summary
from charmtag.report.tables.rounding import fixed, significant
from charmtag.report.tables.table_layout import Sheet, sheet


def optimised_cuts(optimised: Mapping[str, list[Summary]]) -> Iterator[Sheet]:
    for name, optima in optimised.items():
        header = [*optima[0]["for"], *optima[0]["values"], "S", "B"]
        rows = [
            [
                *own["for"].values(),
                *(f"{value:.4g}" for value in own["values"].values()),
                *(significant(own[key]) for key in ("signal", "background")),
            ]
            for own in optima
        ]
        yield sheet(f"optimised_{name}", "selection", f"Optimised on MC: {name}", header, rows)


def cut_flows(flows: Mapping[str, Summary]) -> Iterator[Sheet]:
    for selection in dict.fromkeys(name for own in flows.values() for name in own):
        shown = {sample: own[selection] for sample, own in flows.items() if selection in own}
        header = [f"{sample} {kind}" for sample in shown for kind in ("candidates", "events")]
        rows = [
            [line, *(fixed(n, 0) for own in shown.values() for n in own[line].values())]
            for line in next(iter(shown.values()))
        ]
        title = f"Cut-flow: {selection}"
        yield sheet(f"cut_flow_{selection}", "selection", title, ["after", *header], rows)
