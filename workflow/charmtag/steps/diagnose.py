"""Fill the N−1 plots and other distributions, and count the background's true decays."""

from dataclasses import dataclass

from charmtag.config.figures import FigurePlan
from charmtag.formats.candidates import DATA, INCLUSIVE_MC
from charmtag.formats.results import read_json, write_json
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_CANDIDATES
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.results.records import Origin
from charmtag.selection.cuts import Selector
from charmtag.selection.diagnosis import Diagnosis, HistogramRequest, TopologyCount
from charmtag.selection.settings import Selecting
from charmtag.steps.optimise import OptimiseCuts


@dataclass(frozen=True)
class StepSettings:
    selecting: Selecting
    read: dict[str, dict[str, list[str]]]  # columns, by sample and table
    hidden_table: str | None
    signals: dict[str, str]
    requests: list[HistogramRequest]
    topology_counts: list[TopologyCount]
    data: Origin


@dataclass(frozen=True)
class Diagnose(SignalStage):
    OUTPUTS = {"diagnosis": "results/{analysis}/selected/diagnosis.json"}
    NEEDS = READS_CANDIDATES

    def inputs(self) -> Paths:
        candidates = {sample: self.signal.candidates(sample) for sample in (DATA, INCLUSIVE_MC)}
        return candidates | {"optimised": OptimiseCuts.files(self.signal)}

    def settings(self) -> StepSettings:
        plan = FigurePlan(self.analysis)
        read = {
            sample: {table: sorted(columns) for table, columns in tables.items()}
            for sample, tables in plan.read.items()
        }
        return StepSettings(
            self.analysis.selecting,
            read,
            plan.hidden_table,
            plan.signals,
            plan.requests,
            plan.topology_counts,
            self.signal.origin,
        )


def run(job: Job[StepSettings]) -> None:
    from charmtag.formats.trees import open_root
    from charmtag.selection.batches import whole_events

    optimised = read_json(job.input("optimised"))["cuts"] if job.inputs["optimised"] else {}
    selections, cuts, mode_ids, energies = job.settings.selecting
    diagnosis = Diagnosis(
        Selector(cuts, mode_ids, energies, optimised),
        selections,
        job.settings.signals,
        job.settings.requests,
        job.settings.topology_counts,
    )
    for sample, columns in job.settings.read.items():
        hidden = job.settings.hidden_table if sample == DATA else None
        tables = [name for name in columns if name != hidden]
        for path in job.inputs[sample] if tables else ():
            with open_root(path) as file:
                trees = {name: file.tree(name) for name in tables}
                for batch in whole_events(trees, columns, dict.fromkeys(trees, dict)):
                    diagnosis.add(sample, batch, hidden)
    write_json(job.output("diagnosis"), {"data": job.settings.data, **diagnosis.content()})
