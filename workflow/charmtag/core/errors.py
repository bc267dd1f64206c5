"""Errors that reach the user as one message, without a traceback."""

import difflib
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, TypeVar

Result = TypeVar("Result")
FINISHED = "finished"  # starts the last line in the log of a step that did not fail


class InputError(Exception):
    """A file or setting is wrong. The message names it and gives the remedy."""


class StorageError(InputError):
    """A disk is full, or a file is damaged. This says nothing about the analysis."""


class FitError(Exception):
    """A fit is not valid, so nothing may be computed from it."""


class SettingError(ValueError):
    """A bad value at `key`, a path below the settings object that is being checked."""

    def __init__(self, key: tuple[str | int, ...], message: str) -> None:
        super().__init__(message)
        self.key = key


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


@contextmanager
def exit_on_error() -> Iterator[None]:
    """End the program with status 2 for bad input, or 1 for a failed fit."""
    try:
        yield
    except (InputError, FitError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


def shortened(text: str, most: int = 200) -> str:
    """Return a user's text on one line, cut off after `most` characters, for a message."""
    line = " ".join(text[: 2 * most].split())
    return line if len(text) <= most else f"{line[:most]}..."


def suggest(name: str, known: Iterable[str]) -> str:
    """Return the remedy for an unknown name.

    >>> suggest("widht", ["mass", "width"])
    "did you mean 'width'?"
    """
    names = [str(option) for option in known]
    by_lower_case = {option.lower(): option for option in names}
    close = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    if close:
        return f"did you mean '{by_lower_case[close[0]]}'?"
    if not names:
        return "none is defined"
    more = ", ..." if len(names) > 20 else ""
    return f"choose from {', '.join(names[:20])}{more}"


def require_known(key: tuple[str | int, ...], kind: str, name: str, known: Iterable[str]) -> None:
    """Raise SettingError at `key` unless `name` is in `known`.

    `kind` says in the message what the name refers to, such as "cut".
    """
    names = list(known)
    if name not in names:
        raise SettingError(key, f"unknown {kind} '{name}'; {suggest(name, names)}")


def require_internals(library: str, owner: object, names: Iterable[str]) -> None:
    """Refuse a version of a library that lacks an undocumented attribute which we use."""
    for name in names:
        try:
            attrgetter(name)(owner)
        except AttributeError:
            raise InputError(
                f"{library} has no {name}, which charmtag needs; install a version that "
                "charmtag asks for, as pip check shows"
            ) from None


def checked_at(key: tuple[str | int, ...], check: Callable[..., Result], *arguments: Any) -> Result:
    """Call `check(*arguments)`, and turn a ValueError into a SettingError below `key`."""
    try:
        return check(*arguments)
    except ValueError as error:
        raise SettingError((*key, *getattr(error, "key", ())), str(error)) from None
