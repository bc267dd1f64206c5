"""The tables of the selection."""

from collections.abc import Iterator, Mapping, Sequence

from charmtag.formats.candidates import INCLUSIVE_MC, SIGNAL_MC, SINGLE_TAGS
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
        title = f"The cut “{name}”, optimised on MC" + "; * is on a limit of its scan" * is_marked
        yield text_table(f"optimised_{name}", "selection", title, header, rows)


def _efficiencies(events: Sequence[float]) -> Iterator[list[str]]:
    """Yield the percentage of events that each cut keeps, alone and with all cuts before it."""
    for before, after in zip([events[0], *events], events, strict=False):
        yield [fixed(100 * after / whole, 1) if whole > 0 else "" for whole in (before, events[0])]


def cut_flows(samples: Sequence[CutFlows]) -> Iterator[TextTable]:
    """Yield each selection's counts, with the cuts' efficiencies in the signal MC if there is one.

    That MC forces only the signal's decay, so a selection of single tags takes the inclusive MC.
    """
    names = dict.fromkeys(name for sample in samples for name in sample.selections)
    for name in names:
        flows = {s.sample: s.selections[name] for s in samples if name in s.selections}
        order = (INCLUSIVE_MC, SIGNAL_MC) if name == SINGLE_TAGS else (SIGNAL_MC, INCLUSIVE_MC)
        judged = next(sample for sample in (*order, *flows) if sample in flows)
        shares = _efficiencies([left.events for left in flows[judged].values()])
        rows = []
        for cut, efficiencies in zip(flows[judged], shares, strict=True):
            counts = (
                n for flow in flows.values() for n in (flow[cut].candidates, flow[cut].events)
            )
            rows.append([cut, *(fixed(count, 0) for count in counts), *efficiencies])
        header = [f"{sample} {kind}" for sample in flows for kind in ("candidates", "events")]
        header += ["ε of the cut (%)", "ε in total (%)"]
        title = (
            f"Cut-flow of the selection “{name}”. Events are weighted, and candidates are not. "
            f"ε is the share of the reconstructed events of the {judged} that remain"
        )
        yield text_table(f"cut_flow_{name}", "selection", title, ["after", *header], rows)
