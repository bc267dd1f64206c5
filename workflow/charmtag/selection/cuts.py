"""Applying cuts to a table of candidates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

import numpy as np

from charmtag.core.arrays import Array, Table, group_labels, length, take
from charmtag.expressions import parse
from charmtag.formats.candidates import ENERGY_TOLERANCE, EVENT_KEY, TAG_KEY
from charmtag.selection.settings import Cut

CONFIGURED = "configured energies and modes"


# An optimised cut's parameter values, for the candidates whose columns equal those in "for".
ChosenValues = TypedDict("ChosenValues", {"for": dict[str, float], "values": dict[str, float]})


def snapped_energies(energies: Array, configured: Sequence[float]) -> Array:
    """Replace each energy by the configured one within ENERGY_TOLERANCE, or else by NaN."""
    snapped = np.full(len(energies), np.nan)
    for energy in configured:
        snapped[np.abs(energies - energy) < ENERGY_TOLERANCE] = energy
    return snapped


def belonging(table: Table, group: Mapping[str, float]) -> Array:
    """Mark the rows whose columns have these values."""
    rows = np.ones(length(table), dtype=bool)
    for column, value in group.items():
        rows &= table[column] == value
    return rows


@dataclass(frozen=True)
class Selector:
    """Applies named cuts to candidate tables.

    `mode_ids` and `energies` (in GeV) are the tag modes and collision energies in use; candidates
    with others are dropped. `optimised` holds the chosen parameters of each optimised cut.
    """

    cuts: Mapping[str, Cut]
    mode_ids: Mapping[str, int]
    energies: Sequence[float]
    optimised: Mapping[str, list[ChosenValues]] = field(default_factory=dict)

    def select(
        self, table: Table, names: Sequence[str], earlier: Mapping[str, Table]
    ) -> tuple[Table, dict[str, Array]]:
        """Apply the cuts `names` in order, and return the remaining rows and the cut flow.

        For each step, the cut flow holds the number of candidates and the weighted number of
        events. `earlier` holds the results of the selections that a cut may refer to.
        """
        table, rows = self.configured(table)
        events = event_labels(table)
        flow = {}

        def count(step: str, rows: Array) -> None:
            weights = np.zeros(len(events))
            weights[events[rows]] = table["weight"][rows]
            flow[step] = np.array([len(rows), weights.sum()])

        count("all", np.arange(length(table)))
        count(CONFIGURED, rows)
        for name in names:
            rows = rows[self.passes(name, table, rows, events, earlier)]
            count(name, rows)
        return take(table, rows), flow

    def configured(self, table: Table) -> tuple[Table, Array]:
        """Return the table with its energies snapped, and its rows of known energy and mode."""
        table = table | {"energy": snapped_energies(table["energy"], self.energies)}
        known = np.isfinite(table["energy"]) & _has_mode(table["mode"], [*self.mode_ids.values()])
        return table, np.flatnonzero(known)

    def applies(self, cut: str, table: Table, rows: Array) -> Array:
        """Mark those of the `configured` rows whose tag mode a cut applies to."""
        if (modes := self.cuts[cut].modes) is None:
            return np.ones(len(rows), dtype=bool)
        ids = [mode_id for mode, mode_id in self.mode_ids.items() if mode in modes]
        return _has_mode(table["mode"][rows], ids)

    def passes(
        self, name: str, table: Table, rows: Array, events: Array, earlier: Mapping[str, Table]
    ) -> Array:
        """Mark those of the `rows` that pass one cut. `events` labels all rows by their event."""
        cut = self.cuts[name]
        applies = self.applies(name, table, rows)
        passes = ~applies
        if not applies.any():
            return passes
        rows = rows[applies]
        if cut.among is not None:
            passes[applies] = _is_among(
                {key: table[key][rows] for key in TAG_KEY}, earlier[cut.among]
            )
            return passes
        formula = parse(str(cut.formula))
        columns = formula.columns([*table, *cut.parameters]) - {*cut.parameters}
        candidates = take({key: table[key] for key in {"mode", "energy", *columns}}, rows)
        candidates |= {key: self._chosen(name, key, candidates) for key in cut.parameters}
        if cut.best is not None:
            groups = _labels([events[rows], *(table[key][rows] for key in cut.per)])
            passes[applies] = _is_best(formula(candidates), groups)
        elif cut.variable is not None:
            low, high = self._edges(cut, candidates)
            values = formula(candidates)
            passes[applies] = (values >= low) & (values <= high)
        else:
            passes[applies] = formula.passes(candidates) != (cut.reject is not None)
        return passes

    def _chosen(self, name: str, parameter: str, table: Table) -> Array:
        values = np.full(length(table), np.nan)
        for optimum in self.optimised[name]:
            values[belonging(table, optimum["for"])] = optimum["values"][parameter]
        return values

    def _edges(self, cut: Cut, table: Table) -> Array:
        edges = np.full((length(table), 2), cut.window or np.nan)
        for mode, window in (cut.by_mode or {}).items():
            edges[table["mode"] == self.mode_ids.get(mode)] = window
        for energy, window in (cut.by_energy or {}).items():
            edges[table["energy"] == energy] = window
        return edges.T


def event_labels(table: Table) -> Array:
    """Number the rows so that those of one event share a label."""
    return _labels([table[key] for key in EVENT_KEY])


def _labels(keys: Sequence[Array]) -> Array:
    """Like `group_labels`, but sort only once if the keys fit into the digits of one integer."""
    if not len(keys[0]) or any(key.dtype.kind != "i" for key in keys):
        return group_labels(keys)
    lows = [int(key.min()) for key in keys]
    spans = [int(key.max()) - low + 1 for key, low in zip(keys, lows, strict=True)]
    if math.prod(spans) >= 2**63:
        return group_labels(keys)
    packed = np.zeros(len(keys[0]), dtype=np.int64)
    for key, low, span in zip(keys, lows, spans, strict=True):
        packed *= span
        packed += np.subtract(key, low, dtype=np.int64)
    return group_labels([packed])


def _has_mode(modes: Array, ids: Sequence[int]) -> Array:
    """With this `kind`, NumPy compares with each of a few ids, which is faster than its table."""
    return np.isin(modes, ids, kind="sort")


def _is_best(ranks: Array, groups: Array) -> Array:
    """Mark the first row of least rank in each group; NaN ranks last."""
    ranks, least = ranks.astype(float), np.full(groups.max() + 1, np.nan)
    np.fmin.at(least, groups, ranks)
    tied = np.flatnonzero((ranks == least[groups]) | np.isnan(least[groups]))
    first = np.full(len(least), len(ranks))
    np.minimum.at(first, groups[tied], tied)
    return first[groups] == np.arange(len(ranks))


def _is_among(table: Table, others: Table) -> Array:
    labels = _labels([np.concatenate([table[key], others[key]]) for key in TAG_KEY])
    return np.isin(labels[: length(table)], labels[length(table) :])
