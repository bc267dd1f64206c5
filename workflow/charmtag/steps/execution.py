"""Running a step so that it reads no damaged file and leaves no half-written one."""

import importlib
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from charmtag.core.atomic import atomic_path, remove_leftovers
from charmtag.formats.checksums import stamp
from charmtag.steps.job import Job
from charmtag.steps.provenance import provenance


def execute(step: str, job: Job) -> None:
    record = provenance(step, job)
    with ExitStack() as finishing:
        scratch: dict[str, list[Path]] = {}
        for name, paths in job.outputs.items():
            for path in paths:
                remove_leftovers(path)
            scratch[name] = [finishing.enter_context(atomic_path(path)) for path in paths]
        importlib.import_module(f"charmtag.steps.{step}").run(replace(job, outputs=scratch))
        for paths in scratch.values():
            for path in paths:
                stamp(path, record)
