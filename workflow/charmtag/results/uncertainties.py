"""What variations find, and the systematic uncertainties and checks that are made from them."""

from charmtag.results.quantity import Quantity
from charmtag.results.records import LikelihoodScan, Matrix, Number, Origin, Record


class VariedValue(Record):
    """A result in a variation. If the nominal analysis lacks it, it has no shift.

    Attributes:
        in_errors: the shift over the nominal statistical error.
        barlow: the shift over its own statistical scatter, if the variation changes the sample.
    """

    value: Number
    stat: Number | None = None
    nominal: Number | None = None
    shift: Number | None = None
    in_errors: Number | None = None
    barlow: float | None = None


class VariationResult(Record):
    """variations/NAME/result.json. The variation belongs to a `source` or to a `check`.

    Attributes:
        group: the up and down of one parameter share it. In a check it names the sample's part.
        stages: those that were repeated.
        results: by the kind's key, and by name.
    """

    variation: str
    source: str | None = None
    check: str | None = None
    group: str = ""
    stages: list[str]
    data: Origin
    blinded: bool = False
    valid: bool = True
    problem: str | None = None
    results: dict[str, dict[str, VariedValue]] = {}
    branching_fraction: Quantity | None = None
    sensitivity: float | None = None
    likelihood: LikelihoodScan | None = None

    def shifts(self) -> dict[str, float]:
        """Return the shifts by names like phases.phi_rho_P."""
        return {
            f"{kind}.{name}": varied.shift
            for kind, by_name in self.results.items()
            for name, varied in by_name.items()
            if varied.shift is not None
        }


class MainShift(VariedValue):
    """What one variation does to the branching fraction, or to a search's limit."""

    source: str
    nominal: Number
    shift: Number


class SourceErrors(Record):
    """One source's uncertainties. Its `kind` is varied, quoted, computed or mixed."""

    kind: str
    errors: dict[str, Number]


class Systematics(Record):
    """Uncertainties by names like phases.phi_rho_P. A result that nothing moves has none.

    The totals are `partial` if a quick run has `left_out` some sources.
    """

    partial: bool = False
    left_out: list[str] = []
    sources: dict[str, SourceErrors]
    total: dict[str, Number]
    correlations: Matrix
    variations: dict[str, MainShift] = {}


class Consistency(Record):
    """The branching fraction in disjoint parts of the sample, and their χ² about the mean.

    If some parts `failed`, it gives their problems in place of the χ².
    """

    parts: dict[str, Quantity]
    failed: dict[str, str] = {}
    chi2: Number | None = None
    ndof: int | None = None
    probability: Number | None = None
