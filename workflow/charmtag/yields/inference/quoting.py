"""What is quoted of any yield fit: its table, its limits, and the pulls of its toys."""

import numpy as np

from charmtag.core.errors import InputError, warn
from charmtag.core.progress import tracked
from charmtag.results.quantity import Quantity
from charmtag.results.records import Matrix, Number, Record, correlation_matrix
from charmtag.yields.inference.parameter_table import parameter_table
from charmtag.yields.inference.searches import asymptotic_cls_limit, toy_cls_limit
from charmtag.yields.inference.settings import LimitSettings
from charmtag.yields.inference.toys import toy_fits
from charmtag.yields.model.fit import SpectrumFit
from charmtag.yields.results import Goodness, ParameterRow

_OBSERVED = 5.0  # σ


class FitSummary(Record):
    valid: bool
    events: int
    yields: dict[str, Quantity]
    parameters: dict[str, ParameterRow]
    goodness: Goodness


class ToyPulls(Record):
    """`pulls` holds the `mean` and the `width` of each floating parameter's pulls."""

    data: str
    toys: int
    failed: int
    pulls: dict[str, dict[str, Number]]


def parameter_rows(fit: SpectrumFit) -> dict[str, ParameterRow]:
    return {
        name: ParameterRow(value=row.value, stat=row.error, status=row.status)
        for name, row in parameter_table(fit).items()
    }


def summary_of(fit: SpectrumFit) -> FitSummary:
    """Raise FitError for a fit that is not valid."""
    chi2 = fit.chi2()
    return FitSummary(
        valid=True,
        events=sum(map(len, fit.data.values())),
        yields={name: Quantity(*measured) for name, measured in fit.yields.items()},
        parameters=parameter_rows(fit),
        goodness=Goodness(chi2=chi2.value, ndof=chi2.ndof, probability=chi2.probability),
    )


def _floating(fit: SpectrumFit) -> list[str]:
    rows = parameter_table(fit).items()
    return [name for name, row in rows if row.status in ("floating", "constrained")]


def correlations_of(fit: SpectrumFit) -> Matrix:
    names = _floating(fit)
    rows = [list(fit.values).index(name) for name in names]
    return correlation_matrix(names, fit.covariance[np.ix_(rows, rows)])


def _warn_of_a_free_shape(fit: SpectrumFit, name: str) -> None:
    """A peak that is not significant could be anywhere, and as wide as the background."""
    free = sorted(fit.loose_shapes(name))
    if free and fit.significance(name) < _OBSERVED:
        warn(
            f"the limit on {name} means little while {', '.join(free)} float, since the data do "
            "not determine them; fix or constrain them"
        )


def upper_limit(
    fit: SpectrumFit, name: str, settings: LimitSettings, rng: np.random.Generator
) -> float:
    """Return the limit on the parameter `name`. Only CLs with toys draws from `rng`."""
    _warn_of_a_free_shape(fit, name)
    if settings.method == "bayesian":
        return fit.upper_limit(name, settings.confidence, settings.systematic)
    if not settings.toys:
        return asymptotic_cls_limit(fit, name, settings.confidence, settings.systematic)
    if any((events.weights != 1).any() for events in fit.data.values()):
        raise InputError("toys lack the spread of the data's weights; use the asymptotic limit")
    return toy_cls_limit(fit, name, settings.confidence, settings.toys, rng)


def pulls_of(fit: SpectrumFit, toys: int, rng: np.random.Generator) -> ToyPulls:
    """Draw toys from the fitted model, and fit each as the data were fitted."""
    if toys < 2:
        raise InputError(f"toys: {toys} give no width of the pulls; ask for more")
    names, pulls, fits = _floating(fit), [], toy_fits(fit, toys, rng)
    for _ in tracked("Fitting toys", range(toys)):
        if (toy := next(fits)).is_valid:
            values, errors = np.transpose([toy.measured(name) for name in names])
            misses = values - [fit.values[name] for name in names]
            pulls.append(misses / np.where(errors > 0, errors, np.nan))
    columns = np.ma.masked_invalid(np.reshape(pulls, (-1, len(names))))
    means, widths = (
        np.ma.filled(moments, np.nan) for moments in (columns.mean(0), columns.std(0, ddof=1))
    )
    return ToyPulls(
        data="toy",
        toys=toys,
        failed=toys - len(pulls),
        pulls={
            name: {"mean": mean, "width": width}
            for name, mean, width in zip(names, means, widths, strict=True)
        },
    )
