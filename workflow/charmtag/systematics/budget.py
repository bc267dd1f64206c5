"""The error budget of one signal: every source as shifts, whether varied, quoted or computed."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from charmtag.branching.derived import Measured
from charmtag.core.errors import FitError
from charmtag.physics.particles import conjugate
from charmtag.results.collection import Results
from charmtag.results.kinds import SIGNAL_EFFICIENCY
from charmtag.results.quantity import STATISTICAL, Quantity
from charmtag.results.records import Number, Record
from charmtag.results.studies import PullStudy, YieldStudyResults
from charmtag.results.uncertainties import Systematics, VariationResult
from charmtag.systematics.rules import SourceShifts
from charmtag.systematics.settings import Source
from charmtag.systematics.shifts import Shifts, shifts_between

_ROUNDING = 1e-9  # relative


class ErrorBudget(Record):
    """Results and constants by key, with every error as shifts, for functions of them to use.

    Attributes:
        generated: the true values in toy data, where they are known.
        statistical, sources: by the name of a statistical error, and of a systematic source.
        families: groups of results whose statistical correlations are known.
    """

    values: dict[str, Number]
    generated: dict[str, Number]
    statistical: dict[str, SourceShifts]
    sources: dict[str, SourceShifts]
    families: list[list[str]]


class SignalShifts(Record):
    """shifts.json, from which the ratios between signals get their errors.

    `statistical` gives each of the branching fraction's statistical errors in the form of a source.
    A signal with partial rates or derived results also has its whole `budget`.
    """

    sources: dict[str, SourceShifts]
    statistical: dict[str, SourceShifts]
    budget: ErrorBudget | None = None


@dataclass(frozen=True)
class SourceEvaluator:
    """Turns each source into shifts of the `nominal` results of a signal with these `daughters`.

    The toy studies are by name. `tag_decays` gives each tag mode's decay, by which other signals
    know it.
    """

    nominal: Measured
    daughters: Sequence[str]
    pull_studies: Mapping[str, PullStudy]
    yield_studies: Mapping[str, YieldStudyResults]
    tag_decays: Mapping[str, str] = field(default_factory=dict)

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
        name, study, errors = self.nominal.name, str(source.study), {}
        if source.kind == "varied":
            rule = source.rule
            for result in variations:
                groups.setdefault(result.group, {})[result.variation] = result.shifts()
                errors[result.variation] = result.shift_errors()
        elif source.quoted is not None:
            relative = sum(self._quoted(source.quoted).values())
            groups = {"quoted": {"quoted": self._scaled(relative)}}
        elif source.computed == "fit_bias":
            shifts, errors[name] = self._fit_bias(self.pull_studies[study])
            groups = {name: {name: shifts}}
        elif source.computed == "method_bias":
            if (bias := self.yield_studies[study].bias) is None:
                raise FitError(f"every toy of the study {study} failed; check its fit")
            groups = {name: {name: self._scaled(bias.value)}}
            errors[name] = {key: abs(n) for key, n in self._scaled(bias.error("mc_stat")).items()}
        else:
            return self._statistical(str(source.computed))
        return SourceShifts(
            kind=source.kind,
            rule=rule,
            correlated=source.correlated is not False,
            groups=groups,
            shift_errors=errors,
            tag_shares=self._tag_shares(source),
        )

    def _tag_shares(self, source: Source) -> dict[str, float]:
        """Return each tag's share of a source of the tags. Any other source has none."""
        shares = self.nominal.branching.tag_shares if self.nominal.branching else {}
        is_of_tags = source.varies_only_tag_fits
        if isinstance(source.quoted, dict) and source.quoted.keys() & shares.keys():
            terms = {key: term for key, term in self._quoted(source.quoted).items() if term}
            if terms and terms.keys() <= shares.keys():
                is_of_tags, shares = True, terms
        if not (source.correlated == "tags" or (source.correlated is None and is_of_tags)):
            return {}
        total = sum(max(share, 0) for share in shares.values())
        return {self.tag_decays.get(k, k): n / total for k, n in shares.items() if n > 0}

    def _statistical(self, error: str) -> SourceShifts:
        """Split one error into the parts that other signals may share, and the rest."""
        branching = self.nominal.branching
        assert branching is not None
        quantity = branching.branching_fraction
        if self.nominal.settings.limit is not None and error == "mc_stat":
            # A search's likelihood holds the fit's errors, so only the efficiency's is left.
            quantity = branching.results[SIGNAL_EFFICIENCY][""]
        relative = quantity.relative_error(error)
        parts = dict(branching.shared_errors.get(error, {}))
        rest = relative**2 - sum(part**2 for part in parts.values())
        parts[self.nominal.name] = math.sqrt(max(rest, 0))
        groups = {name: {name: self._scaled(part)} for name, part in parts.items()}
        return SourceShifts(
            kind="computed", rule="quadrature", correlated=True, groups=groups, holds=error
        )

    def _quoted(self, quoted: float | dict[str, float]) -> dict[str, float]:
        """Return terms that add up linearly: a particle by its number, a tag mode by its share."""
        if not isinstance(quoted, dict):
            return {"": quoted}
        shares = self.nominal.branching.tag_shares if self.nominal.branching else {}
        return {
            key: error * shares.get(key, sum(key in (n, conjugate(n)) for n in self.daughters))
            for key, error in quoted.items()
        }

    def _moved(self, changed: Measured) -> Shifts:
        shifts = shifts_between(self.nominal.varied, changed.varied)
        return {key: shift for key, shift in shifts.items() if shift}

    @cached_property
    def _proportional_to_the_rate(self) -> Shifts:
        """The values of the results that scale with the rate. Halving it keeps it below 1."""
        return {key: -2 * n for key, n in self._moved(self.nominal.with_rate_times(0.5)).items()}

    def _scaled(self, relative: float) -> Shifts:
        return {key: relative * n for key, n in self._proportional_to_the_rate.items() if relative}

    def _fit_bias(self, study: PullStudy) -> tuple[Shifts, Shifts]:
        """Return the shifts, and their errors from the finite number of toys."""
        if any(math.isnan(pull.mean) for pull in study.pulls.values()):
            raise FitError("every toy of the fit bias failed; check the model")
        fitted = self.nominal.fitted.by_key()

        def moved(pulls: Mapping[str, float]) -> Shifts:
            biased = (fitted[key].shifted(n * fitted[key].error()) for key, n in pulls.items())
            return self._moved(replace(self.nominal, fitted=self.nominal.fitted.updated(biased)))

        errors = moved({key: pull.error_of_mean for key, pull in study.pulls.items()})
        return (
            moved({key: pull.mean for key, pull in study.pulls.items()}),
            {key: abs(error) for key, error in errors.items() if math.isfinite(error)},
        )


