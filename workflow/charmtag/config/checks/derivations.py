"""What binned measurements, form factors and derived results need of an analysis."""

from collections.abc import Mapping

import pydantic

from charmtag.binned.settings import Binning
from charmtag.config.analysis import Analysis, Key, ntuples_key
from charmtag.core.errors import SettingError, checked_at, require_known
from charmtag.derived.settings import BRANCHING_FRACTION, LIFETIME, Derivations, RateFit
from charmtag.expressions import parse
from charmtag.formats.candidates import daughter_vectors
from charmtag.physics.form_factors import Masses, Series
from charmtag.physics.kinematics import vector_columns
from charmtag.physics.missing import is_missing
from charmtag.settings.documents import first_fault

_WHAT_IS_COUNTED = ("selection", "keep", "variable", "window", "second", "regions")


def check_derivations(analysis: Analysis) -> None:
    """Raise SettingError if a binning, a fit of a form factor or a formula lacks an input."""
    for name, binning in analysis.binned.items():
        checked_at(("binned", name), _check_binning, analysis, name, binning)
    for name, fit in analysis.form_factors.items():
        if fit.signals:
            raise SettingError(("form_factors", name, "signals"), "put this fit under joint")
        checked_at(("form_factors", name), _check_rate_fit, fit, [analysis])
    if analysis.derived and analysis.branching.limit:
        raise SettingError(("derived",), "a search has only its limit; remove this")
    analysis.derivations.check_names([LIFETIME, BRANCHING_FRACTION])
    _check_recoil(analysis)


def check_joint(joint: Derivations, signals: Mapping[str, Analysis]) -> None:
    """The same for the key `joint` of several `signals`."""
    joint.check_names([], prefixes=[*signals, "form_factors"])
    for name, fit in joint.form_factors.items():
        for signal in fit.signals:
            require_known(("form_factors", name, "signals"), "signal", signal, signals)
        fitted = [signals[signal] for signal in fit.signals or signals]
        checked_at(("form_factors", name), _check_rate_fit, fit, fitted)


def _check_binning(analysis: Analysis, name: str, binning: Binning) -> None:
    if not analysis.has_branching or analysis.branching.limit:
        raise ValueError("rates need a measured branching fraction; add branching without a limit")
    try:
        fit = analysis.fit_in_bins(name)
    except pydantic.ValidationError as error:
        fault = first_fault(error)
        raise SettingError(("fit", *fault.key), str(fault)) from None
    for key in (key for key in binning.fit if key in _WHAT_IS_COUNTED):
        raise SettingError(("fit", key), "the bins must count what the whole fit does; remove it")
    if fit.range != analysis.signal_fit.range or fit.signal.keep != analysis.signal_fit.signal.keep:
        raise SettingError(("fit",), "the bins must keep the whole fit's range and signal.keep")
    for place, sample in fit.samples_by_key.items():
        require_known(("fit", *place, "sample"), "sample", sample, analysis.samples)
    if any(not isinstance(peak.size, str) and peak.size.value for peak in fit.peaking.values()):
        raise SettingError(("fit", "peaking"), "a stated size differs between bins; write fixed")
    if analysis.is_toy and analysis.signal_mc and not analysis.signal_mc.is_unweighted:
        raise ValueError("the efficiency takes the signal MC as it is; give it density: model")
    if binning.generated_counts:
        return
    generated = binning.generated_with or (analysis.signal_mc if analysis.is_toy else None)
    if generated is None:
        raise ValueError("give generated_counts, or the decay that the MC was generated_with")
    if binning.generated_with and generated.decay != analysis.decay:
        raise SettingError(
            ("generated_with",), f"write the signal, in its order: {analysis.signal}"
        )
    vectors = daughter_vectors("true", len(generated.decay.daughters))
    known = [column for vector in vectors for column in vector_columns(vector)]
    try:
        parse(binning.true_variable).columns(known)
    except ValueError:
        raise SettingError(
            ("true_variable",),
            f"write it with {', '.join(vectors)} alone, so that it can be drawn from the decay's "
            "model; or give generated_counts",
        ) from None


def _check_rate_fit(fit: RateFit, signals: list[Analysis]) -> None:
    form, bins = fit.form_factor, 0
    for analysis in signals:
        require_known(("rates",), "binning", fit.rates, analysis.binned)
        masses, edges = Masses.of(analysis.decay), analysis.binned[fit.rates].edges
        lowest, highest = masses.q2_range
        if edges[1] <= lowest or edges[-2] >= highest:
            raise SettingError(
                ("rates",),
                f"q² runs from {lowest:.3g} to {highest:.4g} GeV², so one of these bins is empty; "
                "bin in q², and merge that bin with its neighbour",
            )
        form.check_poles(masses)
        bins += len(edges) - 1
    if isinstance(form, Series) and len(form.ratios) >= bins:
        raise SettingError(("form_factor", "ratios"), f"{bins} bins cannot fix them; list fewer")


def _check_recoil(analysis: Analysis) -> None:
    for name, sample in analysis.ntuples.samples.items() if analysis.ntuples else ():
        for table, position, source in (item for item in sample.sources() if item[2].recoil):
            key: Key = (*ntuples_key(name), table, position)
            visible = [d for d in analysis.decay.daughters if not is_missing(d)]
            if len(visible) != len(analysis.decay.daughters) - 1:
                raise SettingError(
                    (*key, "recoil"), "the signal needs one neutrino, K_L0 or neutron for this"
                )
            if len(source.daughters) != len(visible):
                raise SettingError((*key, "daughters"), f"list only {' '.join(visible)}, in order")
