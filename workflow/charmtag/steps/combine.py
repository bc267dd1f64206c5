"""Join the signals of one analysis, and give the ratios of their branching fractions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from charmtag.branching.settings import BranchingRatio, Published
from charmtag.formats.results import read_json, write_json, write_text
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.stage import Paths, Stage
from charmtag.report.tables.analysis import combined_tables
from charmtag.report.tables.markdown import markdown
from charmtag.report.tables.table_layout import write_book
from charmtag.results.chi2 import closure
from charmtag.settings.documents import Tree
from charmtag.steps.summary import Summarise
from charmtag.systematics.budget import carry_totals, quantities
from charmtag.systematics.ratios import merged, ratio_values, with_ratios
from charmtag.systematics.rules import Budgeted, totals

_JOINED = ("branching_fractions", "limits", "from_printed_inputs")
_OF_EACH = ("signal_yield", "signal_efficiency", "significance", "closure", "cp_even_fraction")


@dataclass(frozen=True)
class StepSettings:
    name: str
    ratios: dict[str, BranchingRatio]
    published: dict[str, Published | None]  # by signal
    config: Tree  # for the provenance


@dataclass(frozen=True)
class Combine(Stage):
    pipeline: Pipeline
    analysis: str

    OUTPUTS = {name: Summarise.OUTPUTS[name] for name in ("summary", "tables", "sheets")}

    @classmethod
    def files(cls, folders: Sequence[str], name: str) -> list[str]:
        """Return an output that both an analysis and each of its signals have."""
        return [cls.OUTPUTS[name].format(analysis=folder) for folder in folders]

    def inputs(self) -> Paths:
        jobs = [Summarise(signal) for signal in self.pipeline.signals_of(self.analysis)]
        return {
            "summaries": [job.output("summary") for job in jobs],
            "shifts": [job.output("shifts") for job in jobs],
        }

    def settings(self) -> StepSettings:
        project = self.pipeline.project
        combination = project.combinations[self.analysis]
        published = {name: analysis.published for name, analysis in combination.signals.items()}
        return StepSettings(
            self.analysis, combination.ratios, published, project.config_of(self.analysis)
        )


def _merged(shifts: Mapping[str, Any], kind: str) -> dict[str, Budgeted]:
    names = dict.fromkeys(name for own in shifts.values() for name in own[kind])
    return {
        name: merged(
            {key: Budgeted(**own[kind][name]) for key, own in shifts.items() if name in own[kind]}
        )
        for name in names
    }


def run(job: Job[StepSettings]) -> None:
    signals = {own["analysis"]: own for own in map(read_json, job.inputs["summaries"])}
    shifts = dict(zip(signals, map(read_json, job.inputs["shifts"]), strict=True))
    settings = job.settings.ratios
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
        "analysis": job.settings.name,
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
    papers = job.settings.published
    tables = combined_tables(summary, signals, papers, settings)
    write_book(job.output("sheets"), tables, data=summary["data"], blinded=summary["blinded"])
    write_text(job.output("tables"), markdown(tables, list(signals)))
