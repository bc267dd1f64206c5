"""Keeping blinding phrases out of every file. A step gets them through its environment."""

import hashlib
import json
import os
from collections.abc import Callable
from typing import Any

from charmtag.core.errors import InputError

_KEYS = ("blind", "blinding")
_PREFIX = "CHARMTAG_BLIND_"


def _replaced(tree: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(tree, list):
        return [_replaced(item, change) for item in tree]
    if not isinstance(tree, dict):
        return tree
    return {
        key: change(value)
        if key in _KEYS and value and not isinstance(value, dict)
        else _replaced(value, change)
        for key, value in tree.items()
    }


def _exported(secret: Any) -> str:
    text = json.dumps(secret)
    name = _PREFIX + hashlib.sha256(text.encode()).hexdigest()[:16]
    os.environ[name] = text
    return name


def _imported(name: Any) -> Any:
    if not str(name).startswith(_PREFIX):
        return name
    if name not in os.environ:
        raise InputError("a blind step gets its phrase from the workflow; run it with snakemake")
    return json.loads(os.environ[name])


def moved_to_the_environment(settings: Any) -> Any:
    """Put each phrase into an environment variable, and that variable's name into the settings.

    The name changes with the phrase, so a new phrase reruns the steps that use it.
    """
    return _replaced(settings, _exported)


def restored(settings: Any) -> Any:
    """Undo `moved_to_the_environment`, in the process of a step."""
    return _replaced(settings, _imported)


def hidden(settings: Any) -> Any:
    """Remove the phrases, so that whoever reads a result's provenance cannot lift the blinding."""
    return _replaced(settings, lambda _: "hidden")
