"""What the step server loads ahead of its jobs. None of it depends on a job's settings or files."""

import ast
import importlib
import inspect
import pickle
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
_LONGEST_REPORT = 2**18  # bytes
Kernel = tuple[str, str, tuple[object, ...]]  # its module, its name and its arguments' types


class Preloader:
    """Loads what a step names, and the modules and kernels that earlier jobs turned out to need."""

    def __init__(self) -> None:
        self._from_jobs, self._to_server = socket.socketpair(type=socket.SOCK_DGRAM)
        self._from_jobs.setblocking(False)
        self._to_server.setblocking(False)

    def load_for(self, step: str) -> None:
        """Call this in the server. Whatever fails here fails again in the job, which reports it."""
        with suppress(Exception):
            _load_step(step)
        with suppress(BlockingIOError):
            while report := self._from_jobs.recv(_LONGEST_REPORT):
                with suppress(Exception):
                    _load_reported(*pickle.loads(report))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Call this in a job, around its step. A report that is lost only costs time."""
        modules_before, kernels_before = set(sys.modules), _kernels_in_memory()
        yield
        new = (name for name in list(sys.modules) if name not in modules_before)
        modules = [name for name in new if name.partition(".")[0] in _SAFE_TO_FORK]
        with suppress(Exception):
            self._to_server.send(pickle.dumps((modules, _kernels_in_memory() - kernels_before)))


def _kernels_in_memory() -> set[Kernel]:
    if (numba := sys.modules.get("numba.extending")) is None:
        return set()
    ours = [module for name, module in sys.modules.items() if name.startswith("charmtag.")]
    return {
        (module.__name__, name, signature)
        for module in ours
        for name, member in vars(module).items()
        if numba.is_jitted(member)
        for signature in member.signatures
    }


def _load_reported(modules: list[str], kernels: set[Kernel]) -> None:
    for name in modules:
        with suppress(ImportError):  # some libraries make up modules as they run
            importlib.import_module(name)
    for module, name, signature in kernels:
        # The job has left the machine code in numba's cache.
        getattr(importlib.import_module(module), name).compile(signature)


@cache
def _load_step(step: str) -> None:
    library_versions()
    species("pi+")  # reads the particle table
    module = importlib.import_module(f"charmtag.steps.{step}")
    settings_schema(module.StepSettings)
    for statement in ast.walk(ast.parse(inspect.getsource(module.run))):
        if isinstance(statement, ast.ImportFrom) and statement.module:
            __import__(statement.module, fromlist=[alias.name for alias in statement.names])
