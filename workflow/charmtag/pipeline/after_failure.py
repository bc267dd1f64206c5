"""After a failed run: its causes, and the report and exports of the analyses that are up to date.

Snakemake starts no job whose inputs failed, and would leave the last run's numbers standing.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from charmtag.config.project import Project
from charmtag.core.errors import FINISHED, FitError, InputError, warn
from charmtag.pipeline.execution import execute
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.stage import OverviewStage, declared_stages

_SILENT = "ended without a message: it was killed, cancelled or held, or the disk is full"


def _cause(lines: list[str]) -> str | None:
    if errors := [line for line in lines if line.startswith("error: ")]:
        return errors[-1].removeprefix("error: ")
    return lines[-1] if "Traceback (most recent call last):" in lines else None


def causes(logs: Iterable[str]) -> dict[str, str]:
    """Return why a job failed. It may be a group of steps, of which some finished or never ran."""
    lines = {
        log: Path(log).read_text("utf-8", "replace").splitlines() if Path(log).is_file() else []
        for log in sorted(logs)
    }
    unfinished = [
        log for log, text in lines.items() if not (text and text[-1].startswith(FINISHED))
    ]
    stated = {log: cause for log in unfinished if (cause := _cause(lines[log]))}
    return stated or dict.fromkeys((unfinished or [*lines])[:1], _SILENT)


def after_failure(workflow: Any, pipeline: Pipeline) -> None:
    """`workflow` is Snakemake's."""
    failed = {log: why for job in workflow.scheduler.failed for log, why in causes(job.log).items()}
    unfinished = {str(path): job for job in workflow.dag.needrun_jobs() for path in job.output}
    if failures := _by_analysis(pipeline.project, [*map(Path, unfinished)], failed):
        for stage in declared_stages():
            if issubclass(stage, OverviewStage):
                overview = stage(pipeline, failures)
                if job := unfinished.get(overview.output()):
                    workflow.persistence.cleanup(job)  # so that the next run writes it whole again
                    _run_here(overview)
    if failed:
        lines = sorted(f"  {log}: {why}" for log, why in failed.items())
        print("These jobs failed:", *lines, sep="\n", file=sys.stderr)


def _by_analysis(
    project: Project, missing: Sequence[Path], failed: Mapping[str, str]
) -> dict[str, list[str]]:
    """Return why each analysis has outputs that are still to be made."""
    failures = {}
    for name in project.analyses:
        if any(path.is_relative_to(f"results/{name}") for path in missing):
            datasets = (analysis.dataset for analysis in project.signals_of(name).values())
            folders = (f"logs/{name}/", *(f"logs/datasets/{dataset}/" for dataset in datasets))
            reasons = [
                f"{log}: {why}" for log, why in sorted(failed.items()) if log.startswith(folders)
            ]
            failures[name] = reasons or ["the run ended before it was finished"]
    return failures


def _run_here(overview: OverviewStage) -> None:
    try:
        execute(overview.job())
    except (InputError, FitError) as error:
        warn(
            f"the {overview.step} still holds an earlier run's numbers, and cannot be written: "
            f"{error}"
        )
