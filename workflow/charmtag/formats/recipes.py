"""A job's recipe: one hash of its settings, code and input names, which its outputs carry."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from charmtag.core.errors import StorageError
from charmtag.formats.checksums import STAMPED, provenance_of

RECIPE = "recipe"


def recipe_of(settings: Path, code: str, inputs: Iterable[Path]) -> str:
    """Return the hash of a job's settings, code and input names.

    The name of the file `settings` is already a hash of its content. Input folders are left out,
    because they hold plots, and the step itself never receives them.
    """
    names = sorted({str(path) for path in inputs if not path.is_dir()})
    return hashlib.sha256(json.dumps([settings.name, code, names]).encode()).hexdigest()[:20]


def follow(recipe: str, outputs: Iterable[Path]) -> bool:
    """Return whether a job's outputs show that they were made by `recipe`."""
    try:
        recipes = {provenance_of(path).get(RECIPE) for path in outputs if path.suffix in STAMPED}
    except StorageError:
        return False
    return recipes == {recipe}
