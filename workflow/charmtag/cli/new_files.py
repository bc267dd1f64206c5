"""Writing a set of new files. Either all are written or none, and no file is overwritten."""

import os
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from itertools import filterfalse
from pathlib import Path

from charmtag.core.errors import InputError

Writer = Callable[[Path], object]


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def write_new(folder: Path, writers: Mapping[Path, Writer]) -> None:
    """Call each writer with its path below `folder`."""
    paths = {folder / name: write for name, write in writers.items()}
    for path in filter(os.path.lexists, paths):
        raise InputError(f"{path}: exists already, so nothing was written; choose another folder")
    try:
        with ExitStack() as undo:
            for path, write in paths.items():
                for parent in filterfalse(Path.is_dir, reversed(path.parents)):
                    parent.mkdir()
                    undo.callback(_remove_if_empty, parent)
                path.touch(exist_ok=False)
                undo.callback(path.unlink, missing_ok=True)
                write(path)
            undo.pop_all()
    except OSError as error:
        raise InputError(
            f"{error.filename or folder}: cannot be written ({error.strerror}); "
            "check the folder and the free space"
        ) from None
