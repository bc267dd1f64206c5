"""The error budget of one signal: every source as shifts, whether varied, quoted or computed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from charmtag.branching.derived import Measured
from charmtag.core.errors import FitError
from charmtag.physics.particles import conjugate
from charmtag.results.collection import Results
from charmtag.results.kinds import SIGNAL_EFFICIENCY
from charmtag.results.quantity import STATISTICAL
from charmtag.results.records import Record
from charmtag.results.studies import PullStudy, YieldStudyResults
from charmtag.results.uncertainties import VariationResult
from charmtag.systematics.rules import SourceShifts
from charmtag.systematics.settings import Source
from charmtag.systematics.shifts import Shifts, shifts_between


class SignalShifts(Record):
    """shifts.json, from which the ratios between signals get their errors.

    `statistical` gives each of the branching fraction's statistical errors in the form of a source.
    """

    sources: dict[str, SourceShifts]
    statistical: dict[str, SourceShifts]


@dataclass(frozen=True)
class Budget:
    """The `nominal` results of a signal with these `daughters`, and its toy studies by name."""

    nominal: Measured
    daughters: Sequence[str]
    pull_studies: Mapping[str, PullStudy]
    yield_studies: Mapping[str, YieldStudyResults]

    def shifts(
        self, sources: Mapping[str, Source], variations: Sequence[VariationResult]
    ) -> SignalShifts:
        """Return every source's shifts, or raise FitError if any of the `variations` failed."""
        require_valid(variations)
        return SignalShifts(
            sources={
                name: self.of(source, [result for result in variations if result.source == name])
                for name, source in sources.items()
            },
            statistical={
                error: self._statistical(error) for error in STATISTICAL if self.nominal.branching
            },
        )

    def of(self, source: Source, variations: Sequence[VariationResult]) -> SourceShifts:
        """Return one source's shifts. Only a varied source has `variations`."""
        rule, groups = "quadrature", dict[str, dict[str, Shifts]]()
        name, study = self.nominal.name, str(source.study)
        if source.kind == "varied":
            rule = source.rule
            for result in variations:
                groups.setdefault(result.group, {})[result.variation] = result.shifts()
        elif source.quoted is not None:
            groups = {"quoted": {"quoted": self._scaled(self._quoted(source.quoted))}}
        elif source.computed == "fit_bias":
            groups = {name: {name: self._fit_bias(self.pull_studies[study])}}
        elif source.computed == "method_bias":
            if (bias := self.yield_studies[study].bias) is None:
                raise FitError(f"every toy of the study {study} failed; check its fit")
            groups = {name: {name: self._scaled(bias.value)}}
        else:
            groups = self._statistical(str(source.computed)).groups
        return SourceShifts(
            kind=source.kind, rule=rule, correlated=source.correlated, groups=groups
        )

    def _statistical(self, error: str) -> SourceShifts:
        """Split one error into the parts that other signals may share, and the rest."""
        branching = self.nominal.branching
        assert branching is not None
        quantity = branching.branching_fraction
        if self.nominal.settings.limit is not None and error == "mc_stat":
            # A search's likelihood holds the fit's errors, so only the efficiency's is left.
            quantity = branching.results[SIGNAL_EFFICIENCY][""]
        relative = quantity.error(error) / abs(quantity.value) if quantity.value else 0.0
        parts = dict(branching.shared_errors.get(error, {}))
        rest = relative**2 - sum(part**2 for part in parts.values())
        parts[self.nominal.name] = math.sqrt(max(rest, 0))
        groups = {name: {name: self._scaled(part)} for name, part in parts.items()}
        return SourceShifts(kind="computed", rule="quadrature", correlated=True, groups=groups)

    def _quoted(self, quoted: float | dict[str, float]) -> float:
        """The signal's particles add up linearly, and a tag mode counts by its share."""
        if not isinstance(quoted, dict):
            return quoted
        shares = self.nominal.branching.tag_shares if self.nominal.branching else {}
        return sum(
            error * shares.get(key, sum(key in (name, conjugate(name)) for name in self.daughters))
            for key, error in quoted.items()
        )

    def _moved(self, changed: Measured) -> Shifts:
        shifts = shifts_between(self.nominal.varied, changed.varied)
        return {key: shift for key, shift in shifts.items() if shift}

    def _scaled(self, relative: float) -> Shifts:
        return self._moved(self.nominal.with_rate_times(1 + relative))

    def _fit_bias(self, study: PullStudy) -> Shifts:
        if any(math.isnan(pull.mean) for pull in study.pulls.values()):
            raise FitError("every toy of the fit bias failed; check the model")
        fitted = self.nominal.fitted.by_key()
        biased = (fitted[k].shifted(p.mean * fitted[k].error()) for k, p in study.pulls.items())
        return self._moved(replace(self.nominal, fitted=self.nominal.fitted.updated(biased)))


def require_valid(variations: Sequence[VariationResult]) -> None:
    failed = [f"{result.variation} ({result.problem})" for result in variations if not result.valid]
    if failed:
        raise FitError(
            f"there is no systematic total, since {len(failed)} of {len(variations)} variations "
            f"failed: {'; '.join(failed)}; mend them, or take them out of their sources"
        )


def with_totals(results: Results, totals: Mapping[str, float]) -> Results:
    """Return the results with `syst` from the `totals`, which are named like phases.phi_rho_P."""
    return results.updated(q.with_numbers(syst=totals[q.key]) for q in results if q.key in totals)
