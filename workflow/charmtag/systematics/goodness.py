"""Whether the data accept the fits of a variation."""

from collections.abc import Iterable
from pathlib import Path

from charmtag.formats.candidates import DATA
from charmtag.formats.results import read_record
from charmtag.results.chi2 import Chi2Test, chi2_probability
from charmtag.results.uncertainties import VariedFit
from charmtag.systematics.repeated_fits import AmplitudeFit, RepeatedFits
from charmtag.yields.results import Goodness, YieldFits

_LEAST_PROBABILITY, _SIGMAS = 0.001, 3
_LARGEST_RISE_OF_THE_NLL = 12.5  # 5σ for one parameter


def compared_fit(
    varied: Chi2Test | Goodness, nominal: Chi2Test | Goodness | None, delta_nll: float | None = None
) -> VariedFit:
    """Compare a fit with the nominal one. Give `delta_nll` only for fits of the same events."""
    fit = VariedFit(chi2=varied.chi2, ndof=varied.ndof)
    if nominal is not None:
        fit = fit.replace(nominal_chi2=nominal.chi2, nominal_ndof=nominal.ndof)
    if delta_nll is not None:
        fit = fit.replace(delta_nll=delta_nll)
    is_poor = fit.ndof > 0 and chi2_probability(fit.chi2, fit.ndof) < _LEAST_PROBABILITY
    is_unlikely = (delta_nll or 0) > _LARGEST_RISE_OF_THE_NLL
    return fit.replace(rejected=bool(is_unlikely or (is_poor and fit.rise > _SIGMAS)))


def _tests(paths: Iterable[Path]) -> dict[str, Goodness]:
    """Return those of the fits to the data by name. A blind or nearly empty fit has none."""
    return {
        " ".join(filter(None, [path.stem, fit.group, fit.mode, region])): part.goodness
        for path in paths
        for fit in read_record(path, YieldFits).fits
        for region, part in (fit.regions or {"": fit}).items()
        if fit.sample == DATA and part.goodness and part.goodness.ndof
    }


def _amplitude_test(files: AmplitudeFit) -> tuple[Chi2Test, float]:
    """Return the fit's χ² test, and its NLL."""
    # These need numba, which is slow to import.
    from charmtag.amplitude.fitting.stored import read_result, read_samples
    from charmtag.amplitude.summary.projections import Comparison

    result = read_result(files.fit)
    comparison = Comparison(result.stated, result.fitted, read_samples(files.samples))
    return comparison.goodness(files.goodness), result.fit.nll


def compared_fits(fits: RepeatedFits) -> dict[str, VariedFit]:
    """Return each repeated fit to the data by its name, beside its nominal namesake."""
    before, after = map(_tests, fits.yields)
    compared = {name: compared_fit(test, before.get(name)) for name, test in after.items()}
    if pair := fits.amplitudes:
        (nominal, nominal_nll), (varied, nll) = map(_amplitude_test, pair)
        rise = nll - nominal_nll if pair[0].samples == pair[1].samples else None
        compared["amplitudes"] = compared_fit(varied, nominal, rise)
    return compared
