"""A named fit, from the selected candidates to its results or its sWeights."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from charmtag.core.arrays import Table, take
from charmtag.core.errors import FitError, InputError, warn
from charmtag.core.seeds import stream
from charmtag.expressions import parse
from charmtag.formats.candidates import COMMON, DATA
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.collection import Results
from charmtag.results.quantity import Kind, Quantity
from charmtag.results.records import Origin
from charmtag.stats.weights import SWeights
from charmtag.yields import recording
from charmtag.yields.inference import quoting
from charmtag.yields.inference.parameter_table import parameter_table
from charmtag.yields.inference.sweights import SPlot
from charmtag.yields.model.components import SIGNAL
from charmtag.yields.model.fit import SpectrumFit, fit_spectra
from charmtag.yields.named import results as kinds
from charmtag.yields.named.categories import FitSetup
from charmtag.yields.named.settings import BRANCHING_FRACTION
from charmtag.yields.results import Goodness, ParameterRow, YieldFit, YieldFits
from charmtag.yields.shapes.settings import ParameterSettings
from charmtag.yields.translation import spectrum_of

Factors = Mapping[str, ParameterSettings]  # by category


def _fitted(setup: FitSetup, samples: Mapping[str, Table], factors: Factors) -> SpectrumFit:
    """Each category takes its shapes from its own MC. Raise FitError if that gives none."""
    spectra = {}
    for name, rows in setup.data_rows(samples[DATA]).items():
        part = setup.parts[name]
        mc = {key: take(mc, setup.rows(mc, part)) for key, mc in samples.items() if key != DATA}
        try:
            spectrum = spectrum_of(
                setup.fit, take(samples[DATA], rows), mc, part.windows, part.mode
            )
        except FitError as error:
            raise FitError(f"in {name}, {error}" if name else str(error)) from None
        signal = spectrum.components[SIGNAL]
        if factors:
            shared = {"shared": setup.fit.signal_parameter, "factor": factors[name]}
            signal = replace(signal, size=signal.size.model_copy(update=shared))
        spectra[name] = replace(spectrum, components={**spectrum.components, SIGNAL: signal})
    return fit_spectra(spectra)


def _expected(setup: FitSetup, branching: BranchingResults) -> Factors:
    """Return each category's signal for a branching fraction of 1."""
    groups, ids = setup.energy_groups, setup.mode_ids
    cells = [(groups[tag.group][0], ids[tag.mode], tag.expected) for tag in branching.tags]
    for point in branching.energies:  # without tags
        cells += [(point.energy, n, point.pairs * point.efficiency.value) for n in ids.values()]
    expected = {
        name: sum(n for energy, mode, n in cells if energy in part.energies and mode in part.modes)
        for name, part in setup.parts.items()
    }
    total = sum(expected.values()) * branching.sensitivity
    return {name: ParameterSettings(value=count / total) for name, count in expected.items()}


def _rate(fitted: Quantity, summed: Quantity) -> Quantity:
    """Add the relative errors of tags and efficiencies, which the `summed` fit has too."""
    others = summed.scaled(fitted.value / summed.value if summed.value else 0.0)
    return others.with_numbers(**{"lower": None, "upper": None} | fitted.as_json())


def _quantities(setup: FitSetup, fit: SpectrumFit, seed: int) -> dict[Kind, dict[str, Quantity]]:
    settings, signal = setup.fit, setup.fit.signal_parameter
    has_profile = signal is not None and bool(settings.has_profile or settings.limit)
    rows = {
        name: Quantity(row.value, row.error)
        for name, row in parameter_table(fit).items()
        if row.status not in ("fixed", "undetermined")
    }
    for name in {*settings.intervals, *([signal] if signal and has_profile else [])}:
        interval = fit.interval(name)._asdict()
        rows[name] = rows[name].with_numbers(**interval)
    signals = [model.label(SIGNAL) for model in fit.models.values()]
    yields = {name: rows.pop(f"{name}.yield", Quantity(*fit.yields[name])) for name in signals}
    found = {kinds.YIELDS: yields, kinds.PARAMETERS: rows}
    if signal and has_profile:
        found[kinds.SIGNIFICANCES] = {"": Quantity(fit.significance(signal))}
    if signal and (limit := settings.limit):
        value = quoting.upper_limit(fit, signal, limit, stream(seed, setup.name, "cls"))
        kind = kinds.RATE_LIMITS if settings.branching_fraction else kinds.LIMITS
        found[kind] = {"": Quantity(value, confidence=limit.confidence)}
    return found


