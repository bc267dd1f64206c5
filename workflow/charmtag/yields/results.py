"""Yield fits as they are stored. Later steps use a file's fits only if all of them are valid."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydantic import Field

from charmtag.core.arrays import Array
from charmtag.core.errors import FitError
from charmtag.formats.candidates import CHARGES
from charmtag.formats.results import read_record
from charmtag.results.blinding import Blinding
from charmtag.results.collection import StageResults
from charmtag.results.quantity import Quantity
from charmtag.results.records import LikelihoodScan, Number, Numbers, Origin, Projection, Record


class ParameterRow(Record):
    """`lower` and `upper` are its MINOS errors, if the settings ask for them."""

    value: Number
    stat: Number
    status: str
    lower: Number | None = None
    upper: Number | None = None


class Goodness(Record):
    chi2: Number
    ndof: int
    probability: Number | None = None


class SmoothCurves(Record):
    """Each component's density at the points `x`, in events per bin of its plot."""

    x: Numbers
    components: dict[str, Numbers]


class FitPlot(Projection):
    """A blind plot has no `smooth` curves, since even their points would tell the peak's size."""

    smooth: SmoothCurves | None = None


class YieldFit(Record):
    """The fit of one spectrum, or the net result of the fits in its signal and sideband regions.

    A fit that failed has its `problem`, perhaps `plots`, and none of the numbers.

    Attributes:
        sample, group, mode: the fitted sample, energy group or kind of CP tag, and tag mode.
        charge: +1 or −1, if only the candidates of that charge were fitted.
        signal_yield, in_window: the signal, and all expected candidates, in the signal window.
        components: each component's yield in the whole range.
        plots: one for each fitted variable.
        parameters, goodness: the table of all parameters, and Pearson's χ².
        gaussians: the number of Gaussians that the MC's signal shape was convolved with.
        shift, width, smearing: of that convolution, in GeV. `smearing` is the width without the
            MC template's own smoothing, and is negative if the data are narrower than the MC.
        significance: of the signal, in σ. Only a fit with its `profile` has it, and `likelihood`.
        peaks_without_mc: the peaking backgrounds that got no shape, with their MC candidates.
        beyond_endpoint: the candidates that were left out for lying past the ARGUS endpoint.
        regions: the fit in each region, with the `factor` by which it enters the net yield.
        look_alikes: by name, the peaks with the signal's shape, which were taken off its yield.
        factors: the sideband factors that were measured in MC.
        raised_factors: for each of those, all regions' factors if it is raised by its error.
        responses: for each region, the fitted yield in signal MC over the true one.
        purity_is_blind: the purity is that of the blind yield.
    """

    sample: str | None = None
    group: str | None = None
    mode: str | None = None
    charge: int | None = None
    valid: bool
    problem: str | None = None
    signal_yield: Quantity | None = Field(None, alias="yield")
    purity: Quantity | None = None
    in_window: Number | None = None
    components: dict[str, Number] = {}
    plots: list[FitPlot] = []
    parameters: dict[str, ParameterRow] = {}
    goodness: Goodness | None = None
    gaussians: int | None = None
    shift: Quantity | None = None
    width: Quantity | None = None
    smearing: Number | None = None
    significance: Number | None = None
    likelihood: LikelihoodScan | None = None
    peaks_without_mc: dict[str, int] = {}
    beyond_endpoint: int = 0
    regions: dict[str, "YieldFit"] = {}
    factor: float = 1.0
    look_alikes: dict[str, Quantity] = {}
    factors: dict[str, Quantity] = {}
    raised_factors: dict[str, Numbers] = {}
    responses: Numbers | None = None
    blinded: bool = False
    purity_is_blind: bool = False

    @property
    def name(self) -> str:
        return " ".join(filter(None, [self.sample, self.group, self.mode, self.charge_name]))

    @property
    def charge_name(self) -> str:
        return "" if self.charge is None else CHARGES[self.charge]

    @property
    def signal(self) -> Quantity:
        """The signal yield of a fit that is known to be valid."""
        if self.signal_yield is None:
            raise FitError(f"the fit {self.name} has no yield: {self.problem}")
        return self.signal_yield

    def region_factors(self) -> Array:
        """Return what a signal event in each region adds to the yield."""
        factors = np.array([region.factor for region in self.regions.values()] or [1.0])
        return factors if self.responses is None else factors * self.responses


class YieldFits(StageResults):
    """A file in yields/. Any `results` beside its fits go on to the summary."""

    data: Origin
    fits: list[YieldFit]


def valid_fits(path: Path) -> list[YieldFit]:
    """Read a file's fits, or raise FitError if any of them failed."""
    fits = read_record(path, YieldFits).fits
    failures = [f"{fit.name}: {fit.problem}" for fit in fits if not fit.valid]
    if failures:
        raise FitError(
            f"{path}: {len(failures)} of {len(fits)} fits failed ({'; '.join(failures)}); "
            "see their plots, and adjust the range, the shapes or the sample sizes"
        )
    return fits


def purities(path: Path, lifted: Blinding | None = None) -> dict[str, Quantity]:
    """Return the purities by energy group: as shown, or the true ones if a blinding is `lifted`."""
    return {
        fit.group: lifted.purity(fit.purity, lift=True)
        if lifted and fit.purity_is_blind
        else fit.purity
        for fit in valid_fits(path)
        if fit.group and fit.purity
    }


def named_yields(paths: Iterable[Path]) -> dict[str, Quantity]:
    """Return the yields in data, named like double_tags or single_tags_4178_ks_k."""
    return {
        "_".join(filter(None, [path.stem, fit.group, fit.mode])): fit.signal
        for path in paths
        for fit in valid_fits(path)
    }
