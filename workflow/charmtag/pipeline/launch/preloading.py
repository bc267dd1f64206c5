"""What the step server loads ahead of its jobs. None of it depends on a job's settings or files."""

import ast
import importlib
import inspect
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from charmtag.physics.particles import species
from charmtag.pipeline.execution import settings_schema
from charmtag.pipeline.provenance import library_versions

# A user's own function may import any library, and one that starts threads cannot be forked.
_SAFE_TO_FORK = {"charmtag", "numpy", "scipy", "numba", "iminuit", "uproot", "awkward", "pydantic"}
_SAFE_TO_FORK |= {"matplotlib", "mplhep", "fontTools", "PIL"}
_LONGEST_REPORT = 2**17  # bytes


class Preloader:
    """Loads what a step names, and what earlier jobs turned out to import on their way."""

    def __init__(self) -> None:
        self._from_jobs, self._to_server = socket.socketpair(type=socket.SOCK_DGRAM)
        self._from_jobs.setblocking(False)
        self._to_server.setblocking(False)
        self._reported: dict[str, list[str]] = {}

    def load_for(self, step: str) -> None:
        """Call this in the server. Whatever fails here fails again in the job, which reports it."""
        with suppress(BlockingIOError):
            while True:
                sender, *modules = self._from_jobs.recv(_LONGEST_REPORT).decode().split()
                self._reported.setdefault(sender, []).extend(modules)
        with suppress(Exception):
            _load_step(step)
        for name in self._reported.pop(step, ()):
            with suppress(Exception):
                importlib.import_module(name)

    @contextmanager
    def reporting_imports(self, step: str) -> Iterator[None]:
        """Call this in a job, around its step."""
        before = set(sys.modules)
        yield
        new = (name for name in list(sys.modules) if name not in before)
        safe = [name for name in new if name.partition(".")[0] in _SAFE_TO_FORK]
        with suppress(OSError):
            self._to_server.send(" ".join([step, *safe]).encode())


@cache
def _load_step(step: str) -> None:
    library_versions()
    species("pi+")  # reads the particle table
    module = importlib.import_module(f"charmtag.steps.{step}")
    settings_schema(module.StepSettings)
    for statement in ast.walk(ast.parse(inspect.getsource(module.run))):
        if isinstance(statement, ast.ImportFrom) and statement.module:
            __import__(statement.module, fromlist=[alias.name for alias in statement.names])
