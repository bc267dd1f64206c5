"""Tagged charm analyses, from events to branching fractions.

The names in __all__ are the public Python interface. They load on first use, so that
the workflow's steps import only what they need.
"""

import importlib
from typing import Any

_MODULES = {
    "api.amplitude_fits": ("channel", "fit", "fit_channels"),
    "api.amplitude_result": ("FitResult",),
    "api.amplitudes": (
        *("decay_variables", "fractions", "generate", "intensity"),
        *("list_chains", "load_model", "read_events", "save_model"),
    ),
    "api.conversion": ("convert",),
    "api.spectra": ("fit_simultaneously", "fit_yields", "spectrum"),
    "api.yield_result": ("YieldResult",),
    "core.errors": ("FitError", "InputError"),
    "formats.events.files": ("Events",),
    "stats.weights": ("SWeights",),
}
__all__ = sorted(name for names in _MODULES.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"charmtag.{module}"), name)
    raise AttributeError(f"module 'charmtag' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
