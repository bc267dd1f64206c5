"""The declaration of a step, from which its rule and the plan of each variation are made.

Every module in charmtag.steps has three parts:

- `StepSettings`, the step's share of the configuration. A step reruns when that changes.
- A subclass of `Stage`, which makes those settings, and names the files, columns and resources.
- `run`, which loads, calls and saves. It imports slow libraries itself, because the Snakefile
  imports every step.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, cast

from pydantic_core import to_jsonable_python

from charmtag.config.analysis import Analysis
from charmtag.config.columns import Use
from charmtag.location import PACKAGE
from charmtag.pipeline.code_hash import code_hash
from charmtag.pipeline.job import Job
from charmtag.pipeline.resources import SMALL, Need
from charmtag.pipeline.signals import Pipeline, Signal
from charmtag.settings.documents import Tree

Paths = Mapping[str, Sequence[str]]  # by the name of an input or an output
Part = Literal["amplitude", "branching", "both"]


@dataclass(frozen=True)
class Stage:
    """A subclass declares a step, and an instance is one of its jobs.

    The first field says what the job belongs to, and the others are its rule's wildcards.
    `OUTPUTS` gives each output's path with those wildcards. A folder's path ends with a slash.
    """

    OUTPUTS: ClassVar[dict[str, str]]
    NEEDS: ClassVar[Need] = SMALL

    @classmethod
    def of(cls, pipeline: Pipeline, wildcards: Mapping[str, str]) -> Self:
        """Return the job that a rule's wildcards stand for."""
        return cls._within(pipeline, wildcards)

    @classmethod
    def _within(cls, scope: Pipeline | Signal, wildcards: Mapping[str, str]) -> Self:
        declared: list[Any] = [item for item in fields(cls) if item.name in wildcards]
        converted = {item.name: item.type(wildcards[item.name]) for item in declared}
        return cast(Callable[..., Self], cls)(scope, **converted)

    @property
    def wildcards(self) -> dict[str, object]:
        return {item.name: getattr(self, item.name) for item in fields(self)[1:]}

    @property
    def step(self) -> str:
        """The name of the module whose `run` does the job."""
        return type(self).__module__.rpartition(".")[2]

    def inputs(self) -> Paths:
        """Return the files that the job reads. An input that an analysis lacks is empty."""
        return {}

    def settings(self) -> object:
        """Return the job's `StepSettings`."""
        raise NotImplementedError

    def output(self, name: str | None = None) -> str:
        """Return the path of one output, by default the first."""
        return self._path(self.OUTPUTS[name or next(iter(self.OUTPUTS))].rstrip("/"))

    def _path(self, pattern: str) -> str:
        return pattern.format(**self.wildcards)

    def job(self, settings: object = None, inputs: Paths | None = None) -> Job[Tree]:
        """Return the job as `execute` takes it, if need be with other settings and inputs."""
        return Job(
            self.step,
            to_jsonable_python(settings or self.settings()),
            {name: [*map(Path, paths)] for name, paths in (inputs or self.inputs()).items()},
            {name: [Path(self.output(name))] for name in self.OUTPUTS},
            code_hash(self.step),
        )


@dataclass(frozen=True)
class SignalStage(Stage):
    """A stage of one signal. Its rule's wildcard `analysis` is that signal's folder."""

    signal: Signal

    # Whether its first output is a `StageResults`, which goes on to the summary.
    HAS_RESULTS: ClassVar[bool] = False

    @classmethod
    def of(cls, pipeline: Pipeline, wildcards: Mapping[str, str]) -> Self:
        return cls._within(pipeline.signals[wildcards["analysis"]], wildcards)

    @classmethod
    def jobs(cls, signal: Signal) -> Sequence[Self]:
        """Return the jobs that a signal has of this stage. There may be none."""
        return [cls(signal)]

    @classmethod
    def files_of_partners(cls, signal: Signal) -> list[str]:
        """Return the `files` of the signals that are fitted together with this one."""
        return [path for partner in signal.partners for path in cls.files(partner)]

    @classmethod
    def files(cls, signal: Signal, name: str | None = None) -> list[str]:
        """Return one output of each of a signal's jobs, as the input of a later stage."""
        return [job.output(name) for job in cls.jobs(signal)]

    @classmethod
    def columns(cls, analysis: Analysis, sample: str) -> Iterator[Use]:
        """Yield the formulas that it evaluates on a sample's selected candidates.

        The selection keeps their columns, and a missing one is refused before any job starts.
        """
        yield from ()

    @property
    def analysis(self) -> Analysis:
        return self.signal.analysis

    def _path(self, pattern: str) -> str:
        return pattern.format(analysis=self.signal.folder, **self.wildcards)


@dataclass(frozen=True)
class VariedStage(SignalStage):
    """A stage between the candidates and the results, which a variation repeats if it must."""

    IS_IN_CHECKS: ClassVar[bool] = True  # whether the parts of a consistency check repeat it too

    @property
    def part(self) -> Part:
        """The result that the job serves. A variation may be limited to one of them."""
        return "both"

    @property
    def label(self) -> str:
        return " ".join([self.step, *map(str, self.wildcards.values())])

    def differs_from(self, nominal: Self, has_new_input: bool) -> bool:
        """Whether a variation must repeat this job, or can read the nominal one's outputs."""
        return has_new_input or not are_equal(self.settings(), nominal.settings())

    def job_in_variation(self, nominal: Signal) -> tuple[Job[Tree], Paths]:
        """Return the job as a variation repeats it, and any nominal results that speed it up."""
        return self.job(), {}


@dataclass(frozen=True)
class OverviewStage(Stage):
    """A stage that gathers all analyses. After a failed run it runs without the `failures`.

    Those give, for each analysis that is not up to date, the reasons.
    """

    pipeline: Pipeline
    failures: dict[str, list[str]] = field(default_factory=dict)

    @property
    def analyses(self) -> list[str]:
        return [name for name in self.pipeline.project.analyses if name not in self.failures]


def result_files(signal: Signal, base: type[SignalStage]) -> list[str]:
    stages = (stage for stage in declared_stages() if issubclass(stage, base))
    return [path for stage in stages if stage.HAS_RESULTS for path in stage.files(signal)]


def are_equal(settings: object, others: object) -> bool:
    """Compare settings as a step would get them."""
    return bool(to_jsonable_python(settings) == to_jsonable_python(others))


@cache
def declared_stages() -> list[type[Stage]]:
    """Return the stages of all modules in charmtag.steps, so that no list has to name them."""
    names = (module.name for module in pkgutil.iter_modules([str(PACKAGE / "steps")]))
    modules = [importlib.import_module(f"charmtag.steps.{n}") for n in names if n != "__main__"]
    return [
        member
        for module in modules
        for member in vars(module).values()
        if isinstance(member, type)
        and issubclass(member, Stage)
        and member.__module__ == module.__name__
    ]
