"""Compute the efficiencies and the branching fraction, with tags or without."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from charmtag.branching import coherence, double_tag, untagged
from charmtag.branching.derived import require_possible
from charmtag.branching.double_tag import Tag
from charmtag.branching.efficiency import counted_efficiency, efficiency
from charmtag.branching.settings import Branching
from charmtag.branching.weights import Reweighting, to_dalitz_plot, to_fitted_model
from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use, correction_uses, spectrum_uses
from charmtag.core.arrays import Array, Table, length, take
from charmtag.core.errors import InputError
from charmtag.expressions import parse
from charmtag.formats.candidates import (
    COMMON,
    DATA,
    GENERATED,
    INCLUSIVE_MC,
    SAMPLES,
    SIGNAL_MC,
    SINGLE_TAGS,
    daughter_vectors,
)
from charmtag.formats.results import plain, read_tables, write_json
from charmtag.formats.subsets import Counted, passing, subset
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_TABLES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Part, Paths, VariedStage
from charmtag.results.records import Origin
from charmtag.selection.corrections import corrected_weights
from charmtag.selection.settings import Correction
from charmtag.steps.fit_amplitudes import FitAmplitudes
from charmtag.steps.fit_yields import FitYields
from charmtag.steps.select import Select
from charmtag.yields.results import valid_fits

Measured = tuple[float, float]  # a value and its error


@dataclass(frozen=True)
class StepSettings:
    branching: Branching
    counted: Counted
    corrections: dict[str, Correction]
    energy_groups: dict[str, list[float]]
    mode_ids: dict[str, int]
    cp_tags: dict[str, list[str]]
    tag_decays: dict[str, str]
    single_tag_selection: str  # empty without a fit of single tags
    doubly_generated: list[str]  # the tags whose signal MC holds two signal decays in an event
    data: Origin


@dataclass(frozen=True)
class MeasureBranching(VariedStage):
    OUTPUTS = {"results": "results/{analysis}/branching.json"}
    NEEDS = READS_TABLES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal)] if signal.analysis.has_branching else []

    @classmethod
    def or_yields(cls, signal: Signal) -> dict[str, list[str]]:
        """Return the files with a signal's rate. Without a branching fraction, its yields are."""
        analysis = signal.analysis
        kinds = () if analysis.has_branching else (SINGLE_TAGS, analysis.signal_kind)
        return {"branching": cls.files(signal), "yields": FitYields.of_kinds(signal, *kinds)}

    @classmethod
    def columns(cls, analysis: Analysis, sample: str) -> Iterator[Use]:
        if not analysis.has_branching:
            return
        selection, dalitz = analysis.signal_fit.selection, analysis.branching.dalitz
        if sample == SIGNAL_MC or (sample == INCLUSIVE_MC and dalitz):
            yield from spectrum_uses(analysis, analysis.signal_kind, with_signal=True)
        for formula in (*dalitz.masses, dalitz.keep) if dalitz else ():
            yield Use(("branching", "dalitz"), selection, formula)
        if sample == SIGNAL_MC:
            yield from correction_uses(analysis, selection)
        if sample == SIGNAL_MC and (analysis.amplitude or dalitz):
            true = daughter_vectors("true", 3 if dalitz else len(analysis.decay.daughters))
            for formula in (*true, "generator_density"):
                yield Use(("ntuples", SIGNAL_MC), selection, formula)

    @property
    def part(self) -> Part:
        return "branching"

    def inputs(self) -> Paths:
        signal, analysis = self.signal, self.analysis
        samples = [SIGNAL_MC, *([INCLUSIVE_MC] if analysis.yields.single_tags else [])]
        return Select.tables(signal, SAMPLES if analysis.branching.dalitz else samples) | {
            "single_tags": FitYields.of_kinds(signal, SINGLE_TAGS),
            "signal_fit": FitYields.of_kinds(signal, analysis.signal_kind),
            "fit": FitAmplitudes.files(signal),
        }

    def settings(self) -> StepSettings:
        analysis, single_tags = self.analysis, self.analysis.yields.single_tags
        # The summary computes intermediate branching fractions and limits.
        used = {"pairs": self.signal.pairs, "intermediate": {}, "limit": None}
        return StepSettings(
            analysis.branching.model_copy(update=used),
            self.signal.counted["signal"],
            analysis.corrections,
            analysis.energy_groups,
            analysis.mode_ids,
            analysis.cp_tags,
            tag_decays={name: mode.decay for name, mode in analysis.modes.items()},
            single_tag_selection=single_tags.selection if single_tags else "",
            # The toy's signal MC counts only its forced meson, on both sides of the ratio.
            doubly_generated=[] if analysis.is_toy else analysis.tags_like_the_signal,
            data=self.signal.origin,
        )


