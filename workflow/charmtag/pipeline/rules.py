"""A stage's declaration in the form that Snakemake's rules take."""

import hashlib
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python
from snakemake.io import ancient, directory
from snakemake.settings.types import DeploymentMethod

from charmtag.core.errors import exit_on_error
from charmtag.formats.results import write_text
from charmtag.location import PACKAGE
from charmtag.pipeline.code_hash import code_hash
from charmtag.pipeline.job import USERS_FILES
from charmtag.pipeline.launch.client import ADDRESS
from charmtag.pipeline.launch.starting import start_server
from charmtag.pipeline.signals import Pipeline
from charmtag.pipeline.stage import Stage
from charmtag.results.blinding_phrases import moved_to_the_environment
from charmtag.settings.functions import sources_in

Result = TypeVar("Result")
_FOLDER = Path(".snakemake", "settings")
# The results of a threaded BLAS depend on the number of threads; those of our own do not.
_ONE_BLAS_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# The shell command of every rule.
STEP = " ".join(
    [
        "CHARMTAG_THREADS={threads}",
        *(f"{name}={value}" for name, value in _ONE_BLAS_THREAD.items()),
        'PYTHONPATH="${{CHARMTAG_PATH-}}"',
        # Without -P, a user's own select.py or random.py would stand in for Python's.
        '"${{CHARMTAG_PYTHON-python}}" -P -m charmtag.steps',
        "{params.step} {params.settings} --code {params.code} {params.files:q}",
        "2>&1 | tee {log:q} >&2",
    ]
)


def prepare_steps(workflow: Any) -> None:
    """Tell the jobs of Snakemake's `workflow` how to start their steps.

    Paths stay out of the commands, or Snakemake would run all again once they had moved.
    """
    python = "python" if uses_conda(workflow) else sys.executable
    os.environ.update(CHARMTAG_PYTHON=python, CHARMTAG_PATH=str(PACKAGE.parent))
    if workflow.is_main_process and not workflow.deployment_settings.deployment_method:
        start_server(os.environ | _ONE_BLAS_THREAD | {"PYTHONPATH": str(PACKAGE.parent)})
    else:  # a job on a cluster may have inherited the address, but must use its own cores
        os.environ.pop(ADDRESS, None)


def uses_conda(workflow: Any) -> bool:
    return DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method


def settings_file(settings: object) -> str:
    """Write a job's settings to a file that is named by their hash, and return its path.

    A second hash is that of the user's own functions. Keys keep their order, which is that of the
    rows in tables.
    """
    content = to_jsonable_python(settings)
    text = json.dumps(moved_to_the_environment(content))
    functions = b"".join(path.read_bytes() for path in sources_in(content))
    hashes = (hashlib.sha256(part).hexdigest()[:20] for part in (text.encode(), functions) if part)
    path = _FOLDER / f"{'.'.join(hashes)}.json"
    if not path.is_file():
        write_text(path, text)
    return str(path)


def outputs(stage: type[Stage]) -> dict[str, str]:
    return {
        name: directory(pattern.rstrip("/")) if pattern.endswith("/") else pattern
        for name, pattern in stage.OUTPUTS.items()
    }


def _file_options(wildcards: Any, input: Any, output: Any) -> list[str]:
    """Snakemake passes these arguments by name. It has moved the files if a job runs elsewhere."""
    return [
        word
        for option, files in {"--input": input, "--output": output}.items()
        for name, paths in files.items()
        for word in (option, name, *map(str, [paths] if isinstance(paths, str) else paths))
    ]


class RuleParts:
    """The parts of a rule that depend on its wildcards, as functions that Snakemake calls.

    `fixed` gives those fields of a stage that are no wildcards of its rule.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    def _of_job(
        self, stage: type[Stage], fixed: dict[str, str], part: Callable[[Stage], Result]
    ) -> Callable[[Any], Result]:
        def of_wildcards(wildcards: Any) -> Result:
            with exit_on_error():
                return part(stage.of(self._pipeline, dict(wildcards.items()) | fixed))

        return of_wildcards

    def inputs(self, stage: type[Stage], **fixed: str) -> Callable[[Any], dict[str, list[str]]]:
        def named_files(job: Stage) -> dict[str, list[str]]:
            return {
                name: [ancient(path) if name == USERS_FILES else path for path in paths]
                for name, paths in job.inputs().items()
            }

        return self._of_job(stage, fixed, named_files)

    def parameters(self, stage: type[Stage], **fixed: str) -> dict[str, Callable[..., Any]]:
        """Return the `params` that `STEP` needs. A job reruns when its settings or code change."""
        return {
            "step": self._of_job(stage, fixed, lambda job: job.step),
            "settings": self._of_job(stage, fixed, lambda job: settings_file(job.settings())),
            "code": self._of_job(stage, fixed, lambda job: code_hash(job.step)),
            "files": _file_options,
        }
