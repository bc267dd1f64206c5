"""Running a step so that it reads no damaged file and leaves no half-written one."""

import importlib
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from charmtag.core.atomic import atomic_path, remove_leftovers
from charmtag.formats.checksums import stamp
from charmtag.pipeline.job import Job
from charmtag.pipeline.provenance import provenance
from charmtag.settings.documents import Tree


@cache
def settings_schema(step_settings: type) -> TypeAdapter[Any]:
    return TypeAdapter(step_settings)


def execute(job: Job[Tree]) -> None:
    record, step = provenance(job), importlib.import_module(f"charmtag.steps.{job.step}")
    settings = settings_schema(step.StepSettings).validate_python(job.settings)
    with ExitStack() as finishing:
        scratch: dict[str, list[Path]] = {}
        for name, paths in job.outputs.items():
            for path in paths:
                remove_leftovers(path)
            scratch[name] = [finishing.enter_context(atomic_path(path)) for path in paths]
        step.run(replace(job, settings=settings, outputs=scratch))
        for paths in scratch.values():
            for path in paths:
                stamp(path, record)
