"""Adding partial rates, form factors and derived results to a summary."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from charmtag.core.errors import FitError
from charmtag.derived.formulas import Keys, with_formula
from charmtag.derived.propagation import (
    budget_of,
    covariances,
    extended,
    joined,
    quantity_of,
    with_constant,
)
from charmtag.derived.settings import BRANCHING_FRACTION, LIFETIME, Derivations, Formula, RateFit
from charmtag.physics.descriptors import parse_decay
from charmtag.physics.form_factors import Masses
from charmtag.results.binned import NANOSECOND, BinnedRates, FormFactorFit
from charmtag.results.chi2 import chi2_test, closure
from charmtag.results.collection import Results
from charmtag.results.kinds import BRANCHING_FRACTIONS, FORM_FACTORS
from charmtag.results.records import correlation_matrix
from charmtag.results.summary import Summary
from charmtag.systematics.budget import ErrorBudget, SignalShifts
from charmtag.systematics.rules import totals


class _Rates(NamedTuple):
    """A signal's `decay` and its binnings. Their keys in the budget start with `prefix`."""

    decay: str
    binned: Mapping[str, BinnedRates]
    prefix: str = ""


def _with_fit(
    budget: ErrorBudget, name: str, settings: RateFit, signals: Mapping[str, _Rates]
) -> tuple[ErrorBudget, FormFactorFit]:
    from scipy.linalg import block_diag  # slow to import

    from charmtag.derived.rate_fit import RateModel, Spectrum, fit_rates

    fitted = {key: signals[key] for key in settings.signals or signals}
    spectra = [
        Spectrum(Masses.of(parse_decay(signal.decay)), signal.binned[settings.rates].edges)
        for signal in fitted.values()
    ]
    keys = [s.prefix + key for s in fitted.values() for key in s.binned[settings.rates].keys]
    model = RateModel(settings.form_factor, spectra, settings.isospin)
    parts = covariances(budget, keys)
    response = block_diag(*(signal.binned[settings.rates].response for signal in fitted.values()))
    errors = parts["stat"], parts["other_stat"] + parts["syst"], response
    try:
        fit = fit_rates(model, np.array([budget.values[key] for key in keys]), *errors)
    except FitError as error:
        raise FitError(f"form_factors.{name}: {error}") from None
    results = [f"{FORM_FACTORS.key}.{name}_{parameter}" for parameter in model.names]
    slopes = {
        k: dict(zip(keys, row, strict=True)) for k, row in zip(results, fit.slopes, strict=True)
    }
    budget = extended(budget, dict(zip(results, fit.x.tolist(), strict=True)), slopes)
    if {*keys} <= budget.generated.keys():
        true = fit_rates(model, np.array([budget.generated[key] for key in keys]), *errors).x
        budget = budget.replace(generated=budget.generated | dict(zip(results, true, strict=True)))
    return budget, FormFactorFit(
        rates=settings.rates,
        form=settings.form_factor.form,
        goodness=chi2_test(fit.chi2, len(keys) - len(results)),
        correlations=correlation_matrix(results, fit.covariance),
        curves=dict(zip(fitted, model.curves(fit.x), strict=True)),
    )


def _completed(
    summary: Summary,
    budget: ErrorBudget,
    settings: Derivations,
    signals: Mapping[str, _Rates],
    synonyms: Keys,
) -> tuple[Summary, ErrorBudget]:
    """Make the fits and evaluate the formulas, in the order in which the config has them."""
    fits, results = {}, Results()
    for name, fit in settings.form_factors.items():
        budget, fits[name] = _with_fit(budget, name, fit, signals)
        quantities = {
            key.partition(".")[2]: quantity_of(budget, key) for key in fits[name].correlations.names
        }
        results |= Results({FORM_FACTORS: quantities})
    for name, derived in settings.derived.items():
        budget, names = with_formula(budget, name, derived, synonyms, bool(summary.signals))
        kind, predicted = derived.kind, derived.predicted
        quantities = {n: quantity_of(budget, f"{kind.key}.{n}") for n in names}
        results |= Results(
            {kind: {n: q.with_numbers(predicted=predicted) for n, q in quantities.items()}}
        )
        synonyms = synonyms | {name: f"{kind.key}.{name}"}
    summary = summary.replace(results=summary.results | results)
    return (summary.replace(form_factor_fits=fits) if fits else summary), budget


def _with_systematics(summary: Summary, budget: ErrorBudget, keys: Sequence[str]) -> Summary:
    before = summary.systematics
    totalled = totals(budget.sources, keys, before.left_out)
    sources = {k: s for k, s in totalled.sources.items() if s.errors or k in before.sources}
    return summary.replace(
        systematics=before.replace(**totalled.given("total", "correlations"), sources=sources)
    )