def require_valid(variations: Sequence[VariationResult]) -> None:
    failed = [f"{result.variation} ({result.problem})" for result in variations if not result.valid]
    if failed:
        raise FitError(
            f"there is no systematic total, since {len(failed)} of {len(variations)} variations "
            f"failed: {'; '.join(failed)}; mend them, or take them out of their sources"
        )


def with_totals(
    results: Results, systematics: Systematics, sources: Iterable[SourceShifts]
) -> Results:
    """Return the results with `syst`, and with `other_stat` for the errors that it leaves.

    A source that holds mc_stat takes only the efficiency's part of it. So an intermediate
    branching fraction keeps the MC error of its fit fraction in `other_stat`.
    """
    held = {source.holds: source for source in sources if source.holds}

    def completed(quantity: Quantity) -> Quantity:
        quantity = quantity.with_numbers(syst=systematics.total[quantity.key])
        errors = {error: quantity.error(error) for error in STATISTICAL[1:]}
        if not any(errors.values()):
            return quantity
        for error in held.keys() & errors.keys():
            part = math.hypot(*held[error].components([quantity.key]).ravel())
            is_whole = part >= errors[error] * (1 - _ROUNDING)
            errors[error] = 0.0 if is_whole else math.sqrt(errors[error] ** 2 - part**2)
        return quantity.with_numbers(other_stat=math.hypot(*errors.values()))

    return results.updated(completed(q) for q in results if q.key in systematics.total)
