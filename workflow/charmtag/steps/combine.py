"""Join the signals of one analysis, and give the ratios of their branching fractions."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.formats.results import read_json, write_json, write_text
from charmtag.report.tables.analysis import combined_tables
from charmtag.report.tables.markdown import markdown
from charmtag.report.tables.table_layout import write_book
from charmtag.results.chi2 import closure
from charmtag.steps.job import Job
from charmtag.systematics.budget import carry_totals, quantities
from charmtag.systematics.ratios import merged, ratio_values, with_ratios
from charmtag.systematics.rules import Budgeted, totals

_JOINED = ("branching_fractions", "limits", "from_printed_inputs")
_OF_EACH = ("signal_yield", "signal_efficiency", "significance", "closure", "cp_even_fraction")


def _merged(shifts: Mapping[str, Any], kind: str) -> dict[str, Budgeted]:
    names = dict.fromkeys(name for own in shifts.values() for name in own[kind])
    return {
        name: merged(
            {key: Budgeted(**own[kind][name]) for key, own in shifts.items() if name in own[kind]}
        )
        for name in names
    }


def run(job: Job) -> None:
    signals = {own["analysis"]: own for own in map(read_json, job.inputs["summaries"])}
    shifts = dict(zip(signals, map(read_json, job.inputs["shifts"]), strict=True))
    settings = job.parsed("ratios", dict[str, BranchingRatio])
    joined = {
        kind: {k: v for own in signals.values() for k, v in own.get(kind, {}).items()}
        for kind in _JOINED
    }
    measured = {
        name: joined["branching_fractions"][name]
        for name in signals
        if name in joined["branching_fractions"]
    }
    values = {name: own["value"] for name, own in measured.items()}
    ratios = {name: {"value": value} for name, value in ratio_values(values, settings).items()}
    keys = quantities({"branching_fractions": measured, "ratios": ratios})
    errors, systematics = (
        totals(
            {k: with_ratios(own, values, settings) for k, own in _merged(shifts, kind).items()},
            keys,
        )
        for kind in ("statistical", "sources")
    )
    for name, own in ratios.items():
        found = {
            kind: each["errors"].get(f"ratios.{name}") for kind, each in errors["sources"].items()
        }
        own |= {key: n for key, n in (found | {"predicted": settings[name].predicted}).items() if n}
    carry_totals(
        {"ratios": ratios},
        {k: n for k, n in systematics["total"].items() if k.startswith("ratios.")},
    )
    tests = {}
    if measured and all("generated" in own for own in measured.values()):
        generated = {name: own["generated"] for name, own in measured.items()}
        for name, value in ratio_values(generated, settings).items():
            ratios[name]["generated"] = value
        size = len(measured)
        sigmas = np.array([errors["total"][key] for key in keys[:size]])
        covariance = errors["correlations"]["matrix"][:size, :size] * np.outer(sigmas, sigmas)
        tests["branching_fractions"] = closure(
            np.array([values[k] - generated[k] for k in values]), covariance
        ).as_json()
    left_out = list(
        {key: None for own in signals.values() for key in own["systematics"]["left_out"]}
    )
    summary = {
        "analysis": job["name"],
        "data": "toy" if any(own["data"] == "toy" for own in signals.values()) else "user",
        "blinded": any(own["blinded"] for own in signals.values()),
        **{kind: own for kind, own in joined.items() if own},
        "ratios": ratios,
        "closure": tests,
        "systematics": {"partial": bool(left_out), "left_out": left_out} | systematics,
        "pulls": {
            key.replace(".", f".{name}.", 1): pull
            for name, own in signals.items()
            for key, pull in own["pulls"].items()
        },
        "signals": {
            name: {key: own[key] for key in _OF_EACH if key in own} for name, own in signals.items()
        },
        "luminosity_scales": {
            k: n for own in signals.values() for k, n in own["luminosity_scales"].items()
        },
    }
    write_json(job.output("summary"), summary)
    papers = job.parsed("published", dict[str, Published | None])
    tables = combined_tables(summary, signals, papers, settings)
    write_book(job.output("sheets"), tables, data=summary["data"], blinded=summary["blinded"])
    write_text(job.output("tables"), markdown(tables, list(signals)))
