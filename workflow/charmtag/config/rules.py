"""What the Snakemake rules need: a step's settings, the hash of its code, and its command."""

import hashlib
import json
import re
import shlex
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from charmtag.amplitude.custom import source_of
from charmtag.errors import exit_on_error
from charmtag.formats.results import write_text
from charmtag.location import PACKAGE

Result = TypeVar("Result")
_FOLDER = Path(".snakemake", "settings")


def settings(share: Callable[..., dict[str, Any]]) -> Callable[[Any], str]:
    """Return a params function: the path of a file that holds the share, named by its hash.

    Keys keep their order, since that of cuts and amplitudes matters.
    """

    def path_for(wildcards: Any) -> str:
        text = json.dumps(to_jsonable_python(share(**dict(wildcards.items()))))
        digest = hashlib.sha256(text.encode())
        for function in re.findall(r'"function": ("[^"]*")', text):  # a user's own lineshapes
            digest.update(source_of(json.loads(function)).read_bytes())
        path = _FOLDER / f"{digest.hexdigest()[:20]}.json"
        if not path.is_file():
            write_text(path, text)
        return str(path)

    return path_for


def refusing(function: Callable[..., Result]) -> Callable[[Any], Result]:
    """Return an input function that takes wildcards by name, and whose errors are one message."""

    def of_wildcards(wildcards: Any) -> Result:
        with exit_on_error():
            return function(**dict(wildcards.items()))

    return of_wildcards


def _literal(path: Path | str) -> str:
    """Quote a path for the shell, and keep Snakemake from reading its braces as fields."""
    return shlex.quote(str(path)).replace("{", "{{").replace("}", "}}")


def step(name: str, inputs: Sequence[str], outputs: Sequence[str]) -> str:
    """Return the command that runs a step on the rule's named inputs and outputs."""
    words = [
        f"NUMBA_NUM_THREADS={{threads}} PYTHONPATH={_literal(PACKAGE.parent)}",
        # Without -P, a user's own select.py or random.py would stand in for Python's.
        f"{_literal(sys.executable)} -P -m charmtag.steps {name} {{params.settings}}",
        *(f"--input {key} {{input.{key}:q}}" for key in inputs),
        *(f"--output {key} {{output.{key}:q}}" for key in outputs),
        "2>&1 | tee {log:q} >&2",
    ]
    return " ".join(words)
