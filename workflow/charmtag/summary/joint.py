"""The joint summary of an analysis's signals, with the ratios of their branching fractions."""

from collections.abc import Iterable, Mapping

import numpy as np

from charmtag.branching.settings import BranchingRatio
from charmtag.results import kinds
from charmtag.results.chi2 import closure
from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.results.summary import SignalInBrief, Summary
from charmtag.results.uncertainties import Systematics
from charmtag.systematics.budget import SignalShifts, with_totals
from charmtag.systematics.combination import (
    by_name,
    components_of,
    independent,
    merged,
    ratio_slopes,
    ratios_of,
)
from charmtag.systematics.rules import SourceShifts, covariance, totals
from charmtag.systematics.shifts import Shifts

_IN_BRIEF = (kinds.SIGNAL_YIELD, kinds.SIGNAL_EFFICIENCY, kinds.CP_EVEN_FRACTION)


def _joint_sources(
    shifts: Iterable[SignalShifts], errors: Mapping[str, SourceShifts], slopes: Mapping[str, Shifts]
) -> tuple[dict[str, SourceShifts], list[SourceShifts]]:
    """Return the sources by name, and those of the statistical `errors` that they hold.

    The signals' parts of a statistical error may cancel in a ratio, so they cannot be counted
    apart. The first source that holds it in any signal takes the whole of it in the ratios.
    """
    sources, held = {}, dict[str, SourceShifts]()
    for name, parts in by_name(signal.sources for signal in shifts).items():
        components: list[Shifts] = []
        if plain := [part for part in parts if not part.holds]:
            sources[name] = merged(plain).propagated(slopes)
            components = components_of(sources[name])
        for error in dict.fromkeys(part.holds for part in parts if part.holds):
            keys = {key for p in parts if p.holds == error for key in p.moved_keys()}
            keys |= set() if error in held else {*slopes}
            held[error] = errors[error].replace(holds=error)
            components += [{k: c[k] for k in keys & c.keys()} for c in components_of(held[error])]
            sources[name] = independent((part.kind for part in parts), components)
    return sources, list(held.values())


def _with_errors(ratio: Quantity, statistical: Systematics, predicted: float | None) -> Quantity:
    errors = {name: source.errors.get(ratio.key) for name, source in statistical.sources.items()}
    return ratio.with_numbers(**errors, predicted=predicted or None)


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
    fractions = joined[kinds.BRANCHING_FRACTIONS]
    measured = {signal: fractions[signal] for signal in signals if signal in fractions}
    values = {signal: total.value for signal, total in measured.items()}
    ratios = ratios_of(values, settings)
    keys = [quantity.key for quantity in (*measured.values(), *ratios)]
    left_out = dict.fromkeys(key for signal in summaries for key in signal.systematics.left_out)
    slopes = ratio_slopes(values, settings)
    by_error = by_name(signal.statistical for signal in shifts.values())
    errors = {name: merged(parts).propagated(slopes) for name, parts in by_error.items()}
    sources, held = _joint_sources(shifts.values(), errors, slopes)
    systematics, statistical = totals(sources, keys, list(left_out)), totals(errors, keys)
    ratios = ratios.mapped(lambda r: _with_errors(r, statistical, settings[r.name].predicted))
    tests = {}
    generated = {k: total.generated for k, total in measured.items() if total.generated is not None}
    if measured and len(generated) == len(measured):
        true = ratios_of(generated, settings)[kinds.RATIOS]
        ratios = ratios.mapped(lambda ratio: ratio.with_numbers(generated=true[ratio.name].value))
        tests["branching_fractions"] = closure(
            np.array([total.value - generated[name] for name, total in measured.items()]),
            covariance(errors.values(), [total.key for total in measured.values()]),
        )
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
    return summary.replace(**{key: entries for key, entries in repeated.items() if entries})
