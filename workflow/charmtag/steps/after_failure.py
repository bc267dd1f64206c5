"""After a failed run: the report and the exports of the analyses that are up to date.

Snakemake starts no job whose inputs failed, and would leave the last run's numbers standing.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from charmtag.core.errors import FitError, InputError, warn
from charmtag.pipeline import export_slices
from charmtag.pipeline.failures import causes
from charmtag.pipeline.slices import Slices
from charmtag.pipeline.snakemake_hooks import is_ours
from charmtag.steps.job import Job


def after_failure(workflow: Any, share: Slices) -> None:
    """`workflow` is Snakemake's."""
    failed = {log: why for job in workflow.scheduler.failed for log, why in causes(job.log).items()}
    unfinished = list(workflow.dag.needrun_jobs())
    missing = [Path(path) for job in unfinished for path in job.output]
    failures = _by_analysis(share, missing, failed)
    if failures:
        _write_the_healthy_ones(workflow, share, unfinished, failures)
    if failed:
        lines = sorted(f"  {log}: {why}" for log, why in failed.items())
        print("These jobs failed:", *lines, sep="\n", file=sys.stderr)


def _by_analysis(
    share: Slices, missing: Sequence[Path], failed: Mapping[str, str]
) -> dict[str, list[str]]:
    """Return why each analysis has outputs that are still to be made."""
    found = {}
    for name in share.project.analyses:
        if any(path.is_relative_to(f"results/{name}") for path in missing):
            signals = share.project.signals_of(name).values()
            folders = (f"logs/{name}/", *(f"logs/datasets/{own.dataset}/" for own in signals))
            own = [
                f"{log}: {why}" for log, why in sorted(failed.items()) if log.startswith(folders)
            ]
            found[name] = own or ["the run ended before it was finished"]
    return found


def _write_the_healthy_ones(
    workflow: Any, share: Slices, unfinished: Sequence[Any], failures: Mapping[str, list[str]]
) -> None:
    healthy = [name for name in share.project.analyses if name not in failures]
    steps_by_output = {
        "page": ("report", share.report(healthy)),
        "note": ("export", export_slices.export(share.project, healthy)),
    }
    for job in filter(is_ours, unfinished):
        for output in steps_by_output.keys() & job.output.keys():
            step, settings = steps_by_output[output]
            workflow.persistence.cleanup(job)  # so that the next run writes them whole again
            _run_without(step, job, settings | {"failures": failures})


def _run_without(step: str, job: Any, settings: Mapping[str, Any]) -> None:
    """Run one of Snakemake's jobs here, without the inputs that belong to the `failures`."""
    from charmtag.steps.execution import execute  # only a failed run needs its imports

    inputs = {
        key: [path for path in map(Path, paths) if path.parts[1] not in settings["failures"]]
        for key, paths in job.input.items()
        if key != "plots"
    }
    outputs = {key: [Path(path)] for key, path in job.output.items()}
    try:
        execute(step, Job(json.loads(to_json(settings)), inputs, outputs, job.params.code))
    except (InputError, FitError) as error:
        warn(f"the {step} still holds an earlier run's numbers, and cannot be written: {error}")
