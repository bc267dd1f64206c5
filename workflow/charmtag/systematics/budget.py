"""Every source of one signal as shifts: varied, quoted or computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from charmtag.branching.derived import AMPLITUDE_KINDS, Results, all_results
from charmtag.branching.settings import Branching
from charmtag.core.errors import FitError
from charmtag.physics.particles import conjugate
from charmtag.systematics.rules import Budgeted
from charmtag.systematics.settings import Source
from charmtag.systematics.shifts import Shifts, shifts_between, stored_shifts


@dataclass(frozen=True)
class Budget:
    """`measured` is the branching step's result, and `studies` are the toy studies by name."""

    name: str
    daughters: Sequence[str]
    settings: Branching
    measured: Mapping[str, Any]
    amplitudes: Mapping[str, Any]
    studies: Mapping[str, Any]

    @cached_property
    def nominal(self) -> Results:
        return all_results(self.name, self.measured, self.amplitudes, self.settings)

    def of(self, source: Source, variations: Sequence[dict[str, Any]]) -> Budgeted:
        groups: dict[str, dict[str, Shifts]] = {}
        if source.kind == "varied":
            for own in variations:
                groups.setdefault(own["group"], {})[own["variation"]] = stored_shifts(own)
            return Budgeted(source.kind, source.rule, source.correlated, groups)
        if source.quoted is not None:
            shifts = {"quoted": self._scaled(self._quoted(source.quoted))}
        elif source.computed == "fit_bias":
            shifts = {self.name: self._fit_bias(self.studies[str(source.study)]["pulls"])}
        elif source.computed == "method_bias":
            if "bias" not in self.studies[str(source.study)]:
                raise FitError(f"every toy of the study {source.study} failed; check its fit")
            shifts = {self.name: self._scaled(self.studies[str(source.study)]["bias"]["value"])}
        else:
            return self.statistical(str(source.computed))._replace(correlated=source.correlated)
        return Budgeted(
            source.kind, "quadrature", source.correlated, {k: {k: s} for k, s in shifts.items()}
        )

    def statistical(self, kind: str) -> Budgeted:
        """Split one kind of error into what other signals may share, and this signal's own."""
        total = self.measured["branching_fraction"]
        whole = total.get(kind, 0) / abs(total["value"]) if total["value"] else 0.0
        if self.settings.limit is not None:  # the fit's errors are in the likelihood already
            efficiency = self.measured["signal_efficiency"]
            whole = efficiency["mc_stat"] / efficiency["value"] if kind == "mc_stat" else whole
        parts = dict(self.measured.get("shared_errors", {}).get(kind, {}))
        parts[self.name] = np.sqrt(max(whole**2 - sum(part**2 for part in parts.values()), 0))
        groups = {key: {key: self._scaled(part)} for key, part in parts.items()}
        return Budgeted("computed", "quadrature", True, groups)

    def _quoted(self, quoted: float | dict[str, float]) -> float:
        """Particles of the signal add up linearly; tag modes count by their share of it."""
        if not isinstance(quoted, dict):
            return quoted
        shares = self.measured.get("tag_shares", {})
        return sum(
            error * shares.get(key, sum(key in (own, conjugate(own)) for own in self.daughters))
            for key, error in quoted.items()
        )

    def _moved(self, measured: Mapping[str, Any], amplitudes: Mapping[str, Any]) -> Shifts:
        varied = all_results(self.name, measured, amplitudes, self.settings)
        return {key: shift for key, shift in shifts_between(self.nominal, varied).items() if shift}

    def _scaled(self, relative: float) -> Shifts:
        total = {"value": self.measured["branching_fraction"]["value"] * (1 + relative)}
        sensitivity = self.measured["sensitivity"] * (1 + relative)
        return self._moved(
            {"branching_fraction": total, "sensitivity": sensitivity}, self.amplitudes
        )

    def _fit_bias(self, pulls: Mapping[str, Any]) -> Shifts:
        moved = {kind: dict(self.amplitudes[kind]) for kind in AMPLITUDE_KINDS}
        for quantity, pull in pulls.items():
            if pull["mean"] is None:
                raise FitError("every toy of the fit bias failed; check the model")
            kind, name = quantity.split(".", 1)
            own = moved[kind][name]
            moved[kind][name] = own | {"value": own["value"] + pull["mean"] * own["stat"]}
        return self._moved(self.measured, moved)


def require_valid(variations: Sequence[Mapping[str, Any]]) -> None:
    failed = [f"{own['variation']} ({own['problem']})" for own in variations if not own["valid"]]
    if failed:
        raise FitError(
            f"there is no systematic total, since {len(failed)} of {len(variations)} variations "
            f"failed: {'; '.join(failed)}; mend them, or take them out of their sources"
        )


def quantities(results: Results) -> list[str]:
    return [f"{kind}.{name}" for kind, own in results.items() for name in own]


def carry_totals(results: Results, total: Mapping[str, float]) -> None:
    for quantity, error in total.items():
        kind, name = quantity.split(".", 1)
        results[kind][name]["syst"] = error
