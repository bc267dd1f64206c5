"""Parsing one YAML file strictly, within limits on its size."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from charmtag.core.errors import InputError
from charmtag.core.text_files import open_text

MAX_CHARACTERS = 1_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 50

_TAG = "tag:yaml.org,2002:"
_WHOLE = re.compile(r"[-+]?\d[\d_]{0,50}$", re.ASCII)
_REAL = re.compile(r"[-+]?(\d[\d_]*(\.\d*)?|\.\d+)([eE][-+]?\d+)?$", re.ASCII)
_ODD_SPACES = str.maketrans(dict.fromkeys("\t\u00a0\u202f", " ") | {"\u200b": None})


class Key(str):
    """A key of a mapping that remembers its `origin`, as "file:line"."""

    origin: str


class _Loader(yaml.SafeLoader):
    """Reads numbers as people mean them, keeps keys as text, and refuses duplicate keys.

    YAML 1.1 would read 1e-5 as text, 0401 as 257 and 1:30 as 90.
    """

    def __init__(self, text: str, path: Path, with_libyaml: bool) -> None:
        super().__init__(text)
        if with_libyaml:  # it only splits the text into events, so all checks below still apply
            parser: Any = yaml.CSafeLoader(text)
            for method in ("check_event", "peek_event", "get_event"):
                setattr(self, method, getattr(parser, method))
        self.path, self._depth = path, 0
        self._sizes: dict[yaml.Node, int] = {}  # of the finished nodes, with aliases written out

    def _origin(self, part: Any) -> str:
        return f"{self.path}:{part.start_mark.line + 1}"

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        if kind is yaml.ScalarNode and implicit[0]:
            for pattern, name in ((_WHOLE, "int"), (_REAL, "float")):
                if pattern.match(value):
                    return _TAG + name
        tag = str(super().resolve(kind, value, implicit))
        is_exotic = tag.removeprefix(_TAG) in ("int", "timestamp", "value", "yaml")
        return f"{_TAG}str" if is_exotic or (tag == f"{_TAG}float" and ":" in value) else tag

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()
        origin = self._origin(event)
        if getattr(event, "tag", None) not in (None, f"{_TAG}str"):
            raise InputError(f"{origin}: YAML takes a leading ! for a tag; put the value in quotes")
        if self._depth == MAX_DEPTH:
            raise InputError(f"{origin}: nested more than {MAX_DEPTH} deep; check the brackets")
        self._depth += 1
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        if not isinstance(event, yaml.AliasEvent):
            self._finish(node, origin)
        elif node not in self._sizes:
            raise InputError(f"{origin}: the alias *{event.anchor} holds itself; remove the loop")
        return node

    def _finish(self, node: yaml.Node, origin: str) -> None:
        children = [] if isinstance(node, yaml.ScalarNode) else node.value
        if isinstance(node, yaml.MappingNode):
            self._check_keys([key for key, _ in children])
            children = [value for _, value in children]
        self._sizes[node] = 1 + sum(self._sizes[child] for child in children)
        if self._sizes[node] > MAX_VALUES:
            raise InputError(
                f"{origin}: more than {MAX_VALUES} values, with the aliases written out; use fewer"
            )

    def _check_keys(self, keys: list[yaml.Node]) -> None:
        seen = set()
        for key in keys:
            origin = self._origin(key)
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{origin}: a key must be plain text; put it in quotes")
            if key.value in seen:
                raise InputError(f"{origin}: the key '{key.value}' appears twice; remove one")
            seen.add(key.value)

    def mapping(self, node: yaml.MappingNode) -> dict[str, Any]:
        self.flatten_mapping(node)
        tree: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = Key(key_node.value)
            key.origin = self._origin(key_node)
            tree[key] = self.construct_object(value_node, deep=True)
        return tree


_Loader.add_constructor(f"{_TAG}map", _Loader.mapping)
_Loader.add_constructor(f"{_TAG}int", lambda _, node: int(node.value.replace("_", "")))


def _cleaned(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: longer than {MAX_CHARACTERS} characters; is it a settings file?")
    if tab := re.search(r"^ *\t[ \t]*[^\s#]", text, re.MULTILINE):
        line = text.count("\n", 0, tab.start()) + 1
        raise InputError(f"{path}:{line}: YAML cannot be indented with tabs; use spaces")
    return text.translate(_ODD_SPACES)


def _parsed(text: str, path: Path) -> Any:
    """libyaml is several times as fast, but PyYAML's own parser gives the clearer messages."""
    if yaml.__with_libyaml__:
        with suppress(yaml.YAMLError):
            return _Loader(text, path, with_libyaml=True).get_single_data()
    return _Loader(text, path, with_libyaml=False).get_single_data()


def parse_yaml(path: Path) -> dict[str, Any]:
    """Return the mapping in a file. Each key is a Key, which knows its file and line."""
    try:
        tree = _parsed(_cleaned(path), path)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise InputError(
            f"{place}: not valid YAML ({problem}); check the indentation and brackets, and put "
            "expressions and chains in quotes"
        ) from None
    if not isinstance(tree, dict):
        raise InputError(f"{path}: holds no settings; write one 'key: value' a line")
    return tree
