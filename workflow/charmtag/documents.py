"""The YAML that users write: loading, including, overlaying and checking it.

Every key remembers its file and line, so that an error can point there even after
several files have been merged.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pydantic
import yaml

from charmtag.errors import InputError, SettingError, require_known

INCLUDE = "from"
FORMAT = 1
Tree = dict[str, Any]


class Key(str):
    origin: str


class Settings(pydantic.BaseModel):
    """A closed, frozen schema."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            _check_format(given, cls.model_fields)
            for key in given:
                require_known((key,), "key", str(key), cls.model_fields)
        return given


class Document(Settings):
    """Settings that make up a file of their own, and so carry a format version."""

    format: int = FORMAT


def _check_format(given: Mapping[str, Any], fields: Iterable[str]) -> None:
    if "format" in fields and str(given.get("format", FORMAT)) != str(FORMAT):
        raise SettingError(
            ("format",), f"this release reads format {FORMAT} only; upgrade charmtag"
        )


def _ordered(edges: tuple[float, float]) -> tuple[float, float]:
    if not edges[0] < edges[1]:
        raise ValueError(f"{list(edges)} is empty; write the lower edge first")
    return edges


def _plain(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]*", name, flags=re.ASCII):
        raise ValueError(f"'{name}' names files and columns; use letters, digits, - and _ only")
    return name


Interval = Annotated[tuple[float, float], pydantic.AfterValidator(_ordered)]
Name = Annotated[str, pydantic.AfterValidator(_plain)]
Share = Annotated[float, pydantic.Field(ge=0, le=1)]
Schema = TypeVar("Schema", bound=pydantic.BaseModel)


class _Loader(yaml.SafeLoader):
    """Reads 1e-5 as a number, keeps keys as the text they were, and refuses equal keys."""

    path: Path

    def mapping(self, node: yaml.MappingNode) -> Tree:
        seen = set()
        for key, _ in node.value:
            origin = f"{self.path}:{key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"{origin}: a key must be plain text; put it in quotes")
            if key.value in seen:
                raise InputError(f"{origin}: the key '{key.value}' appears twice; remove one")
            seen.add(key.value)
        self.flatten_mapping(node)
        tree: Tree = {}
        for key_node, value_node in node.value:
            key = Key(key_node.value)
            key.origin = f"{self.path}:{key_node.start_mark.line + 1}"
            tree[key] = self.construct_object(value_node, deep=True)
        return tree


_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.mapping)
_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+0123456789."
)


def read_text(path: Path) -> str:
    """Read a text file as editors save it: UTF-8 or UTF-16, with or without a byte-order mark."""
    try:
        raw = path.read_bytes()
        return raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; check the path, or save it as UTF-8") from None


def load_yaml(path: Path, search: Sequence[Path] = (), parents: Sequence[Path] = ()) -> Tree:
    """Read a mapping, with each `from: FILE` replaced by that file under the keys beside it."""
    try:
        loader = _Loader(read_text(path))
        loader.path = path
        tree = loader.get_single_data()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}:{mark.line + 1}" if mark else path
        problem = getattr(error, "problem", None) or getattr(error, "reason", "")
        raise InputError(
            f"{place}: not valid YAML ({problem}); check the indentation, brackets and quotes"
        ) from None
    if not isinstance(tree, dict):
        raise InputError(f"{path}: holds no settings; write one 'key: value' a line")
    return resolve_includes(tree, [path.parent, *search], [*parents, path.resolve()])


def resolve_includes(tree: Any, folders: Sequence[Path], parents: Sequence[Path] = ()) -> Any:
    """Replace includes, looking for each file in `folders` in turn."""
    if isinstance(tree, list):
        return [resolve_includes(item, folders, parents) for item in tree]
    if not isinstance(tree, dict):
        return tree
    own = {key: resolve_includes(item, folders, parents) for key, item in tree.items()}
    if INCLUDE not in own:
        return own
    origin = _origin(tree, (INCLUDE,), "--config")
    name = str(own.pop(INCLUDE))
    found = next((folder / name for folder in folders if (folder / name).is_file()), None)
    if found is None:
        raise InputError(f"{origin}: from: no file '{name}' in {folders[0]}; check the path")
    if found.resolve() in parents:
        raise InputError(f"{origin}: from: '{name}' includes itself; remove the loop")
    return overlay(load_yaml(found.resolve(), folders[1:], parents), own)


def overlay(base: Tree, changes: Tree) -> Tree:
    """Merge mappings, replace everything else, and drop a key that is set to null.

    >>> overlay({"a": {"x": 1, "y": [2]}, "b": 3}, {"a": {"y": [4]}, "b": None})
    {'a': {'x': 1, 'y': [4]}}
    """
    own_keys = {key: key for key in changes}  # the later file is where a changed value stands
    merged = {own_keys.get(key, key): value for key, value in base.items()}
    for key, value in changes.items():
        if value is None and key in merged:
            del merged[key]
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = overlay(merged[key], value)
        else:
            merged[key] = value
    return merged


def validate(schema: type[Schema], tree: Tree, source: Path | str) -> Schema:
    """Check `tree`, or raise InputError with the file, line and key of the first fault."""
    try:
        return schema.model_validate(tree)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
    key = tuple(part for part in fault["loc"] if part != "[key]")
    cause = fault.get("ctx", {}).get("error")
    if cause is not None:
        key, message = key + getattr(cause, "key", ()), str(cause)
    elif fault["type"] == "missing":
        message = "this is required; add it"
    else:
        wanted = "Input should be a mapping" if fault["type"] == "model_type" else fault["msg"]
        message = f"{wanted[0].lower()}{wanted[1:]}, not {str(fault['input'])[:60]!r}"
    raise located(tree, key, message, source)


def located(tree: Tree, key: Sequence[str | int], message: str, source: Path | str) -> InputError:
    dotted = ".".join(str(part) for part in key)
    return InputError(": ".join(filter(None, [_origin(tree, key, str(source)), dotted, message])))


def _origin(tree: Any, key: Sequence[str | int], origin: str) -> str:
    for part in key:
        if isinstance(tree, dict) and str(part) in tree:
            origin = getattr(next(each for each in tree if each == str(part)), "origin", "--config")
            tree = tree[str(part)]
        elif isinstance(tree, list) and isinstance(part, int) and part < len(tree):
            tree = tree[part]
        else:
            break
    return origin


def folder_of(tree: Tree, key: str) -> Path:
    """Return the folder of the file in which `key` stands, or the working directory."""
    return Path(_origin(tree, (key,), "").rpartition(":")[0]).parent


def load_settings(schema: type[Schema], path: Path) -> Schema:
    return validate(schema, load_yaml(path), path)
