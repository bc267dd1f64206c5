"""summary.json: all results of a signal, or the joint results of an analysis's signals."""

import math

from charmtag.results import kinds
from charmtag.results.amplitude_fit import AmplitudeSignificance, FitQuality
from charmtag.results.binned import BinnedRates, FormFactorFit
from charmtag.results.branching_fraction import BranchingInputs, UpperLimit
from charmtag.results.chi2 import Chi2Test
from charmtag.results.collection import RecordWithResults, Results
from charmtag.results.quantity import Kind, Quantity
from charmtag.results.records import Matrix, Number, Origin, Record
from charmtag.results.studies import Pull, PullStudy, YieldStudyResults
from charmtag.results.uncertainties import Consistency, Systematics


class AppliedCorrection(Record):
    """A data/MC ratio, as an expression, that the efficiencies hold for each of `particles`."""

    particles: list[str]
    ratio: str


class ScanLimits(Record):
    """How many values were optimised for a cut, and by parameter how many end their scans."""

    values: int
    at_limits: dict[str, int]


class SignalInBrief(RecordWithResults):
    """What the joint summary repeats of one signal: its yield, its efficiency and its closure."""

    significance: Number | None = None
    closure: dict[str, Chi2Test] = {}


class Summary(BranchingInputs):
    """docs/files.md explains each key. Only a joint summary has `signals`."""

    analysis: str
    data: Origin
    blinded: bool
    limits: dict[str, UpperLimit] = {}
    fit: FitQuality | None = None
    interference: Matrix | None = None
    correlations: Matrix | None = None
    significances: dict[str, AmplitudeSignificance] = {}
    candidates: dict[str, AmplitudeSignificance] = {}
    reweighting: dict[str, Chi2Test] = {}
    optimised_cuts: dict[str, ScanLimits] = {}
    binned: dict[str, BinnedRates] = {}
    form_factor_fits: dict[str, FormFactorFit] = {}
    warnings: list[str] = []
    closure: dict[str, Chi2Test] = {}
    systematics: Systematics
    checks: dict[str, Consistency] = {}
    pulls: dict[str, Pull] = {}
    pull_studies: dict[str, PullStudy] = {}
    yield_studies: dict[str, YieldStudyResults] = {}
    corrections: dict[str, AppliedCorrection] = {}
    luminosity_scales: dict[str, float] = {}
    from_printed_inputs: dict[str, Quantity] = {}
    products_from_printed_inputs: dict[str, Quantity] = {}
    signals: dict[str, SignalInBrief] = {}

    @property
    def marks(self) -> list[str]:
        """The words that must stand beside each of its numbers."""
        return ["blind"] * self.blinded + ["toy"] * (self.data == "toy")

    def quantities(self) -> Results:
        """Return every number that it can publish, with the standard kinds first.

        A joint summary leaves out what it only repeats from its signals.
        """
        if self.signals:
            collected = self.results.where(lambda kind: kind != kinds.BRANCHING_FRACTIONS)
        else:
            collected = self.results | Results(self._within_records())
        finite = {
            kind: {name: q for name, q in collected[kind].items() if not math.isnan(q.value)}
            for kind in kinds.in_order(collected.kinds)
        }
        return Results({kind: by_name for kind, by_name in finite.items() if by_name})

    def _within_records(self) -> dict[Kind, dict[str, Quantity]]:
        """Return the quantities that are stored as parts of larger records, and not by kind."""

        def plain(number: float | None, confidence: float | None = None) -> Quantity:
            return Quantity(math.nan if number is None else number, confidence=confidence)

        tags, limits = {f"{tag.group} {tag.mode}": tag for tag in self.tags}, self.limits.items()
        return {
            kinds.LIMITS: {name: plain(limit.value, limit.confidence) for name, limit in limits},
            kinds.EXPECTED_LIMITS: {
                quantile: plain(value, limit.confidence)
                for _, limit in limits
                for quantile, value in limit.expected.items()
            },
            kinds.FITTED_BRANCHING_FRACTIONS: {name: limit.fitted for name, limit in limits},
            kinds.SIGNIFICANCES: {n: plain(s.significance) for n, s in self.significances.items()},
            kinds.CANDIDATES: {n: plain(s.significance) for n, s in self.candidates.items()},
            kinds.SIGNIFICANCE: {"": plain(self.significance)},
            kinds.REGION_YIELDS: {n: region.count for n, region in self.region_yields.items()},
            kinds.TAG_YIELDS: {name: tag.count for name, tag in tags.items()},
            kinds.SINGLE_TAG_EFFICIENCIES: {n: t.single_tag_efficiency for n, t in tags.items()},
            kinds.DOUBLE_TAG_EFFICIENCIES: {n: t.double_tag_efficiency for n, t in tags.items()},
            kinds.EFFICIENCIES: {f"{p.energy} GeV": p.efficiency for p in self.energies},
        }
