"""The YAML that users write: loading, including, overlaying and checking it.

Every key remembers its file and line, so that an error can point there even after
several files have been merged.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from os.path import isfile
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import pydantic

from charmtag.core.errors import InputError, SettingError, require_known, shortened
from charmtag.core.units import require_gev
from charmtag.settings.yaml_files import MAX_DEPTH, MAX_VALUES, parse_yaml

INCLUDE = "from"
MAX_INCLUDES = 1000
FORMAT = 1
Tree = dict[str, Any]


class Settings(pydantic.BaseModel):
    """The base of every schema. It refuses unknown keys, and its instances are immutable."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _knows_keys_and_choices(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        fields, choices = cls.model_fields, _choices(cls)
        _check_format(given, fields)
        for key in given:
            if key not in fields:
                _refuse_key(key, given, fields)
        return {
            key: _as_chosen(value, choices[key]) if key in choices else value
            for key, value in given.items()
        }


def _refuse_key(key: Any, given: Mapping[str, Any], fields: Iterable[str]) -> None:
    if given[key] is None and re.search(r"[^\w-]|^\d", str(key)):
        raise SettingError(
            (key,),
            "YAML took this for a key; put a value with commas in quotes, and a space after :",
        )
    require_known((key,), "key", str(key), fields)


def _words(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [word for word in get_args(annotation) if isinstance(word, str)]
    return [word for part in get_args(annotation) for word in _words(part)]


@cache
def _choices(schema: type[Settings]) -> dict[str, dict[str, str]]:
    """Return the allowed words of each key with fixed choices, looked up by their lower case."""
    words = {key: _words(field.annotation) for key, field in schema.model_fields.items()}
    return {
        key: {word.lower(): word for word in options} for key, options in words.items() if options
    }


def _as_chosen(value: Any, choices: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [_as_chosen(item, choices) for item in value]
    return choices.get(value.lower(), value) if isinstance(value, str) else value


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


def _has_closed_math(label: str) -> str:
    if label.count("$") % 2 or label.count("{") != label.count("}"):
        raise ValueError("a $ or a brace is not closed; write math like '$K^{*0}$ veto'")
    if re.search(r"[\x00-\x09\x0b-\x1f]", label):
        raise ValueError("YAML read a backslash as an escape; put the label in single quotes")
    return label


LabelText = Annotated[str, pydantic.AfterValidator(_has_closed_math)]
# It is left out of dumps, and so of the settings whose change repeats a step.
Label = Annotated[LabelText | None, pydantic.Field(exclude=True)]
Interval = Annotated[tuple[float, float], pydantic.AfterValidator(_ordered)]
Name = Annotated[str, pydantic.AfterValidator(_plain)]
Energy = Annotated[float, pydantic.AfterValidator(require_gev)]  # of a collision
Share = Annotated[float, pydantic.Field(ge=0, le=1)]
Schema = TypeVar("Schema", bound=pydantic.BaseModel)


def after_their_needs(needs: Mapping[str, Iterable[str]], key: str) -> list[str]:
    """Order names so that each follows those that it refers to by `key`, or raise ValueError.

    >>> after_their_needs({"double": ["single"], "single": []}, "among")
    ['single', 'double']
    """
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        loop = " and ".join(sorted({*error.args[1]}))
        raise ValueError(f"{key} goes in a loop through {loop}; remove the loop") from None


class _Includes:
    """Replaces each `from: FILE` by that file's content, with the keys beside it laid over it."""

    def __init__(self) -> None:
        self._parsed = cache(parse_yaml)
        self._values = self._files = 0

    def load(self, path: Path, search: Sequence[Path], parents: Sequence[Path], depth: int) -> Tree:
        folders, chain = [path.parent, *search], [*parents, path.resolve()]
        return self.resolved(self._parsed(path), folders, chain, depth)

    def resolved(
        self, tree: Any, folders: Sequence[Path], parents: Sequence[Path], depth: int
    ) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or self._files > MAX_INCLUDES or depth > MAX_DEPTH:
            raise InputError(
                f"{parents[0] if parents else 'the config'}: with its aliases and includes it has "
                f"more than {MAX_VALUES} values, {MAX_INCLUDES} files or {MAX_DEPTH} levels; "
                "use fewer"
            )
        if isinstance(tree, list):
            return [self.resolved(item, folders, parents, depth + 1) for item in tree]
        if not isinstance(tree, dict):
            return tree
        mapping = {
            key: self.resolved(item, folders, parents, depth + 1) for key, item in tree.items()
        }
        if INCLUDE not in mapping:
            return mapping
        origin = _origin(tree, (INCLUDE,), "the config")
        name = str(mapping.pop(INCLUDE))
        path = next((folder / name for folder in folders if isfile(folder / name)), None)
        if path is None:
            raise InputError(
                f"{origin}: from: no file '{shortened(name)}' in {folders[0]}; check the path"
            )
        if path.resolve() in parents:
            raise InputError(f"{origin}: from: '{name}' includes itself; remove the loop")
        self._files += 1
        return overlay(self.load(path.resolve(), folders[1:], parents, depth + 1), mapping)


def load_yaml(path: Path, search: Sequence[Path] = ()) -> Tree:
    """Read a mapping with its includes, which are looked for beside it and then in `search`."""
    return _Includes().load(path, search, (), 0)


def resolve_includes(tree: Any, folders: Sequence[Path]) -> Any:
    """Replace includes, looking for each file in `folders` in turn."""
    return _Includes().resolved(tree, folders, (), 0)


def overlay(base: Tree, changes: Tree) -> Tree:
    """Merge mappings, replace everything else, and drop a key that is set to null.

    >>> overlay({"a": {"x": 1, "y": [2]}, "b": 3}, {"a": {"y": [4]}, "b": None})
    {'a': {'x': 1, 'y': [4]}}
    """
    # A key knows its file and line. Messages about a changed value must point to the later file.
    later_keys = {key: key for key in changes}
    merged = {later_keys.get(key, key): value for key, value in base.items()}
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
        fault = first_fault(error)
    raise located(tree, fault.key, str(fault), source)


def first_fault(
    error: pydantic.ValidationError, if_missing: str = "this is required; add it"
) -> SettingError:
    """Return the first of pydantic's faults, with its whole key and in our words."""
    fault = error.errors()[0]
    key = tuple(part for part in fault["loc"] if part != "[key]")
    if (cause := fault.get("ctx", {}).get("error")) is not None:
        return SettingError(key + getattr(cause, "key", ()), str(cause))
    if fault["type"] == "missing":
        return SettingError(key, if_missing)
    wanted = "Input should be a mapping" if fault["type"] == "model_type" else fault["msg"]
    return SettingError(key, f"{wanted[0].lower()}{wanted[1:]}, not {str(fault['input'])[:60]!r}")


def located(tree: Tree, key: Sequence[str | int], message: str, source: Path | str) -> InputError:
    """Return an InputError whose message starts with the file, line and dotted path of `key`.

    `source` stands in for the file and line where `tree` does not know them.
    """
    dotted = ".".join(str(part) for part in key)
    return InputError(": ".join(filter(None, [_origin(tree, key, str(source)), dotted, message])))


def _origin(tree: Any, key: Sequence[str | int], origin: str) -> str:
    for part in key:
        if isinstance(tree, dict) and str(part) in tree:
            origin = getattr(next(name for name in tree if name == str(part)), "origin", origin)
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
    """Read a YAML file with its includes, and check it against `schema`."""
    return validate(schema, load_yaml(path), path)
