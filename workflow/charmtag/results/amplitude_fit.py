"""What the amplitude stage stores for the summary and the report."""

import numpy as np

from charmtag.core.arrays import Array
from charmtag.results.chi2 import Chi2Test
from charmtag.results.collection import RecordWithResults
from charmtag.results.records import Matrix, Number, Numbers, Origin, Projection, Record


class LocalMinimum(Record):
    """A minimum of the NLL, and how many of the fit's starts ended there."""

    nll: Number
    starts: int


class FitQuality(Record):
    """The `minima` begin with the lowest. A blind analysis leaves out the samples' sizes."""

    nll: Number
    goodness: Chi2Test
    unbinned_goodness: Chi2Test | None = None
    minima: list[LocalMinimum]
    events: int | None = None
    signal_events: Number | None = None
    effective_mc_events: Number | None = None


class DalitzPlot(Record):
    """The data and the fit in the squared masses of two pairs of `daughters`, ab and bc.

    Attributes:
        edges: (2, bins + 1), in GeV².
        data, fit: (bins, bins).
        entries_per_event: the number of orders of identical daughters.
        masses: of the parent, a, b and c, in GeV.
    """

    daughters: list[list[str]]
    edges: Numbers
    data: Numbers
    fit: Numbers
    entries_per_event: int
    masses: list[float]


class ArgandPlot(Record):
    """A fitted spline.

    Attributes:
        masses: (knots,), in GeV.
        knots: (2, knots), their real and imaginary parts.
        covariances: (knots, 2, 2), of those two parts.
        curve: (3, points), the mass and the two parts between the knots.
    """

    masses: Numbers
    knots: Numbers
    covariances: Numbers
    curve: Numbers

    def ellipses(self) -> Array:
        """Return the outline of each knot's errors, with shape (knots, 2, points)."""
        (variances, axes), turn = np.linalg.eigh(self.covariances), np.linspace(0, 2 * np.pi, 41)
        radii = np.sqrt(np.maximum(variances, 0))[:, :, None] * [np.cos(turn), np.sin(turn)]
        return np.asarray(self.knots.T[:, :, None] + axes @ radii)

    def labels(self) -> list[tuple[str, tuple[float, float]]]:
        """Return the masses of a few knots as text, each with its place."""
        shown = range(0, len(self.masses), 1 + len(self.masses) // 8)
        return [(f"{self.masses[k]:.2f}", (self.knots[0, k], self.knots[1, k])) for k in shown]


class AmplitudeResults(RecordWithResults):
    """amplitude/results.json. A blind analysis has no interference, and none of the plots."""

    data: Origin
    blinded: bool = False
    fit: FitQuality
    interference: Matrix | None = None
    projections: list[Projection] = []
    dalitz: DalitzPlot | None = None
    argand: dict[str, ArgandPlot] = {}
    closure: dict[str, Chi2Test] = {}
    correlations: Matrix


class ProfileInterval(Record):
    """The signed distances from the best value at which the profile NLL has risen by 1/2."""

    lower: float
    upper: float


class ProfileScan(Record):
    """The rise of the profile NLL at each of `values`; it is NaN where a fit failed."""

    value: float
    stat: float
    values: Numbers
    delta_nll: Numbers


class Profiles(Record):
    """amplitude/profiles.json, by names like phases.phi_rho_P."""

    data: Origin
    intervals: dict[str, ProfileInterval]
    scans: dict[str, ProfileScan]


class AmplitudeSignificance(Record):
    """What one amplitude gains in NLL, and that in Gaussian σ.

    A `redundant` candidate is a combination of the model's amplitudes, and has neither number.
    """

    delta_nll: Number | None = None
    significance: Number | None = None
    redundant: bool = False


class ModelBuildingResults(Record):
    """model_building/significances.json or candidates.json, by the amplitudes' names."""

    data: Origin
    significances: dict[str, AmplitudeSignificance] = {}
    candidates: dict[str, AmplitudeSignificance] = {}


class SelectionStep(Record):
    """One step of stepwise selection. It names the amplitude that was `added` or `removed`."""

    added: str | None = None
    removed: str | None = None
    delta_nll: Number
    significance: Number


class LassoPoint(Record):
    """The `amplitudes` that survive a penalty, and their NLL and BIC less the fitted model's."""

    strength: float
    amplitudes: list[str]
    delta_nll: Number
    delta_bic: Number


class LassoScan(Record):
    """The `points` of a scan of the penalty, and the amplitudes of that with the least BIC."""

    points: list[LassoPoint]
    selected: list[str]


class StepwiseSelection(Record):
    """The `steps` of a stepwise selection, and the amplitudes that it ends with."""

    steps: list[SelectionStep]
    selected: list[str]
