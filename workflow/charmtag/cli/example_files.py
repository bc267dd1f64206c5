"""A shipped example's files as text, with their comments, and with smaller toy studies."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from charmtag.settings.documents import INCLUDE

MOST_TOYS = 30
Keys = tuple[str, ...]


def _scalars(node: yaml.Node | None, keys: Keys = ()) -> Iterator[tuple[Keys, yaml.ScalarNode]]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield from _scalars(value, (*keys, key.value))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _scalars(item, (*keys, ""))
    elif isinstance(node, yaml.ScalarNode):
        yield keys, node


def included(path: Path) -> dict[Keys, Path]:
    """Return the files that `path` includes, by the keys at which they stand."""
    return {
        keys[:-1]: (path.parent / node.value).resolve()
        for keys, node in _scalars(yaml.compose(path.read_text("utf-8"), yaml.SafeLoader))
        if keys[-1] == INCLUDE
    }


def with_includes(path: Path) -> set[Path]:
    """Return `path` and all the files that it includes, directly or through other files."""
    return {path}.union(*map(with_includes, included(path).values()))


def with_fewer_toys(text: str) -> str:
    """Return YAML text in which no toy study has more than MOST_TOYS toys.

    The sample sizes are left alone, because the examples' samples are already about the smallest
    that can be fitted.

    >>> with_fewer_toys("toys: {large: {toys: 300}, small: {toys: 5}}  # pulls")
    'toys: {large: {toys: 30}, small: {toys: 5}}  # pulls'
    """
    counts = {
        node.end_mark.index: node.value
        for keys, node in _scalars(yaml.compose(text, yaml.SafeLoader))
        if keys[-1] == "toys" and node.value.isdigit()
    }
    for end, count in sorted(counts.items(), reverse=True):
        text = f"{text[: end - len(count)]}{min(int(count), MOST_TOYS)}{text[end:]}"
    return text
