"""What is stored of a measurement in bins, and of the form factors that were fitted to it."""

from itertools import pairwise

from charmtag.core.arrays import Array
from charmtag.results.chi2 import Chi2Test
from charmtag.results.kinds import PARTIAL_RATES
from charmtag.results.quantity import Quantity
from charmtag.results.records import Matrix, Numbers, Record

NANOSECOND = 1e-9


def bin_names(binning: str, count: int) -> list[str]:
    return [f"{binning}_{number}" for number in range(1, count + 1)]


class GeneratedShares(Record):
    """Each bin's share of the generated decays.

    Attributes:
        in_mc: in the signal MC, found from so many `decays`. Without those they are exact.
        in_data: in the toy data, if their model is known.
    """

    in_mc: Numbers
    decays: int | None = None
    in_data: Numbers | None = None


class BinnedRates(Record):
    """What went into the partial rates of one binning, which are among the results.

    Attributes:
        yields: the signal in each bin of the measured variable.
        efficiency_matrix: (measured bin, true bin), the chance that a decay is counted there.
        tags: the single tags times the sub-decays' share, or without tags the mesons times that.
        lifetime: of the parent, in seconds.
        correlations: of the data's statistical errors, for the rates and the branching fraction.
        generated_shares: each bin's share of the toy data's decays.
        covariances: of the rates, in ns⁻², for "stat", "other_stat" and "syst". Only the
            summary has them.
    """

    name: str
    label: str
    unit: str
    edges: Numbers
    yields: list[Quantity]
    efficiency_matrix: Numbers
    tags: float
    lifetime: float
    correlations: Matrix
    generated_shares: Numbers | None = None
    covariances: dict[str, Numbers] = {}

    @property
    def names(self) -> list[str]:
        return bin_names(self.name, len(self.yields))

    @property
    def response(self) -> Array:
        """The yields that a rate of 1 ns⁻¹ gives, as (measured bin, true bin)."""
        return self.efficiency_matrix * self.tags * self.lifetime / NANOSECOND

    @property
    def ranges(self) -> list[str]:
        return [f"{low:g} to {high:g}" for low, high in pairwise(self.edges)]

    @property
    def keys(self) -> list[str]:
        """Those of its rates among all results."""
        return [f"{PARTIAL_RATES.key}.{name}" for name in self.names]


class RateCurve(Record):
    """A fitted dΓ/dq² in ns⁻¹ GeV⁻², and f+(q²)·|Vcq|, at the points `q2`; and each bin's rate."""

    q2: Numbers
    rate: Numbers
    f_plus: Numbers
    in_bins: Numbers


class FormFactorFit(Record):
    """The fit of the binning `rates`. Its parameters are among the results.

    Attributes:
        goodness, correlations: with all errors, statistical and systematic.
        curves: by signal.
    """

    rates: str
    form: str
    goodness: Chi2Test
    correlations: Matrix
    curves: dict[str, RateCurve]