class Inputs:
    """The fits, and the signal MC that their yields count."""

    def __init__(self, job: Job[StepSettings]) -> None:
        self.job, self.settings = job, job.settings.branching
        self.counted, self.cp_tags = job.settings.counted, job.settings.cp_tags
        self.fit, *self.cp_fits = valid_fits(job.input("signal_fit"))
        forced = read_tables(job.input(SIGNAL_MC), self.counted.selection, GENERATED)
        self.generated, table = forced[GENERATED], forced[self.counted.selection]
        table = passing(self.counted.in_windows(table), self.counted.signal)
        weights = corrected_weights(table, job.settings.corrections)
        self.is_cp_tag = np.isin(table["mode"], [job.settings.mode_ids[m] for m in self.cp_modes])
        # The yield's own cut does not reach the CP tags.
        kept = parse(self.counted.keep).passes(table) | self.is_cp_tag
        self.by_region = self.counted.membership(table) * kept * weights
        self.flat = self.fit.region_factors() @ self.by_region
        self.table, self.reweighting = table, self._reweighting(table | {"weight": weights})

    @property
    def cp_modes(self) -> list[str]:
        return [mode for modes in self.cp_tags.values() for mode in modes]

    def _reweighting(self, signal: Table) -> Reweighting:
        if self.job.inputs["fit"]:
            return to_fitted_model(self.job.input("fit"), signal, self.flat)
        if self.settings.dalitz is None:
            return Reweighting(np.ones(length(signal)))
        name = self.counted.selection
        data, inclusive = (
            read_tables(self.job.input(key), name)[name] for key in (DATA, INCLUSIVE_MC)
        )
        return to_dalitz_plot(self.settings.dalitz, self.counted, data, inclusive, signal)

    def efficiency(self, weights: Array, energies: list[float], mode: str) -> tuple[float, float]:
        mode_id = self.job.settings.mode_ids[mode]
        columns = {key: self.table[key] for key in COMMON}
        own = subset(columns | {"counted": weights}, energies, mode_id)
        generated = subset(self.generated, energies, mode_id)["count"].sum()
        if not generated > 0:
            raise InputError(
                f"the signal MC has no generated {mode} at {energies}; add MC, or drop it"
            )
        decays = 2 if mode in self.job.settings.doubly_generated else 1
        what = f"{SIGNAL_MC}: the efficiency of {mode} at {', '.join(map(str, energies))} GeV"
        return counted_efficiency(take(own, own["counted"] != 0), generated, what, decays)

    def factor_error(self) -> float:
        """Return the relative error from the measured factors, in both yield and efficiency."""
        yields = [region.signal.value for region in self.fit.regions.values()]
        in_mc = self.by_region @ self.reweighting.weights
        in_mc *= 1 if self.fit.responses is None else self.fit.responses
        stated = np.array([region.factor for region in self.fit.regions.values()])
        rates = np.array(
            [
                np.dot(f, yields) / np.dot(f, in_mc)
                for f in (stated, *self.fit.raised_factors.values())
            ]
        )
        return float(np.linalg.norm(rates[1:] / rates[0] - 1))


def _fitted_tags(job: Job[StepSettings]) -> Iterator[tuple[str, str, Measured, Measured]]:
    """Yield each group and mode with its yield and efficiency."""
    fits = {
        (f.sample, f.group, f.mode): f.signal.as_json()
        for f in valid_fits(job.input("single_tags"))
    }
    inclusive = read_tables(job.input(INCLUSIVE_MC), job.settings.single_tag_selection, GENERATED)
    single = {
        key: inclusive[job.settings.single_tag_selection][key]
        for key in ("energy", "mode", "weight")
    }
    for group, energies in job.settings.energy_groups.items():
        for mode, mode_id in job.settings.mode_ids.items():
            generated = subset(inclusive[GENERATED], energies, mode_id)["count"].sum()
            mc, data = fits[INCLUSIVE_MC, group, mode], fits[DATA, group, mode]
            if not (generated > 0 and mc["value"] > 0):
                raise InputError(
                    f"the inclusive MC has no generated or no selected {mode} tags in {group}; "
                    "add MC, or drop the mode"
                )
            weight = subset(single, energies, mode_id)["weight"].mean()
            what = f"{INCLUSIVE_MC}: the efficiency of the single tag {mode} in {group}"
            own = efficiency(mc["value"], mc["stat"], generated, weight, what)
            yield group, mode, (data["value"], data["stat"]), own


def _tags(job: Job[StepSettings], inputs: Inputs, weights: Array) -> Iterator[Tag]:
    table = inputs.settings.tag_table
    given = (
        (group, mode, table[group][mode].count, table[group][mode].efficiency)
        for group in job.settings.energy_groups
        for mode in job.settings.mode_ids
    )
    for group, mode, count, single in given if table else _fitted_tags(job):
        double = inputs.efficiency(weights, job.settings.energy_groups[group], mode)
        if not (double[0] > 0 or inputs.counted.keep != "true"):
            raise InputError(
                f"the signal MC has no selected {mode} tags in {group}; add MC, or drop the mode"
            )
        yield Tag(group, mode, count, single, double, f"{group} {job.settings.tag_decays[mode]}")


