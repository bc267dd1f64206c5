"""What a result records of how it was made."""

import platform
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from charmtag.amplitude.lineshapes.custom import sources_in
from charmtag.core.version import VERSION
from charmtag.formats.checksums import provenance_of, verified_sha256
from charmtag.formats.digests import digests_of
from charmtag.formats.recipes import RECIPE
from charmtag.results.blinding_phrases import hidden
from charmtag.steps.job import Job

_LIBRARIES = (
    *("numpy", "scipy", "numba", "llvmlite", "iminuit"),
    *("uproot", "awkward", "particle", "decaylanguage"),
)
_USERS_INPUTS = ("ntuples", "own")


@cache
def _versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"charmtag": VERSION, "python": platform.python_version(), **libraries}


def _users_files(job: Job) -> list[Path]:
    return [
        *(path for key in _USERS_INPUTS for path in job.inputs.get(key, ())),
        *map(Path, job.settings.get("side_files", ())),
        *sources_in(job.settings),
    ]


def provenance(step: str, job: Job) -> dict[str, Any]:
    """Read every input, and refuse one that is damaged."""
    made = [path for key, own in job.inputs.items() if key not in _USERS_INPUTS for path in own]
    inputs = {str(path): verified_sha256(path) for path in made}
    sources: dict[str, str] = {}
    for path in made:
        sources |= provenance_of(path).get("sources", {})
    sources |= digests_of(_users_files(job))
    settings = hidden(job.settings)
    config = {"config": settings.pop("config")} if "config" in settings else {}
    about = {"versions": _versions(), "step": step, "code": job.code, RECIPE: job.recipe}
    return about | config | {"settings": settings, "inputs": inputs, "sources": sources}
