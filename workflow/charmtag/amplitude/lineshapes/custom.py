"""A user's own lineshape: a Python function that a model file names as FILE.py:NAME.

It is called as function(s, sa, sb, wave, **parameters), with arrays of the squared masses of
the resonance and of its two daughters, and returns one complex number an event.
"""

import inspect
import runpy
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.errors import InputError, suggest


def source_of(function: str) -> Path:
    return Path(function.rpartition(":")[0])


def sources_in(settings: Any) -> list[Path]:
    """Return the files of all functions that some settings name, given in JSON's types."""
    if isinstance(settings, list):
        return [path for item in settings for path in sources_in(item)]
    if not isinstance(settings, dict):
        return []
    function = settings.get("function")
    return [source_of(function)] if isinstance(function, str) else sources_in([*settings.values()])


@cache
def _load(function: str, modified: int) -> Callable[..., Any]:
    """`modified` only keys the cache."""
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


def _current(function: str) -> Callable[..., Any]:
    """Load the file again once it has been edited, as happens beside a notebook."""
    return _load(function, source_of(function).stat().st_mtime_ns)


def check_lineshape(function: str, parameters: Mapping[str, float]) -> None:
    if not source_of(function).is_file():
        raise ValueError(f"'{function}' is in no file; write FILE.py:NAME, relative to this file")
    try:
        inspect.signature(_current(function)).bind("s", "sa", "sb", "wave", **parameters)
    except TypeError as error:
        arguments = ", ".join(["s", "sa", "sb", "wave", *parameters])
        raise ValueError(f"{error}; define it with the arguments ({arguments})") from None


def evaluate_lineshape(
    function: str, s: Array, sa: Array, sb: Array, wave: int, parameters: Mapping[str, float]
) -> Array:
    try:
        # Copies, because other chains share these arrays.
        result = _current(function)(s.copy(), sa.copy(), sb.copy(), wave, **parameters)
        values = np.array(np.broadcast_to(result, s.shape), dtype=complex)
    except Exception as error:  # the user's code may raise anything
        raise InputError(
            f"{function}: {type(error).__name__}: {error}; mend the function"
        ) from None
    if not np.isfinite(values).all():
        where = s[~np.isfinite(values)][0]
        raise InputError(
            f"{function}: not finite at s = {where:.6g} GeV² with {dict(parameters)}; mend it"
        )
    return values