def _signal_budget(summary: Summary, shifts: SignalShifts) -> ErrorBudget:
    matrices = [rates.correlations for rates in summary.binned.values()]
    matrices += [summary.correlations] if summary.correlations else []
    varied = summary.results.where(lambda kind: kind.is_varied)
    return budget_of(summary.analysis, list(varied), shifts, matrices)


def _with_generated_rates(summary: Summary) -> Summary:
    total = summary.results[BRANCHING_FRACTIONS].get(summary.analysis)
    by_key, known = summary.results.by_key(), []
    for rates in summary.binned.values():
        if total and total.generated is not None and rates.generated_shares is not None:
            true = total.generated * rates.generated_shares * NANOSECOND / rates.lifetime
            known += [
                by_key[k].with_numbers(generated=n) for k, n in zip(rates.keys, true, strict=True)
            ]
    return summary.replace(results=summary.results.updated(known))


def _with_covariances(summary: Summary, budget: ErrorBudget) -> Summary:
    binned, tests, by_key = {}, {}, summary.results.by_key()
    for name, rates in summary.binned.items():
        binned[name] = rates.replace(covariances=covariances(budget, rates.keys))
        totalled = (by_key[k].with_numbers(syst=quantity_of(budget, k).syst) for k in rates.keys)
        summary = summary.replace(results=summary.results.updated(totalled))
        if {*rates.keys} <= budget.generated.keys():
            misses = np.array([budget.values[key] - budget.generated[key] for key in rates.keys])
            statistical = covariances(budget.replace(sources={}), rates.keys)
            tests[f"partial_rates_in_{name}"] = closure(
                misses, statistical["stat"] + statistical["other_stat"]
            )
    return summary.replace(binned=binned, closure=summary.closure | tests) if binned else summary


def with_derived(
    summary: Summary,
    shifts: SignalShifts,
    settings: Derivations,
    decay: str,
    binned: Sequence[BinnedRates],
) -> tuple[Summary, SignalShifts]:
    """Return a signal's summary and shifts with all that `settings` derive, or raise an error.

    `binned` are its binnings, whose rates the summary holds already.
    """
    if not (binned or settings.derived or settings.constants):
        return summary, shifts
    if binned:
        summary = _with_generated_rates(summary.replace(binned={b.name: b for b in binned}))
    budget = _signal_budget(summary, shifts)
    for name, (value, error) in settings.constants.items():
        rates = (key for rates in binned for key in rates.keys if name == LIFETIME)
        moves = {key: -budget.values[key] * error / value for key in rates}
        budget = with_constant(budget, name, (value, error), moves)
    summary = _with_covariances(summary, budget)
    synonyms = {BRANCHING_FRACTION: f"{BRANCHING_FRACTIONS.key}.{summary.analysis}"}
    signals = {summary.analysis: _Rates(decay, summary.binned)}
    summary, budget = _completed(summary, budget, settings, signals, synonyms)
    keys = [quantity.key for quantity in summary.results if quantity.kind.is_varied]
    return _with_systematics(summary, budget, keys), shifts.replace(budget=budget)


def with_jointly_derived(
    summary: Summary,
    signals: Mapping[str, Summary],
    shifts: Mapping[str, SignalShifts],
    settings: Derivations,
    decays: Mapping[str, str],
    signal_formulas: Mapping[str, Mapping[str, Formula]],
) -> Summary:
    """Return the joint `summary` of some `signals` with all that `settings` derive from them.

    `decays` and `signal_formulas` are those of each signal.
    """
    if not (settings.derived or settings.form_factors):
        return summary
    budget = joined(
        {n: shifts[n].budget or _signal_budget(s, shifts[n]) for n, s in signals.items()}
    )
    for name, constant in settings.constants.items():
        budget = with_constant(budget, name, constant)
    synonyms = {f"{n}.{BRANCHING_FRACTION}": f"{n}.{BRANCHING_FRACTIONS.key}.{n}" for n in signals}
    synonyms |= {
        f"{signal}.{name}": f"{signal}.{derived.kind.key}.{name}"
        for signal, formulas in signal_formulas.items()
        for name, derived in formulas.items()
    }
    rates = {name: _Rates(decays[name], s.binned, f"{name}.") for name, s in signals.items()}
    completed, budget = _completed(summary, budget, settings, rates, synonyms)
    new = [key for key in completed.results.by_key() if key not in summary.results.by_key()]
    before, added = summary.systematics, totals(budget.sources, new)
    sources = dict(before.sources)
    for name, source in (item for item in added.sources.items() if item[1].errors):
        errors = (sources[name].errors if name in sources else {}) | source.errors
        sources[name] = sources.get(name, source).replace(errors=errors)
    return completed.replace(
        systematics=before.replace(sources=sources, total=before.total | added.total)
    )
