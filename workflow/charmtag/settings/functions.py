"""A user's own Python function, which a setting names as FILE.py:NAME under the key `function`."""

import runpy
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from charmtag.core.errors import suggest
from charmtag.settings.documents import folder_of

_IN_MEMORY: dict[str, Callable[..., Any]] = {}


def source_of(function: str) -> Path:
    return Path(function.rpartition(":")[0])


def sources_in(settings: Any) -> list[Path]:
    """Return the files of all functions that some settings name, given in JSON's types.

    A copy of the config as it was written has paths that count from other folders. Those are
    left out, since the checked settings name the same files.
    """
    if isinstance(settings, list):
        return [path for item in settings for path in sources_in(item)]
    if not isinstance(settings, dict):
        return []
    function = settings.get("function")
    here = [source_of(function)] if isinstance(function, str) else []
    return [path for path in here if path.is_file()] + sources_in([*settings.values()])


def beside_its_file(given: Any) -> Any:
    """Return a mapping whose `function` has an absolute path, counted from the YAML's folder."""
    if not isinstance(given, dict) or not isinstance(given.get("function"), str):
        return given
    path = folder_of(given, "function") / Path(given["function"]).expanduser()
    return given | {"function": str(path.absolute())}


def movable(function: str) -> str:
    """Return a path below the working directory relative to it, so that an analysis may move."""
    path = Path(function)
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def name_in_memory(function: Callable[..., Any]) -> str:
    """Return a name under which `loaded` finds a function that Python code has handed over."""
    name = f"/<python {id(function)}>:{getattr(function, '__name__', 'function')}"
    _IN_MEMORY[name] = function
    return name


def loaded(function: str) -> Callable[..., Any]:
    """Return the function, or raise ValueError. An edited file is loaded again."""
    if function in _IN_MEMORY:
        return _IN_MEMORY[function]
    if not source_of(function).is_file():
        raise ValueError(f"'{function}' is in no file; write FILE.py:NAME, relative to this file")
    return _load(function, source_of(function).stat().st_mtime_ns)


@cache
def _load(function: str, modified: int) -> Callable[..., Any]:
    """The time `modified` is part of the cache's key, and has no other use."""
    path, name = source_of(function), function.rpartition(":")[2]
    try:
        defined = runpy.run_path(str(path))
    except Exception as error:  # the user's code may raise anything
        raise ValueError(
            f"{path} fails to load ({type(error).__name__}: {error}); mend it"
        ) from None
    functions = {key: value for key, value in defined.items() if callable(value)}
    if name not in functions:
        raise ValueError(f"{path} has no function '{name}'; {suggest(name, functions)}")
    return functions[name]
