"""Expressions in settings files, with their aliases written out."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any

import pydantic

from charmtag.expressions.interpreter import parse
from charmtag.expressions.spelling import MAX_LENGTH, QUOTED

MAX_ALIAS_DEPTH = 30

_ALIASES: ContextVar[Mapping[str, object]] = ContextVar("aliases")
# Neither members, functions nor namespaces are aliases.
_WORDS = re.compile(rf"{QUOTED}|(?<![\w.])(?<!::)(?<!->)[A-Za-z_]\w*\b(?!\$|\s*\(|::)")


@contextmanager
def using_aliases(aliases: object) -> Iterator[None]:
    """Within the block, expand `aliases` in every expression of the settings being checked."""
    token = _ALIASES.set({**_ALIASES.get({}), **(aliases if isinstance(aliases, dict) else {})})
    try:
        yield
    finally:
        _ALIASES.reset(token)


def _with_aliases_expanded(text: str) -> str:
    aliases, room = _ALIASES.get({}), MAX_LENGTH - len(text)

    def replaced(name: str, outer: tuple[str, ...]) -> str:
        nonlocal room
        if name in outer:
            raise ValueError(f"the alias '{name}' uses itself; remove the loop")
        if name not in aliases:
            return name
        room -= len(str(aliases[name])) + 2
        if room < 0 or len(outer) == MAX_ALIAS_DEPTH:
            raise ValueError(
                f"its aliases make it longer than {MAX_LENGTH} characters, or nest more than "
                f"{MAX_ALIAS_DEPTH} deep; simplify '{(*outer, name)[0]}'"
            )
        return f"({expanded(str(aliases[name]), (*outer, name))})"

    def expanded(part: str, outer: tuple[str, ...]) -> str:
        return _WORDS.sub(lambda word: replaced(word.group(), outer), part)

    return expanded(text, ()) if room >= 0 else text


def _readable(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError("this must be an expression; put it in quotes")
    return parse(
        _with_aliases_expanded(str(value).lower() if isinstance(value, bool) else str(value))
    ).text


# The type of a setting that holds an expression. Checking it expands its aliases and parses it.
ExpressionText = Annotated[str, pydantic.BeforeValidator(_readable)]