def _pulls(toys: quoting.ToyPulls) -> dict[Kind, dict[str, Quantity]]:
    count, pulls = max(toys.toys - toys.failed, 1), toys.pulls.items()
    return {
        kinds.PULL_MEANS: {k: Quantity(p["mean"], p["width"] / count**0.5) for k, p in pulls},
        kinds.PULL_WIDTHS: {
            k: Quantity(p["width"], p["width"] / (2 * count) ** 0.5) for k, p in pulls
        },
    }


def _parameters(fit: SpectrumFit, category: str) -> dict[str, ParameterRow]:
    """Return a category's own parameters without its name, and those that it shares."""
    prefix = f"{category}." if category else ""
    return {
        name.removeprefix(prefix): row
        for name, row in quoting.parameter_rows(fit).items()
        if name.startswith(prefix) or name in fit.models[category].parameters
    }


def _records(setup: FitSetup, fit: SpectrumFit) -> list[YieldFit]:
    """Return one for each category. The first holds the χ² of all."""
    records = []
    for name, part in setup.parts.items():
        plots = recording.plots_of(fit, setup.fit, part.windows, name)
        record = YieldFit(sample=DATA, group=name or None, valid=fit.is_valid, plots=plots)
        if fit.is_valid:
            signal = Quantity(*fit.yields[fit.models[name].label(SIGNAL)])
            record = record.replace(signal_yield=signal, parameters=_parameters(fit, name))
        records.append(record)
    if fit.is_valid:
        chi2 = fit.chi2()
        records[0] = records[0].replace(goodness=Goodness(chi2=chi2.value, ndof=chi2.ndof))
    return records


def named_fit(
    setup: FitSetup,
    samples: Mapping[str, Table],
    branching: BranchingResults | None,
    origin: Origin,
    seed: int,
) -> YieldFits:
    """Fit the selected `samples`. A fit that fails gives its `problem`, and no results.

    `branching` is the result of the summed fit, if this one shares the branching fraction.
    """
    stated = setup.fit.stated_categories.items()
    factors: Factors = {name: category.factor for name, category in stated if category.factor}
    records = [YieldFit(sample=DATA, valid=False)]
    try:
        fit = _fitted(setup, samples, _expected(setup, branching) if branching else factors)
        records = _records(setup, fit)
        found = _quantities(setup, fit, seed)
    except FitError as error:
        fits = [record.replace(valid=False, problem=str(error)) for record in records]
        return YieldFits(data=origin, fits=fits, problem=f"fits.{setup.name}: {error}")
    except InputError as error:
        raise InputError(f"fits.{setup.name}: {error}") from None
    if branching:
        rate = found[kinds.PARAMETERS].pop(BRANCHING_FRACTION)
        found[kinds.BRANCHING_FRACTIONS] = {"": _rate(rate, branching.branching_fraction)}
    if setup.fit.toys:
        toys = quoting.pulls_of(fit, setup.fit.toys, stream(seed, setup.name, "toys"))
        found |= _pulls(toys)
        if toys.failed:
            warn(f"fits.{setup.name}: {toys.failed} of {toys.toys} toys failed, and are left out")
    results = {
        kind: {".".join(filter(None, [setup.name, key])): q for key, q in by_name.items()}
        for kind, by_name in found.items()
        if by_name
    }
    return YieldFits(data=origin, fits=records, results=Results(results))


def sweighted_table(setup: FitSetup, samples: Mapping[str, Table]) -> Table:
    """Return the selected data with their signal's sWeights, which are 0 outside the fit.

    Every category's signal floats by itself here, as the sPlot method requires.
    """
    data = samples[DATA]
    try:
        fit = _fitted(setup, samples, {})
        parts = [
            SPlot(fit, name).with_modes().among(rows)
            for name, rows in setup.data_rows(data).items()
        ]
    except FitError as error:
        raise FitError(f"fits.{setup.name}: {error}") from None
    sweights = SWeights(
        np.sum([part.weights for part in parts], axis=0),
        np.concatenate([part.modes for part in parts], axis=2),
    )
    columns = {name: parse(text)(data) for name, text in setup.fit.sweighted.items()}
    return {name: data[name] for name in COMMON} | columns | sweights.as_columns()
