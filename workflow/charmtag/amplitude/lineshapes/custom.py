"""A user's own lineshape: a Python function that a model file names as FILE.py:NAME.

It is called as function(s, sa, sb, wave, **parameters), with arrays of the squared masses of
the resonance and of its two daughters, and returns one complex number an event.
"""

import inspect
import runpy
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pydantic
from pydantic import PositiveFloat

from charmtag.amplitude.lineshapes.base import Lineshape, Vertex
from charmtag.core.arrays import Array
from charmtag.core.errors import InputError, checked_at, suggest
from charmtag.settings.documents import Name, folder_of


def source_of(function: str) -> Path:
    """Return the file of a function that is named as FILE.py:NAME."""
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


def _current(function: str) -> Callable[..., Any]:
    """Load the file again once it has been edited, as happens beside a notebook."""
    return _load(function, source_of(function).stat().st_mtime_ns)


def _check(function: str, parameters: Mapping[str, float]) -> None:
    if not source_of(function).is_file():
        raise ValueError(f"'{function}' is in no file; write FILE.py:NAME, relative to this file")
    try:
        inspect.signature(_current(function)).bind("s", "sa", "sb", "wave", **parameters)
    except TypeError as error:
        arguments = ", ".join(["s", "sa", "sb", "wave", *parameters])
        raise ValueError(f"{error}; define it with the arguments ({arguments})") from None


def _evaluated(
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


class Custom(Lineshape):
    """A user's function, called with arrays. Any `mass` and `width` also guide the sampler."""

    NAME = "custom"
    IS_TRACED = False
    function: str
    mass: PositiveFloat | None = None
    width: PositiveFloat | None = None
    parameters: dict[Name, float] | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _function_is_beside_its_model(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(given.get("function"), str):
            return given
        path = folder_of(given, "function") / Path(given["function"]).expanduser()
        return given | {"function": str(path.absolute())}

    @pydantic.field_serializer("function", when_used="json")
    def _may_move_with_the_analysis(self, function: str) -> str:
        """In settings and fits, a path below the working directory is relative to it."""
        path = Path(function)
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)

    @pydantic.model_validator(mode="after")
    def _takes_its_parameters(self) -> Self:
        checked_at(("function",), _check, self.function, self.values())
        return self

    def amplitude(self, vertex: Vertex) -> Array:
        return _evaluated(self.function, vertex.s, vertex.sa, vertex.sb, vertex.wave, self.values())

    def values(self) -> dict[str, float]:
        return super().values() | (self.parameters or {})

    def with_value(self, key: str, value: float) -> Self:
        if key not in (parameters := self.parameters or {}):
            return super().with_value(key, value)
        return self.model_copy(update={"parameters": parameters | {key: float(value)}})
