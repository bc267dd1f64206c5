"""The result of one variation: of a signal, of several signals together, and as text."""

from collections.abc import Mapping

from charmtag.branching.derived import Measured
from charmtag.branching.settings import BranchingRatio
from charmtag.results import kinds
from charmtag.results.collection import Results
from charmtag.results.quantity import Quantity
from charmtag.results.uncertainties import VariationResult
from charmtag.systematics.combination import ratios_of
from charmtag.systematics.limits import limit_of
from charmtag.systematics.shifts import Shifts, compared

# Each signal has one of these under its own name, so those of several signals fit into one file.
_NAMED_BY_SIGNAL = (kinds.BRANCHING_FRACTIONS, kinds.SENSITIVITIES, kinds.STATISTICAL_LIMITS)


def _to_compare(measured: Measured) -> Results:
    search, limit = measured.branching, measured.settings.limit
    if search is None or limit is None or measured.blinding:
        return measured.varied
    statistical = Quantity(limit_of(search, limit))
    return measured.varied | Results({kinds.STATISTICAL_LIMITS: {measured.name: statistical}})


def variation_result(
    about: VariationResult,
    nominal: Measured,
    varied: Measured,
    changes_sample: bool,
    shift_errors: Shifts,
) -> VariationResult:
    """Complete the record `about` a variation with its results and their shifts."""
    is_subset = changes_sample and about.source is not None
    result = about.replace(
        valid=True,
        results=compared(_to_compare(nominal), _to_compare(varied), is_subset, shift_errors),
    )
    if varied.branching is None:
        return result
    return result.replace(
        **varied.branching.given("branching_fraction", "sensitivity", "likelihood")
    )


def joint_variation(
    signals: Mapping[str, VariationResult],
    nominal: Mapping[str, float],
    ratios: Mapping[str, BranchingRatio],
) -> VariationResult:
    """Join the results of one variation in several signals, with the shifts of their `ratios`.

    `nominal` holds every signal's nominal branching fraction.
    """
    parts = list(signals.values())
    about = VariationResult(
        **parts[0].given("variation", "source", "check", "data", "blinded"),
        stages=list(dict.fromkeys(stage for signal in parts for stage in signal.stages)),
    )
    if any(signal.blinded for signal in parts):
        about = about.replace(blinded=True)
    if problems := [str(signal.problem) for signal in parts if not signal.valid]:
        return about.replace(valid=False, problem="; ".join(problems))
    shifts = {key: shift for signal in parts for key, shift in signal.shifts().items()}
    varied = {
        name: value + shifts.get(f"{kinds.BRANCHING_FRACTIONS.key}.{name}", 0)
        for name, value in nominal.items()
    }
    results = compared(ratios_of(nominal, ratios), ratios_of(varied, ratios), changes_sample=False)
    for kind in _NAMED_BY_SIGNAL:
        by_signal = (signal.results.get(kind.key, {}) for signal in parts)
        results[kind.key] = {
            name: value for by_name in by_signal for name, value in by_name.items()
        }
    goodness = {
        f"{name} {fit}": test
        for name, signal in signals.items()
        for fit, test in signal.goodness.items()
    }
    results = {key: by_name for key, by_name in results.items() if by_name}
    return about.replace(valid=True, results=results, goodness=goodness)


def shifts_as_text(result: VariationResult) -> str:
    """Return what a valid variation moved, as a table for a terminal."""

    def cell(number: float | None, decimals: int) -> str:
        return "" if number is None else f"{number:z.{decimals}f}"

    marks = ", toy data" * (result.data == "toy") + ", blind" * result.blinded
    lines = [f"Variation {result.variation}{marks}; ran {', '.join(result.stages) or 'no stage'}"]
    moved = {
        f"{key}.{name}": varied
        for key, by_name in result.results.items()
        for name, varied in by_name.items()
        if varied.shift and (key not in kinds.STANDARD or kinds.STANDARD[key].shifts_in)
    }
    width = max(map(len, moved), default=0)
    header = f"{'nominal':>11} {'shift':>11} {'its error':>10} {'in errors':>10} {'Barlow':>7}"
    lines.append(f"{'':{width}} {header}" if moved else "No result moved.")
    for key, varied in moved.items():
        numbers = f"{varied.nominal:11.5g} {varied.shift:+11.2g}"
        numbers += f" {varied.shift_error:10.2g}" if varied.shift_error else " " * 11
        tests = f"{cell(varied.in_errors, 2):>10} {cell(varied.barlow, 1):>7}"
        lines.append(f"{key:{width}} {numbers} {tests}".rstrip())
    if worst := result.worst_fit():
        verdict = "REJECTED by the data" if worst.rejected else "Goodness of fit"
        lines.append(f"{verdict}: {worst.fit} has {worst.as_text()}")
    return "\n".join(lines)
