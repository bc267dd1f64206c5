"""The joint summary of an analysis's signals, with the ratios of their branching fractions."""

from collections.abc import Mapping

import numpy as np

from charmtag.branching.settings import BranchingRatio
from charmtag.results import kinds
from charmtag.results.chi2 import Chi2Test, closure
from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.results.summary import SignalInBrief, Summary
from charmtag.results.uncertainties import Systematics
from charmtag.systematics.budget import SignalShifts, with_totals
from charmtag.systematics.ratios import components_of, independent, merged, ratios_of, with_ratios
from charmtag.systematics.rules import SourceShifts, totals
from charmtag.systematics.shifts import Shifts

_IN_BRIEF = (kinds.SIGNAL_YIELD, kinds.SIGNAL_EFFICIENCY, kinds.CP_EVEN_FRACTION)


def _joint_errors(
    shifts: Mapping[str, SignalShifts],
    values: Mapping[str, float],
    ratios: Mapping[str, BranchingRatio],
) -> dict[str, SourceShifts]:
    """Return each statistical error as the shifts of all branching fractions and ratios."""
    by_error = _by_name({signal: found.statistical for signal, found in shifts.items()})
    return {name: with_ratios(merged(parts), values, ratios) for name, parts in by_error.items()}


def _by_name(
    by_signal: Mapping[str, Mapping[str, SourceShifts]],
) -> dict[str, dict[str, SourceShifts]]:
    by_name: dict[str, dict[str, SourceShifts]] = {}
    for signal, sources in by_signal.items():
        for name, source in sources.items():
            by_name.setdefault(name, {})[signal] = source
    return by_name


def _joint_sources(
    shifts: Mapping[str, SignalShifts],
    errors: Mapping[str, SourceShifts],
    values: Mapping[str, float],
    ratios: Mapping[str, BranchingRatio],
) -> tuple[dict[str, SourceShifts], list[SourceShifts]]:
    """Return the sources by name, and those of the statistical `errors` that they hold.

    The signals' parts of a statistical error may cancel in a ratio, so they cannot be counted
    apart. The first source that holds it in any signal takes the whole of it in the ratios.
    """
    sources, held = {}, dict[str, SourceShifts]()
    ratio_keys = {ratio.key for ratio in ratios_of(values, ratios)}
    for name, parts in _by_name({key: found.sources for key, found in shifts.items()}).items():
        components: list[Shifts] = []
        if plain := {signal: part for signal, part in parts.items() if not part.holds}:
            sources[name] = with_ratios(merged(plain), values, ratios)
            components = components_of(sources[name])
        for error in dict.fromkeys(part.holds for part in parts.values() if part.holds):
            keys = {key for p in parts.values() if p.holds == error for key in p.moved_keys()}
            keys |= set() if error in held else ratio_keys
            held[error] = errors[error].replace(holds=error)
            components += [{k: c[k] for k in keys & c.keys()} for c in components_of(held[error])]
            sources[name] = independent((part.kind for part in parts.values()), components)
    return sources, list(held.values())


def _with_errors(ratio: Quantity, statistical: Systematics, predicted: float | None) -> Quantity:
    errors = {name: source.errors.get(ratio.key) for name, source in statistical.sources.items()}
    return ratio.with_numbers(**errors, predicted=predicted or None)


def _closure(
    measured: Mapping[str, Quantity], generated: Mapping[str, float], statistical: Systematics
) -> Chi2Test:
    rows = [statistical.correlations.names.index(total.key) for total in measured.values()]
    errors = np.array([statistical.total[total.key] for total in measured.values()])
    covariance = statistical.correlations.matrix[np.ix_(rows, rows)] * np.outer(errors, errors)
    return closure(
        np.array([q.value - generated[name] for name, q in measured.items()]), covariance
    )


def joint_summary(
    name: str,
    signals: Mapping[str, Summary],
    shifts: Mapping[str, SignalShifts],
    settings: Mapping[str, BranchingRatio],
) -> Summary:
    """Join the `signals` of the analysis `name`, with the ratios that `settings` define."""
    summaries = signals.values()
    joined = Results()
    for signal in summaries:
        joined |= signal.results.where(lambda kind: kind == kinds.BRANCHING_FRACTIONS)
    found = joined[kinds.BRANCHING_FRACTIONS]
    measured = {signal: found[signal] for signal in signals if signal in found}
    values = {signal: total.value for signal, total in measured.items()}
    ratios = ratios_of(values, settings)
    keys = [quantity.key for quantity in (*measured.values(), *ratios)]
    left_out = dict.fromkeys(key for signal in summaries for key in signal.systematics.left_out)
    errors = _joint_errors(shifts, values, settings)
    sources, held = _joint_sources(shifts, errors, values, settings)
    systematics, statistical = totals(sources, keys, list(left_out)), totals(errors, keys)
    ratios = ratios.mapped(lambda r: _with_errors(r, statistical, settings[r.name].predicted))
    tests = {}
    generated = {k: total.generated for k, total in measured.items() if total.generated is not None}
    if measured and len(generated) == len(measured):
        true = ratios_of(generated, settings)[kinds.RATIOS]
        ratios = ratios.mapped(lambda ratio: ratio.with_numbers(generated=true[ratio.name].value))
        tests["branching_fractions"] = _closure(measured, generated, statistical)
    summary = Summary(
        analysis=name,
        data="toy" if any(signal.data == "toy" for signal in summaries) else "user",
        blinded=any(signal.blinded for signal in summaries),
        results=joined | with_totals(ratios, systematics, held),
        closure=tests,
        systematics=systematics,
        pulls={
            key.replace(".", f".{signal.analysis}.", 1): pull
            for signal in summaries
            for key, pull in signal.pulls.items()
        },
        signals={
            signal.analysis: SignalInBrief(
                results=signal.results.where(lambda kind: kind in _IN_BRIEF),
                **signal.given("significance", "closure"),
            )
            for signal in summaries
        },
        luminosity_scales={k: n for s in summaries for k, n in s.luminosity_scales.items()},
    )
    repeated = {
        "limits": {k: limit for s in summaries for k, limit in s.limits.items()},
        "from_printed_inputs": {k: q for s in summaries for k, q in s.from_printed_inputs.items()},
    }
    return summary.replace(**{key: by_name for key, by_name in repeated.items() if by_name})
