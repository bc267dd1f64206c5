"""The results of an amplitude analysis that are not single numbers with errors.

Each type has the keys that its JSON has, and the Python interface returns it as it is. Arrays
are lists once they are read from a file. This module does not import numba.
"""

from typing import NotRequired, TypedDict

from charmtag.core.arrays import Array


class LocalMinimum(TypedDict):
    """A minimum of the NLL, and how many of the search's starts ended in it."""

    nll: float
    starts: int


class GoodnessOfFit(TypedDict):
    """A χ² over adaptive cells. Its p-value lies between the two probabilities.

    `ndof` is the number of cells, less one and less the free parameters. If it is not positive,
    there are no probabilities.
    """

    chi2: float
    ndof: int
    cells: int
    probability: NotRequired[float]
    probability_at_most: NotRequired[float]


class SampleSizes(TypedDict):
    """The fitted events, the signal among them, and the effective size of the reweighted MC."""

    events: int
    signal_events: float
    effective_mc_events: float


class Matrix(TypedDict):
    """A square matrix, whose rows and columns both follow `names`."""

    names: list[str]
    matrix: Array


class Projection(TypedDict):
    """The data and the fit in bins of the invariant mass of some daughters.

    `ranks` number identical daughters from 1, and are 0 for a daughter without a twin. `edges`
    are in GeV. `counts` and `variances` are the data's sums of weights and of squared weights.
    `total` is the fit's expectation, and `components` are that of the background and, in a small
    model, those of the single amplitudes.
    """

    daughters: list[str]
    ranks: list[int]
    edges: Array
    counts: Array
    variances: Array
    total: Array
    components: dict[str, Array]


class DalitzPlot(TypedDict):
    """The `data` and the `fit` of a three-body decay, each with shape (x bins, y bins).

    `daughters` and `edges` hold the pair and the bin edges in GeV² of each axis. An event enters
    once for each order of its identical daughters. `masses`, in GeV, are those of the parent, of
    the daughter that only x has, of the one that both axes have, and of the one that only y has.
    """

    daughters: list[list[str]]
    edges: list[Array]
    data: Array
    fit: Array
    entries_per_event: int
    masses: list[float]


class MinosInterval(TypedDict):
    """The signed distances from the best value at which the profile NLL has risen by 1/2."""

    lower: float
    upper: float


class ProfileScan(TypedDict):
    """The rise of the profile NLL at some `values` around the best `value`, whose error is `stat`.

    `delta_nll` is NaN where the fit of the other parameters failed.
    """

    value: float
    stat: float
    values: Array
    delta_nll: Array


class Significance(TypedDict):
    """How much one amplitude lowers the NLL, and the equivalent in Gaussian standard deviations."""

    delta_nll: float
    significance: float


class Redundant(TypedDict):
    """Stands for the significance of a candidate that is a combination of the other amplitudes."""

    redundant: bool


class SelectionStep(Significance):
    """One step of stepwise selection. It names the amplitude that was `added` or `removed`."""

    added: NotRequired[str]
    removed: NotRequired[str]
