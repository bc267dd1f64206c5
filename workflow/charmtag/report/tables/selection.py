"""The tables of the selection."""

from collections.abc import Iterator, Mapping, Sequence

from charmtag.report.selection_records import CutFlows, Optimum
from charmtag.report.tables.rounding import fixed, significant
from charmtag.report.tables.table_layout import TextTable, text_table


def optimised_cuts(optimised: Mapping[str, list[Optimum]]) -> Iterator[TextTable]:
    for name, optima in optimised.items():
        header = [*optima[0].group, *optima[0].values, "S", "B"]
        rows = [
            [
                *optimum.group.values(),
                *(
                    f"{value:.4g}" + "*" * (parameter in optimum.at_limits())
                    for parameter, value in optimum.values.items()
                ),
                *map(significant, (optimum.signal, optimum.background)),
            ]
            for optimum in optima
        ]
        is_marked = any(optimum.at_limits() for optimum in optima)
        title = f"Optimised on MC: {name}" + "; * is on a limit of its scan" * is_marked
        yield text_table(f"optimised_{name}", "selection", title, header, rows)


def cut_flows(samples: Sequence[CutFlows]) -> Iterator[TextTable]:
    for name in dict.fromkeys(name for sample in samples for name in sample.selections):
        flows = {s.sample: s.selections[name] for s in samples if name in s.selections}
        header = [f"{sample} {kind}" for sample in flows for kind in ("candidates", "events")]
        rows = []
        for cut in next(iter(flows.values())):
            counts = (
                n for flow in flows.values() for n in (flow[cut].candidates, flow[cut].events)
            )
            rows.append([cut, *(fixed(count, 0) for count in counts)])
        title = f"Cut-flow: {name}"
        yield text_table(f"cut_flow_{name}", "selection", title, ["after", *header], rows)
