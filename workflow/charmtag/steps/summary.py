"""Collect a signal's results with their systematic uncertainties, as JSON and as tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from charmtag.binned.measure import BinnedFits
from charmtag.branching.derived import fitted_results
from charmtag.config.checks.warnings import warnings_about
from charmtag.core.arrays import concatenate
from charmtag.core.errors import warn
from charmtag.derived.completion import with_derived
from charmtag.derived.settings import Derivations
from charmtag.formats.results import (
    read_json,
    read_optional,
    read_records,
    read_tables,
    write_json,
    write_text,
)
from charmtag.pipeline.job import Job
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.report.selection_records import CutFlows, OptimisedCuts
from charmtag.report.tables.analysis import signal_tables
from charmtag.report.tables.markdown import markdown
from charmtag.report.tables.setup import Setup
from charmtag.results.amplitude_fit import AmplitudeResults, ModelBuildingResults, Profiles
from charmtag.results.branching_fraction import BranchingResults
from charmtag.results.collection import Results
from charmtag.results.kinds import PURITIES
from charmtag.results.quantity import Quantity
from charmtag.results.studies import PullStudy
from charmtag.results.uncertainties import VariationResult
from charmtag.settings.documents import Tree
from charmtag.simulation.generator.table_fractions import TableFractions, ToySignal
from charmtag.steps.amplitude_results import QuoteAmplitudes
from charmtag.steps.binned import MeasureInBins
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
from charmtag.summary.setup import SummarySetup
from charmtag.summary.signal import StageOutputs, new_warnings, summarise
from charmtag.toys.yield_summary import FittedToys
from charmtag.yields.results import purities


@dataclass(frozen=True)
class StepSettings:
    summary: SummarySetup
    signal: str  # its decay
    derivations: Derivations
    decay: str  # with particles in place of labels
    setup: Setup
    purities: dict[str, dict[str, float]]  # where the config gives them
    yield_toys: dict[str, tuple[str, int]]  # each study's fit, and its number of batches
    config: Tree  # for the provenance


@dataclass(frozen=True)
class Summarise(SignalStage):
    OUTPUTS = {
        "summary": "results/{analysis}/summary.json",
        "tables": "results/{analysis}/tables.md",
        "table_layout": "results/{analysis}/tables.json",
        "shifts": "results/{analysis}/shifts.json",
    }

    def inputs(self) -> Paths:
        signal, analysis = self.signal, self.analysis
        return MeasureBranching.or_yields(signal, SignalStage) | {
            "amplitudes": QuoteAmplitudes.files(signal),
            "binned": MeasureInBins.files(signal),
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
        summary = SummarySetup(
            signal.name,
            list(analysis.decay.daughters),
            {name: mode.decay for name, mode in analysis.modes.items()},
            signal.origin,
            signal.blinding,
            analysis.branching,
            analysis.published,
            analysis.corrections,
            self._toy_signal(),
            counts_forced_only=bool(signal_mc and not (analysis.tags or signal_mc.generated_per)),
            warnings=list(warnings_about(analysis)),
            sources=sources,
            left_out=[name for name in analysis.systematics if name not in sources],
            largest_study=max(toys, key=lambda name: (toys[name].events or 0, name), default=None),
            scales={name: process.scale for name, process in processes.items()},
        )
        return StepSettings(
            summary,
            analysis.title if analysis.label else analysis.signal,
            analysis.derivations,
            analysis.decay.text,
            self._setup(),
            signal.given_purities,
            {
                name: (study.fit, len(study.batches()))
                for name, study in analysis.yield_toys.items()
            },
            signal.project.config_of(signal.folder),
        )


def _yields(job: Job[StepSettings]) -> Results:
    collected = fitted_results(job.inputs["yields"], job.inputs["results"])
    if not job.inputs["amplitudes"]:
        return collected
    given = {group: Quantity.from_json(purity) for group, purity in job.settings.purities.items()}
    return collected | Results({PURITIES: given or purities(job.input("purity"))})


def _yield_toys(job: Job[StepSettings]) -> Iterator[tuple[str, FittedToys]]:
    paths = iter(job.inputs["yield_toys"])
    for name, (fit, count) in job.settings.yield_toys.items():
        batches = [read_tables(path) for path in islice(paths, count)]
        toys = concatenate([batch["toys"] for batch in batches])
        yield name, FittedToys(fit, toys, batches[0].get("constants", {}))


def _stage_outputs(job: Job[StepSettings]) -> StageOutputs:
    tables = [read_json(path)["particles"] for path in job.inputs["decay_table"]]
    return StageOutputs(
        _yields(job),
        read_optional(job.inputs["branching"], BranchingResults),
        read_optional(job.inputs["amplitudes"], AmplitudeResults),
        read_optional(job.inputs["profiles"], Profiles),
        read_records(job.inputs["building"], ModelBuildingResults),
        read_records(job.inputs["pulls"], PullStudy),
        dict(_yield_toys(job)),
        read_records(job.inputs["variations"], VariationResult),
        TableFractions(tables[0]) if job.settings.summary.toy_signal else None,
        read_optional(job.inputs["optimised"], OptimisedCuts),
    )


def run(job: Job[StepSettings]) -> None:
    setup, outputs = job.settings.summary, _stage_outputs(job)
    for text in new_warnings(setup, outputs):
        warn(f"{setup.name}: {text}")
    summary, shifts = summarise(setup, outputs)
    binned = [
        binning.rates for binning in read_records(job.inputs["binned"], BinnedFits) if binning.rates
    ]
    derivations, decay = job.settings.derivations, job.settings.decay
    summary, shifts = with_derived(summary, shifts, derivations, decay, binned)
    flows = read_records(job.inputs["cut_flows"], CutFlows)
    tables = signal_tables(
        summary, job.settings.signal, setup.published, job.settings.setup, flows, outputs.optimised
    )
    write_json(job.output("summary"), summary)
    write_json(job.output("shifts"), shifts)
    write_json(job.output("table_layout"), tables)
    write_text(job.output("tables"), markdown(tables))