def _coherence(inputs: Inputs, tags: list[Tag], all_tags: list[Tag]) -> dict[str, Any]:
    settings = inputs.settings.coherence
    assert settings is not None
    if settings.cp_even_fraction is not None:
        fraction = dict(zip(("value", "stat"), settings.cp_even_fraction, strict=True))
    else:
        fraction = coherence.cp_even_fraction(
            {str(fit.group): fit.signal.as_json() for fit in inputs.cp_fits},
            {key: [t for t in all_tags if t.mode in own] for key, own in inputs.cp_tags.items()},
        )
    factor = coherence.correction(tags, settings.tags, fraction)
    return {"cp_even_fraction": fraction, "coherence_correction": factor}


def _with_tags(job: Job[StepSettings], inputs: Inputs) -> dict[str, Any]:
    all_tags = list(_tags(job, inputs, inputs.flat * inputs.reweighting.weights))
    tags = [tag for tag in all_tags if tag.mode not in inputs.cp_modes]
    expected = sum(tag.expected for tag in tags)
    if not expected > 0:
        raise InputError("yields.double_tags.keep: no signal MC passes; check it")
    given_a_tag = double_tag.signal_efficiency(tags)
    if given_a_tag["value"] - 3 * given_a_tag["mc_stat"] > 1:
        raise InputError(
            f"{SIGNAL_MC}: the signal's efficiency is {100 * given_a_tag['value']:.0f}%, since "
            "double tags are found more often than single tags; check the generated counts of "
            "both MC samples, and that the double tags pass the single tags' cuts"
        )
    result = _coherence(inputs, tags, all_tags) if inputs.settings.coherence else {}
    factor = result.get("coherence_correction", {"value": 1.0})
    divisor = inputs.settings.subdecays * factor["value"]
    total = double_tag.branching_fraction(inputs.fit.signal.as_json(), tags, divisor)
    if "stat" in factor:
        total["coherence_stat"] = abs(total["value"]) * factor["stat"] / factor["value"]
    if inputs.settings.dalitz:
        flat = _tags(job, inputs, inputs.flat / inputs.table["generator_density"])
        ordinary = [tag for tag in flat if tag.mode not in inputs.cp_modes]
        result["flat_efficiency"] = double_tag.signal_efficiency(ordinary)
    return result | {
        "branching_fraction": total,
        "sensitivity": 1 / (divisor * expected),
        "shared_errors": double_tag.shared_errors(tags),
        "tag_shares": {
            m: sum(t.expected for t in tags if t.mode == m) / expected
            for m in job.settings.mode_ids
        },
        "signal_efficiency": given_a_tag,
        "tags": [tag.as_json() for tag in all_tags],
    }


def _without_tags(job: Job[StepSettings], inputs: Inputs) -> dict[str, Any]:
    pairs, (mode,) = inputs.settings.pairs, job.settings.mode_ids
    weights = inputs.flat * inputs.reweighting.weights
    by_energy = {energy: inputs.efficiency(weights, [energy], mode) for energy in pairs}
    mean, count = untagged.mean_efficiency(pairs, by_energy), sum(pairs.values())
    if not mean["value"] > 0:
        raise InputError("yields.untagged.keep: no signal MC passes; check it")
    subdecays = inputs.settings.subdecays
    return {
        "branching_fraction": untagged.branching_fraction(
            inputs.fit.signal.as_json(), count, mean, subdecays
        ),
        "sensitivity": untagged.sensitivity(count, mean["value"], subdecays),
        "signal_efficiency": mean,
        "energies": [
            {
                "energy": energy,
                "pairs": pairs[energy],
                "efficiency": {"value": own[0], "mc_stat": own[1]},
            }
            for energy, own in by_energy.items()
        ],
    }


def run(job: Job[StepSettings]) -> None:
    inputs = Inputs(job)
    result = (_with_tags if job.settings.tag_decays else _without_tags)(job, inputs)
    total, fit = result["branching_fraction"], plain(inputs.fit)
    require_possible("branching", total)
    if inputs.reweighting.error:
        total["model_stat"] = abs(total["value"]) * inputs.reweighting.error
    if fit.get("factors"):
        total["factor_stat"] = abs(total["value"]) * inputs.factor_error()
    result |= {key: fit[key] for key in ("significance", "likelihood", "factors") if key in fit}
    result["region_yields"] = {
        name: own["yield"] | {"factor": own["factor"]}
        for name, own in fit.get("regions", {}).items()
    }
    result["signal_yield"] = fit["yield"]
    result |= {"blinded": True} if fit.get("blinded") else {}
    result["projections"] = [] if fit.get("blinded") else inputs.reweighting.projections
    write_json(job.output("results"), {"data": job.settings.data, **result})
