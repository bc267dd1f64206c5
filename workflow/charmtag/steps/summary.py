"""Collect a signal's results with their systematic uncertainties, as JSON and as tables."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from charmtag.branching.printed import from_printed_inputs, printed_products
from charmtag.branching.settings import Branching, Published
from charmtag.config.doubts import doubts_about
from charmtag.core.arrays import Table, concatenate
from charmtag.core.errors import warn
from charmtag.formats.results import plain, read_json, read_tables, write_json, write_text
from charmtag.pipeline.job import Job
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.report.tables.analysis import tables
from charmtag.report.tables.markdown import markdown
from charmtag.report.tables.setup import Setup
from charmtag.report.tables.table_layout import write_book
from charmtag.results.chi2 import closure
from charmtag.results.quantity import STATISTICAL
from charmtag.results.records import Origin
from charmtag.selection.settings import Correction
from charmtag.settings.documents import Tree
from charmtag.simulation.generator.table_fractions import TableFractions, ToySignal
from charmtag.steps.amplitude_results import QuoteAmplitudes
from charmtag.steps.branching import MeasureBranching
from charmtag.steps.build_model import BuildModel
from charmtag.steps.decay_table import ReadDecayTable
from charmtag.steps.fit_yields import FitYields
from charmtag.steps.optimise import OptimiseCuts
from charmtag.steps.profiles import ScanProfiles
from charmtag.steps.pulls import SumUpPulls
from charmtag.steps.select import Select
from charmtag.steps.vary import Vary
from charmtag.steps.yield_toys import YieldToys
from charmtag.systematics.budget import Budget, carry_totals, quantities, require_valid
from charmtag.systematics.consistency import consistency
from charmtag.systematics.limits import final_limit
from charmtag.systematics.rules import Budgeted, totals
from charmtag.systematics.settings import Source
from charmtag.toys.yield_summary import expected_limits, summarise_yields
from charmtag.yields.results import named_yields, purities

_NEGLIGIBLE = 0.01  # a relative error of the branching fraction
_FOR_OTHER_STEPS = ("branching_fraction", "shared_errors", "tag_shares", "projections", "dalitz")


@dataclass(frozen=True)
class StepSettings:
    name: str
    signal: str  # its decay
    daughters: list[str]
    data: Origin
    blinded: bool
    branching: Branching
    corrections: dict[str, Correction]
    published: Published | None
    setup: Setup
    purities: dict[str, dict[str, float]]  # where the config gives them
    toy_signal: ToySignal | None
    is_compared: bool  # with the generated branching fraction
    scales: dict[str, float]  # of the toy's luminosity, by process
    counts_forced_only: bool
    warnings: list[str]
    largest_study: str | None
    yield_toys: dict[str, tuple[str, int]]  # each study's fit, and its number of batches
    sources: dict[str, Source]
    left_out: list[str]  # the sources whose variations do not run
    config: Tree  # for the provenance


@dataclass(frozen=True)
class Summarise(SignalStage):
    OUTPUTS = {
        "summary": "results/{analysis}/summary.json",
        "tables": "results/{analysis}/tables.md",
        "sheets": "results/{analysis}/tables.json",
        "shifts": "results/{analysis}/shifts.json",
    }

    def inputs(self) -> Paths:
        signal, analysis = self.signal, self.analysis
        return MeasureBranching.or_yields(signal) | {
            "amplitudes": QuoteAmplitudes.files(signal),
            "purity": FitYields.of_kinds(signal, "purity"),
            "building": BuildModel.files(signal),
            "pulls": SumUpPulls.files(signal),
            "yield_toys": YieldToys.files(signal),
            "profiles": ScanProfiles.files(signal),
            "variations": Vary.files(signal),
            "optimised": OptimiseCuts.files(signal),
            "cut_flows": Select.files(signal, "cut_flow"),
            "decay_table": [ReadDecayTable.file(analysis.dataset)] if analysis.is_toy else [],
        }

    def _setup(self) -> Setup:
        analysis = self.analysis
        windows = [axis.window for fit in analysis.yields.spectra.values() for axis in fit.axes]
        used = {*windows, *analysis.selecting.cuts}
        return Setup(
            analysis.energy_groups,
            self.signal.dataset.luminosities if analysis.is_toy else {},
            {name: mode.decay for name, mode in analysis.modes.items()},
            {name: cut for name, cut in analysis.cuts.items() if name in used},
            analysis.selections,
            analysis.amplitude.model if analysis.amplitude else None,
        )

    def _toy_signal(self) -> ToySignal | None:
        if not (self.analysis.is_toy and self.analysis.has_branching):
            return None
        decays = self.signal.dataset.decays.values()
        return ToySignal(
            self.signal.forced_sample.decay,
            self.analysis.channels().signal,
            [(replaced.decay, replaced.branching_fraction) for replaced in decays],
        )

    def settings(self) -> StepSettings:
        signal, analysis, toys = self.signal, self.analysis, self.analysis.toys
        signal_mc = analysis.ntuples and analysis.ntuples.signal_mc
        processes = signal.dataset.processes if analysis.is_toy else {}
        sources = {
            name: source
            for name, source in analysis.systematics.items()
            if source.kind != "varied" or signal.project.runs(source.quick)
        }
        return StepSettings(
            signal.name,
            analysis.signal,
            list(analysis.decay.daughters),
            signal.origin,
            bool(signal.blinding),
            analysis.branching,
            analysis.corrections,
            analysis.published,
            self._setup(),
            signal.given_purities,
            self._toy_signal(),
            is_compared=analysis.has_branching
            and not (analysis.branching.limit or signal.blinding),
            scales={name: process.scale for name, process in processes.items()},
            counts_forced_only=bool(signal_mc and not (analysis.tags or signal_mc.generated_per)),
            warnings=list(doubts_about(analysis)),
            largest_study=max(toys, key=lambda name: (toys[name].events or 0, name), default=None),
            yield_toys={
                name: (study.fit, len(study.batches()))
                for name, study in analysis.yield_toys.items()
            },
            sources=sources,
            left_out=[name for name in analysis.systematics if name not in sources],
            config=signal.project.config_of(signal.folder),
        )


def _amplitudes(job: Job[StepSettings]) -> dict[str, Any]:
    if not job.inputs["amplitudes"]:
        return {}
    amplitudes = read_json(job.input("amplitudes"))
    amplitudes = {key: own for key, own in amplitudes.items() if key not in _FOR_OTHER_STEPS}
    for profiles in map(read_json, job.inputs["profiles"]):
        for key, interval in profiles["intervals"].items():
            kind, name = key.split(".", 1)
            amplitudes[kind][name] |= interval
    for path in job.inputs["building"]:
        amplitudes |= read_json(path)
    return amplitudes | {"purities": job.settings.purities or plain(purities(job.input("purity")))}


def _yield_studies(
    job: Job[StepSettings], measured: Mapping[str, Any], confidence: float | None
) -> tuple[dict[str, Any], list[Table]]:
    paths, studies, all_toys = iter(job.inputs["yield_toys"]), {}, []
    for name, (fit, count) in job.settings.yield_toys.items():
        batches = [read_tables(path) for path in islice(paths, count)]
        all_toys.append(concatenate([batch["toys"] for batch in batches]))
        constants, observed = batches[0].get("constants", {}), measured.get("significance")
        studies[name] = {"fit": fit} | summarise_yields(
            all_toys[-1], constants, confidence, observed
        )
    return studies, all_toys


def _pulls(study: Mapping[str, Any], yield_studies: Mapping[str, Any]) -> dict[str, Any]:
    pulls = dict(study.get("pulls", {}))
    for name, study in yield_studies.items():
        pulls[f"yields.{name}"] = {
            k: study["levels"][-1][k] for k in ("mean", "width", "toys", "failed")
        }
    return pulls


def _systematics(
    job: Job[StepSettings], budget: Budget, variations: list[dict[str, Any]]
) -> dict[str, Any]:
    require_valid(variations)
    sources = {
        name: budget.of(source, [own for own in variations if own["source"] == name])
        for name, source in job.settings.sources.items()
    }
    errors = {kind: budget.statistical(kind) for kind in STATISTICAL if job.inputs["branching"]}

    def stored(each: Mapping[str, Budgeted]) -> dict[str, Any]:
        return {name: own._asdict() for name, own in each.items()}

    write_json(job.output("shifts"), {"sources": stored(sources), "statistical": stored(errors)})
    headline = {
        own["variation"]: {"source": own["source"]} | results[budget.name]
        for own in variations
        for kind, results in own["results"].items()
        if kind in ("branching_fractions", "statistical_limits") and "branching" in own["stages"]
    }
    about = {"partial": bool(job.settings.left_out), "left_out": job.settings.left_out}
    return about | totals(sources, quantities(budget.nominal)) | {"variations": headline}


def _other_subdecays(stated: float, forced: float) -> Iterator[str]:
    if abs(stated - forced) > _NEGLIGIBLE * forced:
        yield (
            f"branching.subdecays: it is {stated:g}, but the sub-decays that the toy forces have "
            f"{forced:.4g} in its decay table, so the result is {forced / stated:.3g} times what "
            "was generated; correct it"
        )


def _forced_decays_only(job: Job[StepSettings], measured: Mapping[str, Any]) -> Iterator[str]:
    """Without tags, the other meson is signal too in this share of the signal MC."""
    value = measured.get("branching_fraction", {}).get("value", 0)
    if job.settings.counts_forced_only and value > _NEGLIGIBLE:
        yield (
            f"ntuples.signal_mc: the result is about {100 * value:.0f}% too low if the generated "
            "count leaves out the signal decays of the meson that is not forced; count those too, "
            "and add generated_per: decay"
        )


def run(job: Job[StepSettings]) -> None:
    name, settings = job.settings.name, job.settings.branching
    measured: dict[str, Any] = {"yields": plain(named_yields(job.inputs["yields"]))}
    if job.inputs["branching"]:
        measured = read_json(job.input("branching"))
    amplitudes, tests = _amplitudes(job), {}
    warnings = list(_forced_decays_only(job, measured))
    if signal := job.settings.toy_signal:
        table = TableFractions(read_json(job.input("decay_table"))["particles"])
        warnings += _other_subdecays(settings.subdecays, table.subdecays(signal))
        if job.settings.is_compared:
            total = measured["branching_fraction"]
            total["generated"] = table.branching_fraction(signal)
            variance = sum(total.get(key, 0) ** 2 for key in STATISTICAL)
            tests["branching_fraction"] = closure(
                np.array([total["value"] - total["generated"]]), np.array([[variance]])
            ).as_json()
    for text in warnings:
        warn(f"{name}: {text}")
    studies = {own["study"]: own for own in map(read_json, job.inputs["pulls"])}
    yield_studies, toys = _yield_studies(
        job, measured, settings.limit.confidence if settings.limit else None
    )
    budget = Budget(
        name, job.settings.daughters, settings, measured, amplitudes, studies | yield_studies
    )
    results = [read_json(path) for path in job.inputs["variations"]]
    variations = [own for own in results if "source" in own]
    systematics = _systematics(job, budget, variations)
    carry_totals(budget.nominal, systematics["total"])
    checks = dict.fromkeys(own["check"] for own in results if "check" in own)
    summary = {
        "analysis": name,
        "data": job.settings.data,
        "blinded": job.settings.blinded,
        **{k: own for k, own in measured.items() if k not in (*_FOR_OTHER_STEPS, "yields")},
        **amplitudes,
        **budget.nominal,
        "warnings": job.settings.warnings + warnings,
        "closure": tests | amplitudes.get("closure", {}),
        "systematics": systematics,
        "checks": {
            key: consistency([own for own in results if own.get("check") == key]) for key in checks
        },
        "pulls": _pulls(studies.get(job.settings.largest_study, {}), yield_studies),
        "pull_studies": studies,
        "yield_studies": yield_studies,
        "corrections": to_jsonable_python(job.settings.corrections),
        "luminosity_scales": job.settings.scales,
    }
    if settings.limit is not None:
        sensitivity, confidence = budget.nominal["sensitivities"][name], settings.limit.confidence
        # A variation of the fit alone has no other way to count.
        rivals = [
            own
            for own in variations
            if job.settings.sources[own["source"]].rule == "largest_limit"
            or own["sensitivity"] == measured["sensitivity"]
        ]
        limit = final_limit(measured, rivals, sensitivity, confidence)
        for own in toys:
            for key, count in expected_limits(own, confidence, limit["systematic"]).items():
                limit.setdefault("expected", {})[key] = count * sensitivity["value"]
        summary["limits"] = {name: limit}
    paper = job.settings.published
    if paper and job.inputs["branching"]:
        summary["from_printed_inputs"] = from_printed_inputs(name, paper, settings)
        summary["products_from_printed_inputs"] = printed_products(paper, settings)
    flows = {own["sample"]: own["selections"] for own in map(read_json, job.inputs["cut_flows"])}
    optimised = read_json(job.input("optimised"))["cuts"] if job.inputs["optimised"] else {}
    write_json(job.output("summary"), summary)
    found = tables(summary, job.settings.signal, paper, job.settings.setup, flows, optimised)
    write_book(job.output("sheets"), found, data=summary["data"], blinded=summary["blinded"])
    write_text(job.output("tables"), markdown(found))
