"""All selections of one sample, a file at a time."""

from collections.abc import Mapping
from typing import TypedDict

import numpy as np

from charmtag.core.arrays import Array, Table, concatenate, take
from charmtag.core.errors import InputError, warn
from charmtag.selection.cuts import CONFIGURED, Selector
from charmtag.selection.settings import Selection, in_running_order


class CutFlowStep(TypedDict):
    candidates: int
    events: float  # weighted


class SampleSelection:
    """Collects the selected candidates' `kept` columns, and the cut-flows."""

    def __init__(
        self, selector: Selector, selections: Mapping[str, Selection], kept: Mapping[str, list[str]]
    ) -> None:
        self.selector, self.selections, self.kept = selector, selections, kept
        self._pieces: dict[str, list[Table]] = {name: [] for name in selections}
        self._flows: dict[str, dict[str, Array]] = {name: {} for name in selections}

    def add(self, tables: Mapping[str, Table]) -> None:
        """Select from tables that hold whole events."""
        selected: dict[str, Table] = {}
        for name in in_running_order(self.selections, self.selector.cuts):
            selection = self.selections[name]
            selected[name], flow = self.selector.select(
                tables[selection.table], selection.cuts, selected
            )
            self._pieces[name].append({key: selected[name][key] for key in self.kept.get(name, [])})
            for step, counts in flow.items():
                self._flows[name][step] = self._flows[name].get(step, 0) + counts

    def cut_flows(self) -> dict[str, dict[str, CutFlowStep]]:
        """Return, for each selection, what is left after each of its steps."""
        return {
            name: {
                step: {"candidates": int(rows), "events": events}
                for step, (rows, events) in flow.items()
            }
            for name, flow in self._flows.items()
        }

    def tables(self, sample: str) -> dict[str, Table]:
        """Return the kept selections, in an order that does not depend on the files."""
        tables = {}
        for name, flow in self._flows.items():
            emptied = next((step for step, counts in flow.items() if not counts[0]), None)
            if emptied is not None:
                raise InputError(
                    f"selections.{name}: no candidate of {sample} is left at '{emptied}'; "
                    "check that step, and that energies, masses and momenta are in GeV"
                )
            if outside := int(flow["all"][0] - flow[CONFIGURED][0]):
                warn(
                    f"selections.{name}: {outside} candidates of {sample} have an energy or "
                    "mode that is not configured, and are left out"
                )
            if name not in self.kept:
                continue
            table = concatenate(self._pieces[name])
            if not table["weight"].sum() > 0:
                raise InputError(
                    f"selections.{name}: the weights of {sample} add up to 0 or less; check "
                    f"weight and side_files in ntuples.{sample}"
                )
            table = take(table, table["weight"] != 0)
            keys = [table["charge"], table["mode"], table["event"], np.abs(table["run"])]
            tables[name] = take(table, np.lexsort(keys))
        return tables
