"""Runs one step: python -m charmtag.steps STEP SETTINGS --input NAME FILE... --output ...."""

import argparse
import importlib
import json
import os
import sys
from pathlib import Path

from charmtag.errors import exit_on_error
from charmtag.memory import keep_freed_memory
from charmtag.steps.job import Job


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step")
    parser.add_argument("settings", type=Path)
    parser.add_argument("--input", nargs="+", action="append", default=[])
    parser.add_argument("--output", nargs="+", action="append", default=[])
    arguments = parser.parse_args()
    job = Job(
        settings=json.loads(arguments.settings.read_text(encoding="utf-8")),
        inputs={name: [Path(path) for path in paths] for name, *paths in arguments.input},
        outputs={name: [Path(path) for path in paths] for name, *paths in arguments.output},
    )
    keep_freed_memory()
    with exit_on_error():
        importlib.import_module(f"charmtag.steps.{arguments.step}").run(job)
    # Every output is closed. Taking numba and matplotlib apart would take longer than many a step.
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
