"""What a job's outputs were made from, as one hash that they carry themselves."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from charmtag.core.errors import StorageError
from charmtag.formats.checksums import STAMPED, provenance_of

RECIPE = "recipe"


def recipe_of(settings: Path, code: str, inputs: Iterable[Path]) -> str:
    """`settings` is named by its content. Folders of plots are inputs that no step is handed."""
    names = sorted({str(path) for path in inputs if not path.is_dir()})
    return hashlib.sha256(json.dumps([settings.name, code, names]).encode()).hexdigest()[:20]


def follow(recipe: str, outputs: Iterable[Path]) -> bool:
    """Return whether a job's outputs show that they were made by `recipe`."""
    try:
        found = {provenance_of(path).get(RECIPE) for path in outputs if path.suffix in STAMPED}
    except StorageError:
        return False
    return found == {recipe}
