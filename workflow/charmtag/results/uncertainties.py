"""What variations find, and the systematic uncertainties and checks that are made from them."""

import math

from charmtag.results.quantity import Quantity
from charmtag.results.records import LikelihoodScan, Matrix, Number, Origin, Record

NOISE_SIGMAS = 2


class VariedValue(Record):
    """A result in a variation. If the nominal analysis lacks it, it has no shift.

    Attributes:
        in_errors: the shift over the nominal statistical error.
        shift_error: the shift's own statistical uncertainty, where that is known.
        barlow: the shift over √|σ² − σ₀²|, if the variation changes the sample.
    """

    value: Number
    stat: Number | None = None
    nominal: Number | None = None
    shift: Number | None = None
    in_errors: Number | None = None
    shift_error: float | None = None
    barlow: float | None = None


class VariedFit(Record):
    """The χ² of a fit that a variation repeats, beside that of any nominal fit of the same name.

    Attributes:
        delta_nll: the varied NLL less the nominal one, if only the amplitude model has changed.
        rejected: it is so much worse than the nominal fit that the data rule the variation out.
    """

    chi2: Number
    ndof: int
    nominal_chi2: Number | None = None
    nominal_ndof: int | None = None
    delta_nll: float | None = None
    rejected: bool = False

    @property
    def rise(self) -> float:
        """The rise of χ² − ndof, in standard deviations of a χ².

        Those grow with the nominal χ²/ndof, so that a poor nominal fit blames no variation.
        """
        before, ndof = self.nominal_chi2 or 0.0, self.nominal_ndof or 0
        deviation = max(before / max(ndof, 1), 1) * math.sqrt(2 * max(self.ndof, 1))
        return (self.chi2 - self.ndof - (before - ndof)) / deviation

    def as_text(self) -> str:
        text = f"χ² = {self.chi2:.0f}/{self.ndof}"
        if self.nominal_chi2 is not None:
            text += f" (nominal {self.nominal_chi2:.0f}/{self.nominal_ndof})"
        return text if self.delta_nll is None else f"{text}, ΔNLL = {self.delta_nll:+z.1f}"


class WorstFit(VariedFit):
    """Among a variation's `fits`, the one whose χ² has risen most. `fit` is its name."""

    fit: str
    fits: int
    rejected_fits: int


class VariationResult(Record):
    """variations/NAME/result.json. The variation belongs to a `source` or to a `check`.

    Attributes:
        group: the up and down of one parameter share it. In a check it names the sample's part.
        stages: those that were repeated.
        results: by the kind's key, and by name.
        goodness: of each fit to the data that was repeated, by the fit's name.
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
    goodness: dict[str, VariedFit] = {}
    branching_fraction: Quantity | None = None
    sensitivity: float | None = None
    likelihood: LikelihoodScan | None = None

    def by_key(self) -> dict[str, VariedValue]:
        """Return the results by names like phases.phi_rho_P."""
        return {
            f"{kind}.{name}": varied
            for kind, by_name in self.results.items()
            for name, varied in by_name.items()
        }

    def shifts(self) -> dict[str, float]:
        return {key: v.shift for key, v in self.by_key().items() if v.shift is not None}

    def worst_fit(self) -> WorstFit | None:
        if not (fits := self.goodness):
            return None
        name = max(fits, key=lambda name: (fits[name].rejected, fits[name].rise))
        rejected = sum(fit.rejected for fit in fits.values())
        return WorstFit(**fits[name].given(), fit=name, fits=len(fits), rejected_fits=rejected)

    def shift_errors(self) -> dict[str, float]:
        return {key: v.shift_error for key, v in self.by_key().items() if v.shift_error}


class MainShift(VariedValue):
    """What one variation does to the branching fraction, or to a search's limit."""

    source: str
    nominal: Number
    shift: Number


class SourceErrors(Record):
    """One source's uncertainties. Its `kind` is varied, quoted, computed or mixed.

    Attributes:
        shift_errors: the statistical uncertainty of each result's largest shift, where known.
        only_noise: the results whose shifts all lie within `NOISE_SIGMAS` of their own errors.
    """

    kind: str
    errors: dict[str, Number]
    shift_errors: dict[str, float] = {}
    only_noise: list[str] = []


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
    goodness: dict[str, WorstFit] = {}


class Consistency(Record):
    """The branching fraction in disjoint parts of the sample, and their χ² about the mean.

    If some parts `failed`, it gives their problems in place of the χ².
    """

    parts: dict[str, Quantity]
    failed: dict[str, str] = {}
    chi2: Number | None = None
    ndof: int | None = None
    probability: Number | None = None
