"""A measured number with its errors, and the kind of result that it is."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

from pydantic_core import CoreSchema, core_schema

from charmtag.core.arrays import Array

# The independent statistical errors. They come from the data's signal yield, the tag yields, the
# MC, the decay model's fit to the data, the sidebands' factors, and the CP-even fraction.
STATISTICAL = ("stat", "tag_stat", "mc_stat", "model_stat", "factor_stat", "coherence_stat")
_ERRORS = (*STATISTICAL, "other_stat", "syst")
_VALUES = ("value", "uncorrected", "generated", "predicted")
_STORED = ("value", *_ERRORS, "lower", "upper", *_VALUES[1:], "confidence")

# The sections of the report and of the analysis note.
Topic = Literal["results", "amplitudes", "yields", "selection", "systematics", "toys", "checks"]
RATE = "rate"  # the unit of a branching fraction, which is shown in % or in 10⁻⁵ by its size


@dataclass(frozen=True)
class BlindingRule:
    """How a blind analysis moves a result. Each range bounds the size of a hidden random number.

    Attributes:
        log_factor: the value and its errors are multiplied by exp(±size).
        offset: the value moves by ±size, in the unit in which it is stored.
        spares_fixed: a quantity without a statistical error is a convention, and stays as it is.
        hides_sign: before the offset, the value is multiplied by a hidden +1 or −1.
    """

    log_factor: tuple[float, float] | None = None
    offset: tuple[float, float] | None = None
    spares_fixed: bool = False
    hides_sign: bool = False


# For results that say nothing of the signal, or that are computed from blind numbers.
SHOWN = BlindingRule()


@dataclass(frozen=True)
class Kind:
    """All that the summary, the systematics, the report and the exports know of a kind of result.

    Attributes:
        key: its key in summary.json, which also names its table, macros and rows of CSV.
        label: the title of its tables, such as "Fit fractions".
        unit: any text, or `RATE`. With "%", files hold shares of 1, and only tables show per cent.
        is_periodic: it is an angle in radians, so differences are taken modulo 2π.
        blinding: without a rule, a blind analysis leaves the kind out.
        topic: the section of the report that shows it.
        headline: the name of one such result, if the kind is among an analysis's main results.
        is_single: there is just one. Its name is "", and it is stored directly under `key`.
        is_varied: variations are compared in it, so it gets a systematic uncertainty.
        scales_with_rate: a relative error of the efficiency or of the yield applies to it too.
        shifts_in: the units in which tables give its systematic uncertainties by source.
    """

    key: str
    label: str
    unit: str = ""
    is_periodic: bool = False
    blinding: BlindingRule | None = None
    topic: Topic = "results"
    headline: str | None = None
    is_single: bool = False
    is_varied: bool = True
    scales_with_rate: bool = False
    shifts_in: tuple[Literal["percent", "statistical errors"], ...] = ("statistical errors",)


@dataclass(frozen=True)
class Quantity:
    """An estimate with the errors that apply to it; the others are None.

    `Results` gives it a `kind` and a `name`, and with them its label, unit and blinding rule.

    Attributes:
        stat: the error from the data's statistics. `STATISTICAL` explains the five that follow.
        other_stat: what `syst` does not hold of those five, in quadrature. The summary sets it.
        lower, upper: the signed distances from the value to the ends of a profile interval.
            They are the asymmetric form of `stat`, and not a further error.
        uncorrected: the fitted value, if `value` was corrected for the fit's bias.
        generated: the true value in toy data.
        predicted: a theory's value.
        confidence: the confidence level, if the value is an upper limit.

    >>> Quantity(2.0, stat=0.3, mc_stat=0.4).scaled(10).as_json()
    {'value': 20.0, 'stat': 3.0, 'mc_stat': 4.0}
    """

    value: float
    stat: float | None = None
    tag_stat: float | None = None
    mc_stat: float | None = None
    model_stat: float | None = None
    factor_stat: float | None = None
    coherence_stat: float | None = None
    other_stat: float | None = None
    syst: float | None = None
    lower: float | None = None
    upper: float | None = None
    uncorrected: float | None = None
    generated: float | None = None
    predicted: float | None = None
    confidence: float | None = None
    kind: Kind = field(default=Kind("", ""), compare=False, repr=False)
    name: str = field(default="", compare=False, repr=False)

    @property
    def key(self) -> str:
        """Its name among all results, such as phases.phi_rho_P."""
        return f"{self.kind.key}.{self.name}"

    def error(self, source: str = "stat") -> float:
        """Return one of its errors by the attribute's name, or 0 if that does not apply."""
        return getattr(self, source) or 0.0

    def relative_error(self, source: str = "stat") -> float:
        """Return one of its errors over the size of its value, or 0 if that is 0."""
        return self.error(source) / abs(self.value) if self.value else 0.0

    def statistical_error(self, sources: Sequence[str] = STATISTICAL) -> float:
        """Return the sum in quadrature of all its statistical errors, or of these."""
        return math.hypot(*map(self.error, sources))

    def other_error(self) -> float:
        """Return the error that neither `stat` nor `syst` holds. With them it gives the total."""
        if self.other_stat is None:
            return self.statistical_error(STATISTICAL[1:])
        return self.other_stat

    def with_numbers(self, **numbers: float | None) -> Self:
        """Return a copy with these values and errors replaced."""
        changes: dict[str, Any] = numbers
        return replace(self, **changes)

    def scaled(self, factor: float) -> Self:
        """Return it times an exact factor, with its errors and the values to compare it with."""
        numbers = {key: factor * number for key, number in self._numbers(_VALUES).items()}
        numbers |= {key: abs(factor) * error for key, error in self._numbers(_ERRORS).items()}
        if self.lower is not None and self.upper is not None:
            numbers["lower"], numbers["upper"] = sorted((factor * self.lower, factor * self.upper))
        return self.with_numbers(**numbers)

    def shifted(self, offset: float) -> Self:
        """Return it plus an exact offset. The values to compare it with move along."""
        moved = {key: self._reduced(n + offset) for key, n in self._numbers(_VALUES).items()}
        return self.with_numbers(**moved)

    def distance_to(self, value: float) -> float:
        """Return `value` minus its own value; for an angle, the shorter way round."""
        return self._reduced(value - self.value)

    def _reduced(self, number: float) -> float:
        return (number + math.pi) % math.tau - math.pi if self.kind.is_periodic else number

    def _numbers(self, keys: Sequence[str]) -> dict[str, float]:
        return {key: float(n) for key in keys if (n := getattr(self, key)) is not None}

    def as_json(self) -> dict[str, float]:
        return self._numbers(_STORED)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Read what `as_json` wrote, or raise ValueError. JSON holds NaN as null."""
        if not isinstance(stored, Mapping) or "value" not in stored:
            raise ValueError("a result needs a value")
        present = {key: stored[key] for key in _STORED if key in stored}
        if not all(n is None or isinstance(n, int | float) for n in present.values()):
            raise ValueError("a result holds numbers only")
        numbers: dict[str, Any] = {k: math.nan if n is None else n for k, n in present.items()}
        return cls(**numbers)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda given: given if isinstance(given, cls) else cls.from_json(given)
        )


def weighted_sum(factors: Sequence[float] | Array, terms: Sequence[Quantity]) -> Quantity:
    """Add up independent quantities, each times its factor.

    The sum has those errors that the first term has, each added in quadrature.
    """
    scaled = [term.scaled(float(factor)) for factor, term in zip(factors, terms, strict=True)]
    errors = {
        key: math.copysign(math.hypot(*(term.error(key) for term in scaled)), first)
        for key, first in scaled[0]._numbers((*_ERRORS, "lower", "upper")).items()
    }
    return Quantity(math.fsum(term.value for term in scaled)).with_numbers(**errors)
