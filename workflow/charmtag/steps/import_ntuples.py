"""Turn some of a user's ntuples into candidates."""

from collections.abc import Callable
from dataclasses import dataclass, field

from charmtag.amplitude.model.schema import Model
from charmtag.core.arrays import Array, Table
from charmtag.core.errors import warn
from charmtag.expressions import warning_of_differences
from charmtag.formats.candidates import sample_key
from charmtag.formats.digests import digests_of
from charmtag.importing.reader import Importer
from charmtag.importing.settings import McNtuples
from charmtag.pipeline.job import USERS_FILES, Job
from charmtag.pipeline.resources import READS_CANDIDATES
from charmtag.pipeline.signals import CANDIDATES
from charmtag.pipeline.stage import Paths, SignalStage
from charmtag.pipeline.variations import VariedCandidates
from charmtag.settings.documents import Tree


@dataclass(frozen=True)
class StepSettings:
    sample: str
    ntuples: McNtuples
    first_file: int  # its number within the sample
    momenta: str
    masses: list[float]  # of the daughters
    parent_mass: float
    digests: dict[str, str]
    side_files: dict[str, str]  # their digests
    names: list[str] = field(default_factory=list, kw_only=True)  # of the daughters, for `recoil`


@dataclass(frozen=True)
class ImportNtuples(SignalStage):
    sample: str
    chunk: int

    OUTPUTS = {"candidates": CANDIDATES}
    NEEDS = READS_CANDIDATES

    @property
    def _generating_model(self) -> Model | None:
        return getattr(self.analysis.ntuples_of(self.sample), "generated_with", None)

    @property
    def step(self) -> str:
        return "import_modelled_ntuples" if self._generating_model else "import_ntuples"

    def inputs(self) -> Paths:
        return {USERS_FILES: [*map(str, self.signal.ntuple_jobs[self.sample][self.chunk])]}

    def settings(self) -> object:
        analysis, jobs = self.analysis, self.signal.ntuple_jobs[self.sample]
        given, paths = analysis.ntuples_of(self.sample), jobs[self.chunk]
        # The files are the job's inputs; the patterns that found them do not matter.
        layouts: Tree = {key: value for key, value in given if key in McNtuples.model_fields}
        layouts["files"] = ["*"]
        settings = StepSettings(
            self.sample,
            McNtuples.model_construct(**layouts),
            sum(map(len, jobs[: self.chunk])),
            analysis.momenta,
            *analysis.masses,
            names=list(analysis.decay.daughters),
            digests=digests_of(paths),
            side_files=digests_of(given.side_paths(paths)),
        )
        if model := self._generating_model:
            from charmtag.steps import import_modelled_ntuples  # which imports this module

            return import_modelled_ntuples.StepSettings(**vars(settings), generated_with=model)
        return settings


@dataclass(frozen=True)
class ImportVariedNtuples(VariedCandidates, ImportNtuples):
    OUTPUTS = {
        "candidates": "results/{analysis}/variations/{variation}/candidates/{sample}/{chunk}.root"
    }


def run(job: Job[StepSettings], density: Callable[[Table], Array] | None = None) -> None:
    from charmtag.formats.trees import write_root

    settings = job.settings
    importer = Importer(
        settings.ntuples,
        settings.momenta,
        settings.masses,
        settings.parent_mass,
        density,
        names=settings.names,
    )
    with (
        write_root(job.output("candidates")) as writer,
        warning_of_differences(f"ntuples.{sample_key(settings.sample)}"),
    ):
        for number, path in enumerate(job.inputs[USERS_FILES], settings.first_file):
            for name, table in importer.read(path, number):
                writer.gather(name, table)
        for note in importer.finish():
            warn(note)
