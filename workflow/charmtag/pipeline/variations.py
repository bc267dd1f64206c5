"""A signal's variations and consistency checks, as overlays of its analysis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

from charmtag.config.analysis import Analysis, Key
from charmtag.config.checks.consistency import CheckedAnalysis
from charmtag.config.checks.ntuples import check_ntuple_files
from charmtag.config.splits import parts_of
from charmtag.core.errors import InputError, SettingError, suggest
from charmtag.pipeline.columns import check_columns
from charmtag.pipeline.signals import Pipeline, Signal
from charmtag.pipeline.stage import SignalStage
from charmtag.pipeline.variation_plan import VariationPlan
from charmtag.settings.documents import located, overlay, validate
from charmtag.systematics.expansion import Variation, expand

# These keys study the analysis, and are no part of it.
_STUDIES = ("systematics", "checks", "toys", "yield_toys", "published")
# No variation uses these keys, which may name an amplitude that it removes.
_OF_THE_NOMINAL_FIT = {
    "plots": {"components": "none"},
    "intervals": [],
    "scans": [],
    "model_building": {"start": []},
}
_CONFIG = "the config"


def _checks(analysis: Analysis) -> Iterator[Variation]:
    hides_asymmetry = analysis.branching.asymmetry and analysis.blind is not False
    for name, check in analysis.checks.items():
        if hides_asymmetry and check.split == "charge":  # its two parts would give it away
            continue
        for part, fits in parts_of(analysis, check.split).items():
            changes, key = overlay(check.changes, {"yields": fits}), ("checks", name)
            yield Variation(
                f"{name}_{part}", name, part, changes, "branching", check.quick, key, True
            )


def _refusal(signal: Signal, key: Key, message: str) -> InputError:
    tree, place = signal.project.written(signal.folder)
    return located(tree, (*place, *key), message, _CONFIG)


@cache
def variations_of(signal: Signal) -> dict[str, Variation]:
    """Return those of the signal's sources of uncertainty, and then the parts of its checks."""
    analysis, listed = signal.analysis, []
    if analysis.systematics:
        settings = analysis.model_dump(mode="json", exclude=set(_STUDIES), exclude_none=True)
    for name, source in analysis.systematics.items():
        try:
            listed += expand(name, source, settings)
        except SettingError as error:
            raise _refusal(signal, ("systematics", name, *error.key), str(error)) from None
    by_name: dict[str, Variation] = {}
    for variation in (*listed, *_checks(analysis)):
        if (first := by_name.setdefault(variation.name, variation)) is not variation:
            message = f"{first.source} has a variation {variation.name} too; rename one"
            raise _refusal(signal, variation.key, message)
    return by_name


def variations_in_use(signal: Signal) -> list[str]:
    """Return the names of those that the default target runs."""
    listed = variations_of(signal).values()
    return [variation.name for variation in listed if signal.project.runs(variation.quick)]


def check_variations_in_use(pipeline: Pipeline) -> None:
    for signal in pipeline.signals.values():
        for name in variations_in_use(signal):
            plan_of(signal, name)


def signals_with(variation: str, signals: Sequence[Signal], analysis: str) -> list[Signal]:
    """Return those of an analysis's signals that have a variation, or refuse its name."""
    if varied := [signal for signal in signals if variation in variations_of(signal)]:
        return varied
    remedy = suggest(variation, [name for signal in signals for name in variations_of(signal)])
    raise InputError(f"{analysis} has no variation '{variation}'; {remedy}")


@cache
def plan_of(signal: Signal, name: str) -> VariationPlan:
    """Check the varied analysis as a whole, and find the stages that it changes."""
    signals_with(name, [signal], signal.folder)
    variation = variations_of(signal)[name]
    for key in set(_STUDIES) & variation.changes.keys():
        raise _refusal(signal, variation.key, f"{name} cannot vary {key}; remove that")
    nominal, place = signal.project.written(signal.folder)
    for part in place:
        nominal = nominal[str(part)]
    kept = {key: value for key, value in nominal.items() if key not in _STUDIES or key == "toys"}
    written = overlay(kept, variation.changes)
    if written.get("amplitude"):
        written = overlay(written, {"amplitude": _OF_THE_NOMINAL_FIT})
    try:
        varied = validate(CheckedAnalysis, written, _CONFIG)
        signal.project.check_inputs(varied)
        check_columns(varied)
        if "ntuples" in variation.changes:
            check_ntuple_files(varied, name)
        return VariationPlan(signal, variation, varied)
    except SettingError as error:
        fault = located(written, error.key, str(error), _CONFIG) if error.key else error
        raise _refusal(signal, variation.key, f"in {name}: {fault}") from None
    except InputError as error:
        raise _refusal(signal, variation.key, f"in {name}: {error}") from None


@dataclass(frozen=True)
class VariedCandidates(SignalStage):
    """Mixed into a stage that makes candidates, for a variation that has its own."""

    variation: str

    @classmethod
    def of(cls, pipeline: Pipeline, wildcards: Mapping[str, str]) -> Self:
        plan = plan_of(pipeline.signals[wildcards["analysis"]], wildcards["variation"])
        return cls._within(plan.candidates, wildcards)
