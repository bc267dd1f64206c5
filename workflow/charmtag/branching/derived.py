"""A signal's measured results, and those that follow from them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from charmtag.branching.settings import Branching
from charmtag.core.errors import FitError, InputError
from charmtag.formats.results import read_record
from charmtag.results import kinds
from charmtag.results.blinding import Blinding
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.collection import Results, StageResults
from charmtag.results.quantity import STATISTICAL, Quantity
from charmtag.yields.results import named_yields


def require_possible(key: str, fraction: Quantity, sigmas: float = 0) -> Quantity:
    """Return a branching fraction, or blame the setting `key` if it is `sigmas` above 1."""
    if fraction.value - sigmas * fraction.error() > 1:
        raise InputError(
            f"{key}: the branching fraction would be {100 * fraction.value:.0f}%; check "
            "subdecays, the generated counts, any pairs, and that each sample has the right files"
        )
    return fraction


def product(total: Quantity, fraction: Quantity, subdecays: float = 1.0) -> Quantity:
    """Return the branching fraction of a share of the decay, divided by that of its `subdecays`.

    The `total` and the fit `fraction` are taken as independent.
    """
    numbers = {
        source: math.hypot(
            total.error(source) * fraction.value, fraction.error(source) * total.value
        )
        for source in STATISTICAL
        if any(getattr(factor, source) is not None for factor in (total, fraction))
    }
    for side, sign in (("lower", -1), ("upper", 1)):
        if any(getattr(factor, side) is not None for factor in (total, fraction)):
            of_total, of_fraction = (
                factor.error("stat" if factor.lower is None else side)
                for factor in (total, fraction)
            )
            numbers[side] = sign * math.hypot(of_total * fraction.value, of_fraction * total.value)
    if total.generated is not None and fraction.generated is not None:
        numbers["generated"] = total.generated * fraction.generated
    return Quantity(total.value * fraction.value).with_numbers(**numbers).scaled(1 / subdecays)


def with_intermediates(
    name: str, total: Quantity, fractions: Mapping[str, Quantity], settings: Branching
) -> dict[str, Quantity]:
    """Return the `total` under the signal's `name`, and the configured intermediate processes."""
    return {name: total} | {
        key: require_possible(
            f"branching.intermediate.{key}",
            product(total, fractions[process.fraction], process.subdecays),
            sigmas=3,  # Dividing by a small branching fraction of sub-decays makes the error large.
        )
        for key, process in settings.intermediate.items()
        if process.fraction in fractions
    }


@dataclass(frozen=True)
class Measured:
    """What the stages found for the signal `name`, in the nominal analysis or in a variation.

    `fitted` holds the results of the yield fits and of the amplitude fit. In a blind analysis
    these and the `branching` are blind already.
    """

    name: str
    settings: Branching
    branching: BranchingResults | None
    fitted: Results
    blinding: Blinding | None = None

    @cached_property
    def results(self) -> Results:
        """All results, measured or derived. A blind analysis keeps the kinds that have a rule."""
        measured = self.fitted | (self.branching.results if self.branching else Results())
        derived = self._derived(measured).blinded(self.blinding)
        # The branching fractions come first, in the summary and in its matrix of correlations.
        everything = derived.where(lambda kind: kind.headline) | measured | derived
        return everything.where(lambda kind: kind.blinding or not self.blinding)

    @cached_property
    def varied(self) -> Results:
        """The results that get a systematic uncertainty."""
        return self.results.where(lambda kind: kind.is_varied)

    def _derived(self, measured: Results) -> Results:
        """Every variation and every quoted error passes through here, and so moves these too."""
        if self.branching is None:
            return Results()
        if self.settings.limit is not None:  # A search's uncertainty is that of its sensitivity.
            return Results({kinds.SENSITIVITIES: {self.name: Quantity(self.branching.sensitivity)}})
        total = self.branching.branching_fraction
        fractions = measured[kinds.FRACTIONS] | measured[kinds.PARTS]
        derived = {
            kinds.BRANCHING_FRACTIONS: with_intermediates(
                self.name, total, fractions, self.settings
            ),
            kinds.PRODUCTS: {name: product(total, share) for name, share in fractions.items()},
        }
        return Results({kind: by_name for kind, by_name in derived.items() if by_name})

    def with_rate_times(self, factor: float) -> "Measured":
        """Return it as if the signal's efficiency had been divided by `factor`."""

        def scaled(quantity: Quantity) -> Quantity:
            return quantity.scaled(factor) if quantity.kind.scales_with_rate else quantity

        branching = self.branching and self.branching.replace(
            branching_fraction=self.branching.branching_fraction.scaled(factor),
            sensitivity=self.branching.sensitivity * factor,
            results=self.branching.results.mapped(scaled),
        )
        return replace(self, branching=branching, fitted=self.fitted.mapped(scaled))


def fitted_results(quoted: Sequence[Path], of_stages: Iterable[Path]) -> Results:
    """Return the yields in the files `quoted`, and all results in the files `of_stages`."""
    collected = Results({kinds.YIELDS: named_yields(quoted)} if quoted else {})
    for path in of_stages:
        if (record := read_record(path, StageResults)).problem:
            raise FitError(f"{path}: {record.problem}; see its plots, and adjust its settings")
        collected |= record.results
    return collected
