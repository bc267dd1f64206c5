"""Writing a source's shorthand out as named overlays."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

from charmtag.core.errors import SettingError, require_known
from charmtag.settings.documents import Tree
from charmtag.systematics.settings import Affects, Source

Path = tuple[str | int, ...]
_ADDED_FRACTION = 0.01  # where an added amplitude starts
# Keys that only lead to a parameter, and are left out of its variations' names.
_NOT_IN_NAMES = {"amplitude", "model", "resonances", "aliases", "cuts", "yields", "branching"}
_SPELLED = str.maketrans({"*": "st", "+": "p", "-": "m", "(": "_", ")": ""})


class Variation(NamedTuple):
    """A named overlay on an analysis's settings. `key` is the path to where it is configured.

    If it `is_check`, then `source` names the check and `group` the part of the sample.
    """

    name: str
    source: str
    group: str
    changes: Tree
    affects: Affects
    quick: bool
    key: Path
    is_check: bool = False


def _leaves(tree: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(tree, dict | list):
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _leaves(value, (*path, key))
    elif tree:
        yield path, tree


def _child(settings: Any, path: Path) -> Any:
    key = path[-1]
    if isinstance(settings, Mapping):
        children = {str(name): value for name, value in settings.items()}
    else:
        children = (
            {str(k): item for k, item in enumerate(settings)} if isinstance(settings, list) else {}
        )
    require_known(("vary", *path), "key", str(key), children)
    return children[str(key)]


def _with_value(settings: Any, path: Path, value: float) -> Any:
    """Return the overlay that sets one value. It has to repeat the whole of a list."""
    if not path:
        return value
    if isinstance(settings, list):
        whole: Any = deepcopy(settings)
        place = whole
        for key in path[:-1]:
            place = place[key]
        place[path[-1]] = value
        return whole
    return {path[0]: _with_value(_child(settings, path[:1]), path[1:], value)}


def _by_errors(errors: Tree, settings: Tree) -> Iterator[tuple[str, str, Tree]]:
    for path, error in _leaves(errors):
        value = settings
        for depth in range(len(path)):
            value = _child(value, path[: depth + 1])
        with suppress(ValueError):  # a plain number may stand where an expression can
            value = float(value) if isinstance(value, str) else value
        if not all(type(number) in (int, float) for number in (value, error)):
            raise SettingError(("vary", *path), "only a number varies, by a number; check both")
        words = [
            str(key + 1 if isinstance(key, int) else key)
            for key in path
            if key not in _NOT_IN_NAMES
        ]
        group = re.sub(r"[^\w]", "_", "_".join(words).translate(_SPELLED), flags=re.ASCII)
        for direction, sign in (("up", 1), ("down", -1)):
            yield f"{group}_{direction}", group, _with_value(settings, path, value + sign * error)


def _with_candidates(wanted: bool | list[str], settings: Tree) -> Iterator[tuple[str, str, Tree]]:
    building = settings.get("amplitude", {}).get("model_building", {})
    resonances, amplitudes = (
        building.get("candidates", {}).get(key, {}) for key in ("resonances", "amplitudes")
    )
    if not amplitudes:
        raise SettingError(
            ("add_candidates",), "amplitude.model_building lists none by name; add some"
        )
    for name in wanted if isinstance(wanted, list) else amplitudes:
        require_known(("add_candidates",), "candidate", name, amplitudes)
        added = {name: amplitudes[name] | {"fraction": _ADDED_FRACTION, "phase": 0.0}}
        model = {"resonances": resonances, "amplitudes": added}
        changes = {"amplitude": {"model": model, "model_building": None}}
        yield f"with_{name}", name, changes


def expand(name: str, source: Source, settings: Tree) -> list[Variation]:
    """Return the variations of the source `name`, given the analysis's `settings` with defaults."""
    overlays = [(key, key, changes) for key, changes in source.variations.items()]
    overlays += _by_errors(source.vary, settings)
    if source.add_candidates:
        overlays += _with_candidates(source.add_candidates, settings)
    if source.rule == "spread" and len(overlays) < 2:
        raise SettingError(("rule",), "a spread needs several variations; add some")
    return [
        Variation(key, name, group, changes, source.affects, source.quick, ("systematics", name))
        for key, group, changes in overlays
    ]
