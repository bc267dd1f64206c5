"""Runs one step: python -m charmtag.steps STEP SETTINGS --input NAME FILE... --output ...."""

import argparse
import hashlib
import json
import resource
import sys
import time
from itertools import chain
from pathlib import Path
from typing import Any

from charmtag.core.errors import FINISHED, StorageError, exit_on_error
from charmtag.core.memory import keep_freed_memory
from charmtag.formats.recipes import recipe_of
from charmtag.pipeline.execution import execute
from charmtag.pipeline.job import Job
from charmtag.results.blinding_phrases import restored


def _settings(path: Path) -> Any:
    """The name of the file starts with the hash of its content."""
    content = path.read_bytes()
    if not hashlib.sha256(content).hexdigest().startswith(path.name.partition(".")[0]):
        raise StorageError(f"{path}: is damaged; delete it and run the workflow again")
    return restored(json.loads(content))


def run_step(words: list[str]) -> None:
    """`words` are the command's arguments. A failure ends the process."""
    start = time.monotonic()
    parser = argparse.ArgumentParser("python -m charmtag.steps", description=__doc__)
    parser.add_argument("step")
    parser.add_argument("settings", type=Path)
    parser.add_argument("--code", default="")
    parser.add_argument("--input", nargs="+", action="append", default=[])
    parser.add_argument("--output", nargs="+", action="append", default=[])
    arguments = parser.parse_args(words)
    keep_freed_memory()
    with exit_on_error():
        inputs = {name: [Path(path) for path in paths] for name, *paths in arguments.input}
        job = Job(
            step=arguments.step,
            settings=_settings(arguments.settings),
            inputs=inputs,
            outputs={name: [Path(path) for path in paths] for name, *paths in arguments.output},
            code=arguments.code,
            recipe=recipe_of(arguments.settings, arguments.code, chain(*inputs.values())),
        )
        execute(job)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    sys.stdout.flush()
    print(
        f"{FINISHED} {arguments.step} in {time.monotonic() - start:.1f} s with {megabytes:.0f} MB",
        file=sys.stderr,
        flush=True,
    )
