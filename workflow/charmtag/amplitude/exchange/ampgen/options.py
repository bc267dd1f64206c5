"""The lines of an option file and of its imports, and the unknowns that they define."""

import math
import os
import re
from collections.abc import Iterator
from os.path import isfile  # Path.is_file raises if a name is too long
from pathlib import Path
from typing import NamedTuple

from charmtag.amplitude.exchange.sources import at, read_text, unsupported
from charmtag.amplitude.exchange.unknowns import Unknown, Unknowns
from charmtag.core.errors import InputError, shortened

MOST_IMPORTS, MOST_LINES = 100, 20_000
_FLAGS = ("Free", "Hide", "Fix", "CompileTimeConstant", "Blind")
_ROOT = re.compile(r"\$(AMPGENROOT|\{AMPGENROOT\}|\(AMPGENROOT\))")


class Line(NamedTuple):
    """The `words` after a line's key, and its place as file:line."""

    words: list[str]
    origin: str


def ampgen_root() -> str:
    if not (root := os.environ.get("AMPGENROOT")):
        raise ValueError("AmpGen's own files are needed; set AMPGENROOT to the folder of options/")
    return root


class Options:
    """`lines` are by their keys. The last definition wins."""

    def __init__(self, path: Path) -> None:
        self.path, self.lines, self._imports = path, dict[str, Line](), 0
        self._read(path, ())
        table: dict[str, Unknown] = {}
        for key, line in self.lines.items():
            with at(line.origin):
                table |= _unknowns_of(key, line)
        for unknown in (unknown for unknown in table.values() if unknown.tie):
            words = ({"PI": "pi"}.get(word, word) for word in str(unknown.tie).split())
            unknown.tie = " ".join(f"`{word}`" if word in table else word for word in words)
        self.unknowns = Unknowns(table, path)

    def choice(self, key: str, *choices: str) -> str:
        """Return one of the `choices`, of which the first is AmpGen's default."""
        if key not in self.lines:
            return choices[0]
        words, origin = self.lines[key]
        for choice in choices:
            if " ".join(words).strip('"').lower() == choice.lower():
                return choice
        with at(origin):
            raise unsupported(" ".join([key, *words]), f"use {' or '.join(filter(None, choices))}")

    def require_readable(self, name: str) -> None:
        """Refuse a line that is meant to set an unknown, since its default would be used."""
        if name in self.lines and name not in self.unknowns.table:
            origin = self.lines[name].origin
            raise InputError(f"{origin}: {name}: write a flag, a value and a step after it")

    def _read(self, path: Path, parents: tuple[Path, ...]) -> None:
        for key, line in _lines(path):
            with at(line.origin):
                if key == "Import":
                    chain = (*parents, path.resolve())
                    self._read(self._imported(path, line.words, chain), chain)
                elif len(self.lines) < MOST_LINES:
                    self.lines[key] = line
                else:
                    raise ValueError(f"there are more than {MOST_LINES} options; use fewer")

    def _imported(self, path: Path, words: list[str], parents: tuple[Path, ...]) -> Path:
        name = _ROOT.sub(lambda _: ampgen_root(), " ".join(words).strip('"'))
        imported = next(filter(isfile, (path.parent / name, Path(name))), None)
        self._imports += 1
        if imported is None:
            raise ValueError(f"Import: there is no file '{shortened(name)}'; check the path")
        if imported.resolve() in parents or self._imports > MOST_IMPORTS:
            raise ValueError(f"Import: a loop, or more than {MOST_IMPORTS} files; remove this")
        return imported


def _lines(path: Path) -> Iterator[tuple[str, Line]]:
    """An open brace continues a line."""
    words, depth, origin = list[str](), 0, ""
    for number, text in enumerate(read_text(path).splitlines(), 1):
        text = "" if text.startswith("*") else text.partition("#")[0]
        origin = origin if words else f"{path}:{number}"
        words += text.split()
        depth += text.count("{") - text.count("}")
        if words and depth <= 0:
            yield words[0], Line([word for word in words[1:] if word not in "{}"], origin)
            words, depth = [], 0
    if words:
        raise InputError(f"{origin}: a brace is never closed; close it")


def _unknowns_of(key: str, line: Line) -> dict[str, Unknown]:
    words, origin = line
    if words[:1] == ["="]:
        return {key: Unknown(origin, tie=" ".join(words[1:]) or "()")}
    if key.endswith("}"):
        half = len(words) // 2
        real, imaginary = _unknown(words[:half], origin), _unknown(words[half:], origin)
        if not (real and imaginary):
            raise ValueError(
                f"{shortened(key, 80)}: a decay needs a flag, a value and a step, twice; and no "
                "blanks inside its braces"
            )
        return {f"{key}_Re": real, f"{key}_Im": imaginary}
    if key.count("{") != key.count("}"):
        raise ValueError(f"{shortened(key, 80)}: its braces do not match; write it without blanks")
    unknown = _unknown(words, origin)
    if unknown is None and key.endswith(("}_Re", "}_Im")):
        raise ValueError(f"{shortened(key, 80)}: write a flag, a value and a step after it")
    return {key: unknown} if unknown else {}


def _unknown(words: list[str], origin: str) -> Unknown | None:
    flags = {spelling: flag for n, flag in enumerate(_FLAGS) for spelling in (flag, str(n))}
    if len(words) not in (3, 5) or words[0] not in flags:
        return None
    try:
        value, _, *bounds = map(float, words[1:])
    except ValueError:
        return None
    has_bounds = bounds and bounds[0] < bounds[1] and math.isfinite(sum(bounds))
    is_free = flags[words[0]] in ("Free", "Hide", "Blind")
    return Unknown(origin, value, is_free, (bounds[0], bounds[1]) if has_bounds else None)
