"""Which stages a variation repeats. For all others it reads the nominal files."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from charmtag.config.analysis import Analysis
from charmtag.core.errors import SettingError
from charmtag.formats.candidates import BACKGROUND_MC, SIGNAL_MC
from charmtag.pipeline.job import Job
from charmtag.pipeline.signals import Signal
from charmtag.pipeline.stage import VariedStage, are_equal, declared_stages
from charmtag.settings.documents import Tree
from charmtag.systematics.expansion import Variation

_FIXED = ("signal", "dataset", "reconstruction", "tag_modes")
_OF_THE_SUMMARY = ("constants", "form_factors", "derived")  # no variation evaluates them
_SOURCES = (SIGNAL_MC, BACKGROUND_MC, "ntuples", "amplitude")  # they decide the candidates


def varied_stages(signal: Signal) -> list[VariedStage]:
    """Return a signal's jobs from the candidates to the results, in an order that can run."""
    stages = [stage for stage in declared_stages() if issubclass(stage, VariedStage)]
    jobs = [job for stage in stages for job in stage.jobs(signal)]
    makers = {job.output(name): job.step for job in jobs for name in job.OUTPUTS}
    readers: dict[str, set[str]] = {job.step: set() for job in jobs}
    for job in jobs:
        for path in makers.keys() & set[str]().union(*job.inputs().values()):
            readers[makers[path]].add(job.step)

    @cache
    def stages_after(step: str) -> int:
        return max((1 + stages_after(reader) for reader in readers[step]), default=0)

    return sorted(jobs, key=lambda job: -stages_after(job.step))


class VariationPlan:
    """Raises SettingError for a variation that changes nothing, or that needs the raw data.

    Attributes:
        nominal, varied: the signal without and with the variation.
        candidates: the signal that makes the variation's own candidates, of its `new_samples`.
        stages: the jobs that it repeats.
    """

    def __init__(self, nominal: Signal, variation: Variation, varied: Analysis) -> None:
        _refuse_new_data(nominal.analysis, varied)
        self.nominal, self.variation = nominal, variation
        # New candidates are those of the nominal tags and energies, from the same random streams.
        sources = {key: getattr(varied, key) for key in _SOURCES}
        self.candidates = replace(nominal, analysis=nominal.analysis.model_copy(update=sources))
        self.varied = replace(nominal, analysis=varied, source=self.candidates)
        self.new_samples = [sample for sample in varied.samples if self._is_new(sample)]
        self.folder = Path("results", nominal.folder, "variations", variation.name)
        self._new_paths: dict[str, Path] = {}
        for sample in self.new_samples:
            self._move(self.candidates.candidates(sample), self.folder)
        self.stages = self._repeated()
        # Intermediate branching fractions follow from the results, without a stage.
        intermediate = nominal.analysis.branching.intermediate
        if not self.stages and intermediate == varied.branching.intermediate:
            raise SettingError((), "this changes no result; check its keys, its values and affects")

    def _is_new(self, sample: str) -> bool:
        before, after = self.nominal.analysis, self.candidates.analysis
        if before.is_toy:
            return before.forced_samples.get(sample) != after.forced_samples.get(sample)
        return not are_equal(_imported(self.nominal, sample), _imported(self.candidates, sample))

    def _move(self, paths: list[str], folder: Path) -> None:
        home = Path("results", self.nominal.folder)
        self._new_paths |= {path: folder / Path(path).relative_to(home) for path in paths}

    def path(self, nominal_path: str | Path) -> Path:
        """Return the file that stands for a nominal one in the variation. It may be that one."""
        return self._new_paths.get(str(nominal_path), Path(nominal_path))

    def _repeated(self) -> list[VariedStage]:
        nominal_jobs = {job.label: job for job in varied_stages(self.nominal)}
        affects, repeated = self.variation.affects, []
        for job in varied_stages(self.varied):
            if "both" not in (affects, job.part) and affects != job.part:
                continue
            if self.variation.is_check and not job.IS_IN_CHECKS:
                continue
            has_new_input = any(self._new_paths.keys() & paths for paths in job.inputs().values())
            nominal = nominal_jobs.get(job.label)
            if nominal is None or job.differs_from(nominal, has_new_input):
                repeated.append(job)
                self._move([*map(job.output, job.OUTPUTS)], self.folder / "stages")
        return repeated

    @property
    def labels(self) -> list[str]:
        candidates = [f"candidates {sample}" for sample in self.new_samples]
        return candidates + [job.label for job in self.stages]

    def jobs(self) -> list[Job[Tree]]:
        """Return the repeated jobs, each with the variation's files in place of the nominal."""
        jobs = []
        for stage in self.stages:
            job, nominal_inputs = stage.job_in_variation(self.nominal)
            inputs, outputs = (
                {name: [*map(self.path, paths)] for name, paths in files.items()}
                for files in (job.inputs, job.outputs)
            )
            inputs |= {name: [*map(Path, paths)] for name, paths in nominal_inputs.items()}
            jobs.append(replace(job, inputs=inputs, outputs=outputs))
        return jobs


def _imported(signal: Signal, sample: str) -> object:
    """Return all that decides a sample's candidates."""
    analysis = signal.analysis
    given = analysis.ntuples_of(sample).model_dump(exclude={"files", "generated_per"})
    return given, signal.ntuple_jobs[sample], analysis.momenta, analysis.masses


def _refuse_new_data(before: Analysis, after: Analysis) -> None:
    changed = [key for key in _FIXED if getattr(before, key) != getattr(after, key)]
    changed += [
        key for key in ("tags", "energies") if {*getattr(after, key)} - {*getattr(before, key)}
    ]
    if changed:
        raise SettingError(
            (), f"changing {changed[0]} needs the raw events; reconstruct loosely, and vary a cut"
        )
    for key in () if before.is_toy else (SIGNAL_MC, BACKGROUND_MC):
        if getattr(before, key) != getattr(after, key):
            raise SettingError((), f"{key} is for toy data; vary ntuples.{key} instead")
    if len({tuple(one.amplitude.together_with) for one in (before, after) if one.amplitude}) > 1:
        raise SettingError((), "together_with holds for all variations; remove it here")
    if before.blind != after.blind:
        raise SettingError((), "blind holds for all variations; remove it here")
    edges = [{name: b.edges for name, b in one.binned.items()} for one in (before, after)]
    if edges[0] != edges[1]:
        raise SettingError((), "other bins cannot be compared; add them as a second binning")
    for key in (key for key in _OF_THE_SUMMARY if getattr(before, key) != getattr(after, key)):
        raise SettingError(
            (), f"{key} holds for all variations; add a second entry, or give a constant its error"
        )
    for part in sorted(_parts(before) ^ _parts(after)):
        raise SettingError((), f"{part} cannot come or go; make this another analysis")


def _parts(analysis: Analysis) -> set[str]:
    present = {
        "ntuples": analysis.ntuples,
        "amplitude": analysis.amplitude,
        "branching": analysis.has_branching,
    }
    return {*analysis.samples, *(key for key, is_given in present.items() if is_given)}
