"""What the amplitude stage stores for the summary and the report."""

from charmtag.results.amplitude_plots import ArgandPlot, DalitzPlot, EfficiencyMap, FitProjection
from charmtag.results.chi2 import Chi2Test
from charmtag.results.collection import RecordWithResults
from charmtag.results.records import Matrix, Number, Numbers, Origin, Record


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


class AmplitudeResults(RecordWithResults):
    """amplitude/results.json. A blind analysis has no interference, and none of the plots.

    Attributes:
        further_projections: the angles, the moments and the user's own, by their figures' names.
        ordering: a sentence that says how identical daughters are told apart in the plots.
    """

    data: Origin
    blinded: bool = False
    fit: FitQuality
    interference: Matrix | None = None
    projections: list[FitProjection] = []
    further_projections: dict[str, list[FitProjection]] = {}
    ordering: str = ""
    efficiency_maps: dict[str, EfficiencyMap] = {}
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
