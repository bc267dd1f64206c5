"""Writing a file or a folder whole or not at all."""

import glob
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from charmtag.core.errors import StorageError

_SUFFIX = ".partial"
_SCRATCH_FOLDER = re.compile(rf"(?<![^/])\.[^/]*{re.escape(_SUFFIX)}/")


def is_scratch(path: Path) -> bool:
    """Whether `path` lies in a scratch folder that `atomic_path` made."""
    return bool(_SCRATCH_FOLDER.search(str(path)))


def remove_leftovers(path: Path) -> None:
    """Delete what killed writers of `path` left behind."""
    for folder in path.parent.glob(f".{glob.escape(path.name)}.*{_SUFFIX}"):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path near `path`, which replaces it when the block succeeds.

    Nothing is flushed to the disk, because that would slow down large files. If a power cut damages
    a file, its checksum shows it.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(_SUFFIX, f".{path.name}.", path.parent))
        try:
            yield folder / path.name
            if path.is_dir() and (folder / path.name).is_dir():
                path.replace(folder / f"{path.name}.old")
            (folder / path.name).replace(path)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise StorageError(
            f"{_SCRATCH_FOLDER.sub('', str(path))}: cannot be written "
            f"({error.strerror or error}); check the folder and the free space"
        ) from error
