"""Tagged charm analyses, from events to branching fractions.

The names in __all__ are the public Python interface. They load on first use, so that
the workflow's steps import only what they need.
"""

import importlib
from typing import Any

__all__ = [
    "Events",
    "FitError",
    "FitResult",
    "InputError",
    "fit",
    "fractions",
    "generate",
    "intensity",
    "load_model",
    "read_events",
    "save_model",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'charmtag' has no attribute '{name}'")
    return getattr(importlib.import_module("charmtag.api"), name)


def __dir__() -> list[str]:
    return __all__
