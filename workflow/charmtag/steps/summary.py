"""Collect a signal's results with their systematic uncertainties, as JSON and as tables."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from charmtag.branching.printed import from_printed_inputs, printed_products
from charmtag.branching.settings import Branching, Published
from charmtag.core.arrays import Table, concatenate
from charmtag.core.errors import warn
from charmtag.formats.results import plain, read_json, read_tables, write_json, write_text
from charmtag.report.tables.analysis import tables
from charmtag.report.tables.markdown import markdown
from charmtag.report.tables.setup import Setup
from charmtag.report.tables.table_layout import write_book
from charmtag.results.chi2 import closure
from charmtag.results.quantity import STATISTICAL
from charmtag.simulation.generator.table_fractions import TableFractions, ToySignal
from charmtag.steps.job import Job
from charmtag.systematics.budget import Budget, carry_totals, quantities, require_valid
from charmtag.systematics.consistency import consistency
from charmtag.systematics.limits import final_limit
from charmtag.systematics.rules import Budgeted, totals
from charmtag.systematics.settings import Source
from charmtag.toys.yield_summary import expected_limits, summarise_yields
from charmtag.yields.results import named_yields, purities

_NEGLIGIBLE = 0.01  # a relative error of the branching fraction
_FOR_OTHER_STEPS = ("branching_fraction", "shared_errors", "tag_shares", "projections", "dalitz")


def _amplitudes(job: Job) -> dict[str, Any]:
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
    return amplitudes | {"purities": job["purities"] or plain(purities(job.input("purity")))}


def _yield_studies(
    job: Job, measured: Mapping[str, Any], confidence: float | None
) -> tuple[dict[str, Any], list[Table]]:
    paths, studies, all_toys = iter(job.inputs["yield_toys"]), {}, []
    for name, (fit, count) in job["yield_toys"].items():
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


def _systematics(job: Job, budget: Budget, variations: list[dict[str, Any]]) -> dict[str, Any]:
    require_valid(variations)
    sources = {
        name: budget.of(source, [own for own in variations if own["source"] == name])
        for name, source in job.parsed("sources", dict[str, Source]).items()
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
    about = {"partial": bool(job["left_out"]), "left_out": job["left_out"]}
    return about | totals(sources, quantities(budget.nominal)) | {"variations": headline}


def _other_subdecays(stated: float, forced: float) -> Iterator[str]:
    if abs(stated - forced) > _NEGLIGIBLE * forced:
        yield (
            f"branching.subdecays: it is {stated:g}, but the sub-decays that the toy forces have "
            f"{forced:.4g} in its decay table, so the result is {forced / stated:.3g} times what "
            "was generated; correct it"
        )


def _forced_decays_only(job: Job, measured: Mapping[str, Any]) -> Iterator[str]:
    """Without tags, the other meson is signal too in this share of the signal MC."""
    value = measured.get("branching_fraction", {}).get("value", 0)
    if job["counts_forced_only"] and value > _NEGLIGIBLE:
        yield (
            f"ntuples.signal_mc: the result is about {100 * value:.0f}% too low if the generated "
            "count leaves out the signal decays of the meson that is not forced; count those too, "
            "and add generated_per: decay"
        )


def run(job: Job) -> None:
    name, settings = job["name"], job.parsed("branching", Branching)
    measured: dict[str, Any] = {"yields": plain(named_yields(job.inputs["yields"]))}
    if job.inputs["branching"]:
        measured = read_json(job.input("branching"))
    amplitudes, tests = _amplitudes(job), {}
    warnings = list(_forced_decays_only(job, measured))
    if signal := job.optional("toy_signal", ToySignal):
        table = TableFractions(read_json(job.input("decay_table"))["particles"])
        warnings += _other_subdecays(settings.subdecays, table.subdecays(signal))
        if job["is_compared"]:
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
    budget = Budget(name, job["daughters"], settings, measured, amplitudes, studies | yield_studies)
    results = [read_json(path) for path in job.inputs["variations"]]
    variations = [own for own in results if "source" in own]
    systematics = _systematics(job, budget, variations)
    carry_totals(budget.nominal, systematics["total"])
    checks = dict.fromkeys(own["check"] for own in results if "check" in own)
    summary = {
        "analysis": name,
        "data": job["data"],
        "blinded": job["blinded"],
        **{k: own for k, own in measured.items() if k not in (*_FOR_OTHER_STEPS, "yields")},
        **amplitudes,
        **budget.nominal,
        "warnings": job["warnings"] + warnings,
        "closure": tests | amplitudes.get("closure", {}),
        "systematics": systematics,
        "checks": {
            key: consistency([own for own in results if own.get("check") == key]) for key in checks
        },
        "pulls": _pulls(studies.get(job["largest_study"], {}), yield_studies),
        "pull_studies": studies,
        "yield_studies": yield_studies,
        "corrections": job["corrections"],
        "luminosity_scales": job["scales"],
    }
    if settings.limit is not None:
        sensitivity, confidence = budget.nominal["sensitivities"][name], settings.limit.confidence
        # A variation of the fit alone has no other way to count.
        rivals = [
            own
            for own in variations
            if job["sources"][own["source"]].get("rule") == "largest_limit"
            or own["sensitivity"] == measured["sensitivity"]
        ]
        limit = final_limit(measured, rivals, sensitivity, confidence)
        for own in toys:
            for key, count in expected_limits(own, confidence, limit["systematic"]).items():
                limit.setdefault("expected", {})[key] = count * sensitivity["value"]
        summary["limits"] = {name: limit}
    paper = job.optional("published", Published)
    if paper and job.inputs["branching"]:
        summary["from_printed_inputs"] = from_printed_inputs(name, paper, settings)
        summary["products_from_printed_inputs"] = printed_products(paper, settings)
    flows = {own["sample"]: own["selections"] for own in map(read_json, job.inputs["cut_flows"])}
    optimised = read_json(job.input("optimised"))["cuts"] if job.inputs["optimised"] else {}
    write_json(job.output("summary"), summary)
    found = tables(summary, job["signal"], paper, job.parsed("setup", Setup), flows, optimised)
    write_book(job.output("sheets"), found, data=summary["data"], blinded=summary["blinded"])
    write_text(job.output("tables"), markdown(found))
