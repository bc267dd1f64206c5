"""What a result records of how it was made."""

import platform
from functools import cache
from importlib import metadata
from pathlib import Path

from charmtag.core.version import VERSION
from charmtag.formats.checksums import provenance_of, verified_sha256
from charmtag.formats.digests import digests_of
from charmtag.formats.recipes import RECIPE
from charmtag.pipeline.job import USERS_FILES, Job
from charmtag.results.blinding_phrases import hidden
from charmtag.settings.documents import Tree
from charmtag.settings.functions import sources_in

_LIBRARIES = (
    *("numpy", "scipy", "numba", "llvmlite", "iminuit"),
    *("uproot", "awkward", "particle", "decaylanguage"),
)


@cache
def library_versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"charmtag": VERSION, "python": platform.python_version(), **libraries}


def _users_files(job: Job[Tree]) -> list[Path]:
    return [
        *job.inputs.get(USERS_FILES, ()),
        *map(Path, job.settings.get("side_files", ())),
        *sources_in(job.settings),
    ]


def provenance(job: Job[Tree]) -> Tree:
    """Read every input, and refuse one that is damaged."""
    made = [path for name, paths in job.inputs.items() if name != USERS_FILES for path in paths]
    made = [path for path in made if not path.is_dir()]  # folders of plots carry no checksum
    inputs = {str(path): verified_sha256(path) for path in made}
    sources: dict[str, str] = {}
    for path in made:
        sources |= provenance_of(path).get("sources", {})
    sources |= digests_of(_users_files(job))
    settings = hidden(job.settings)
    config = {"config": settings.pop("config")} if "config" in settings else {}
    about = {"versions": library_versions(), "step": job.step, "code": job.code, RECIPE: job.recipe}
    return about | config | {"settings": settings, "inputs": inputs, "sources": sources}
