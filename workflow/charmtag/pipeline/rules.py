"""What the Snakemake rules need: a step's settings, the hash of its code, and its command."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from charmtag.amplitude.lineshapes.custom import sources_in
from charmtag.core.errors import exit_on_error
from charmtag.formats.results import write_text
from charmtag.location import PACKAGE
from charmtag.results.blinding_phrases import moved_to_the_environment

Result = TypeVar("Result")
_FOLDER = Path(".snakemake", "settings")


def settings(share: Callable[..., dict[str, Any]]) -> Callable[[Any], str]:
    """Return a params function: the path of a file that holds the share, named by its hash.

    A second hash is that of the user's own lineshapes. Keys keep their order, which is that of
    the rows in tables.
    """

    def path_for(wildcards: Any) -> str:
        content = to_jsonable_python(share(**dict(wildcards.items())))
        text = json.dumps(moved_to_the_environment(content))
        lineshapes = b"".join(path.read_bytes() for path in sources_in(content))
        hashes = (
            hashlib.sha256(own).hexdigest()[:20] for own in (text.encode(), lineshapes) if own
        )
        path = _FOLDER / f"{'.'.join(hashes)}.json"
        if not path.is_file():
            with exit_on_error():
                write_text(path, text)
        return str(path)

    return path_for


def refusing(function: Callable[..., Result]) -> Callable[[Any], Result]:
    """Return an input function that takes wildcards by name, and whose errors are one message."""

    def of_wildcards(wildcards: Any) -> Result:
        with exit_on_error():
            return function(**dict(wildcards.items()))

    return of_wildcards


def run_steps_with(python: str) -> None:
    """Paths stay out of the commands, or Snakemake would run all again once they had moved."""
    os.environ.update(CHARMTAG_PYTHON=python, CHARMTAG_PATH=str(PACKAGE.parent))


def step_command(name: str, inputs: Sequence[str], outputs: Sequence[str]) -> str:
    """Return the command that runs a step on the rule's named inputs and outputs."""
    words = [
        # The results of a threaded BLAS depend on the number of threads; those of our own do not.
        "CHARMTAG_THREADS={threads} OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1",
        'PYTHONPATH="${{CHARMTAG_PATH-}}"',
        # Without -P, a user's own select.py or random.py would stand in for Python's.
        '"${{CHARMTAG_PYTHON-python}}"',
        f"-P -m charmtag.steps {name}",
        "{params.settings} --code {params.code}",
        *(f"--input {key} {{input.{key}:q}}" for key in inputs),
        *(f"--output {key} {{output.{key}:q}}" for key in outputs),
        "2>&1 | tee {log:q} >&2",
    ]
    return " ".join(words)
