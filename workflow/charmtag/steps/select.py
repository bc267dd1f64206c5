"""Apply every selection to one sample."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

from charmtag.expressions import warning_of_differences
from charmtag.formats.candidates import DATA, SAMPLES, input_name
from charmtag.formats.results import read_json, write_json, write_tables
from charmtag.pipeline.columns import reading_of, sample_columns
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import READS_CANDIDATES
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import Paths, VariedStage, are_equal
from charmtag.selection.cuts import Selector
from charmtag.selection.settings import Reading, Selecting
from charmtag.steps.optimise import OptimiseCuts


@dataclass(frozen=True)
class StepSettings:
    selecting: Selecting
    reading: Reading
    hidden_table: str | None  # its cut-flows would show a blind signal


@dataclass(frozen=True)
class Select(VariedStage):
    sample: str

    OUTPUTS = {
        "selected": "results/{analysis}/selected/{sample}.npz",
        "cut_flow": "results/{analysis}/selected/{sample}_cut_flow.json",
    }
    NEEDS = READS_CANDIDATES

    @classmethod
    def jobs(cls, signal: Signal) -> list[Self]:
        return [cls(signal, sample) for sample in signal.analysis.samples]

    @classmethod
    def tables(cls, signal: Signal, samples: Collection[str]) -> dict[str, list[str]]:
        """Return the selected candidates of these samples, as the inputs of a later stage."""
        given = {input_name(name): [cls(signal, name).output()] for name in sorted(samples)}
        return {name: [] for name in SAMPLES} | given

    def inputs(self) -> Paths:
        signal = self.signal
        return {
            "candidates": signal.candidates(self.sample),
            "optimised": OptimiseCuts.files(signal),
        }

    def settings(self) -> StepSettings:
        is_blind = self.sample == DATA and self.signal.blinding
        return StepSettings(
            self.analysis.selecting,
            reading_of(self.signal, self.sample, sample_columns(self.analysis, self.sample)),
            self.analysis.signal_table if is_blind else None,
        )

    def differs_from(self, nominal: Self, has_new_input: bool) -> bool:
        """The nominal selection also serves a variation that needs fewer columns."""
        before, after = nominal.settings(), self.settings()
        kept, needed = before.reading.kept, after.reading.kept
        if all({*columns} <= {*kept.get(name, [])} for name, columns in needed.items()):
            reading = before.reading._replace(read=after.reading.read, kept=needed)
            before = replace(before, reading=reading)
        return has_new_input or not are_equal(before, after)


def run(job: Job[StepSettings]) -> None:
    from charmtag.selection.files import select_files

    optimised = read_json(job.input("optimised"))["cuts"] if job.inputs["optimised"] else {}
    (selections, cuts, mode_ids, energies), reading = job.settings.selecting, job.settings.reading
    selector = Selector(cuts, mode_ids, energies, optimised)
    with warning_of_differences(f"the cuts on {reading.sample}"):
        tables, selection = select_files(job.inputs["candidates"], reading, selector, selections)
    write_tables(job.output("selected"), tables)
    flows = {
        name: flow
        for name, flow in selection.cut_flows().items()
        if selections[name].table != job.settings.hidden_table
    }
    write_json(job.output("cut_flow"), {"sample": reading.sample, "selections": flows})
