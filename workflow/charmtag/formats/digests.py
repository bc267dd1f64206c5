"""Facts about users' files, stored so that a file is read again only if it may have changed.

The modification time is not enough to tell, because cp -p and rsync can set it. So we also compare
the inode's change time, which the system updates on every write, rename or change of dates.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from charmtag.core.errors import InputError, StorageError
from charmtag.formats.checksums import sha256_of
from charmtag.formats.results import write_text

Fact = TypeVar("Fact")
_FOLDER = Path(".snakemake")
_CLOCK_TICK = 2 * 10**9  # ns; a file that changed just now may change again under the same date
_WORTH_A_NOTICE = 10**9  # bytes


@cache
def _known(store: Path) -> dict[str, Any]:
    """Return each file's state and fact, by its path. A bad store counts as empty."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(store.read_bytes()))
    return {}


def _state(path: Path) -> list[int]:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from None
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]


def remembered(
    name: str, paths: Iterable[Path], examine: Callable[[Path], Fact], reads_all: bool = False
) -> dict[str, Fact]:
    """Return `examine(path)` for each file, by its path as given, but skip unchanged files.

    The facts are kept in .snakemake/NAME.json, so they must have JSON's types. An error is never
    kept. With `reads_all`, the user is told why a large amount of new files takes a while.
    """
    store = _FOLDER / f"{name}.json"
    known, states = _known(store.absolute()), {str(path): _state(path) for path in paths}
    facts = {path: known[path][1] for path, state in states.items() if state in known.get(path, ())}
    unread = {path: state for path, state in states.items() if path not in facts}
    if reads_all and (size := sum(state[0] for state in unread.values())) > _WORTH_A_NOTICE:
        print(f"Reading {size / 1e9:.1f} GB of new or changed input files.", file=sys.stderr)
    try:
        for path, state in unread.items():
            is_settled = time.time_ns() - state[-1] > _CLOCK_TICK
            facts[path] = examine(Path(path))
            if is_settled:
                known[path] = [state, facts[path]]
    finally:
        # Only in a workflow's folder: a check of the config leaves nothing behind.
        if unread and _FOLDER.is_dir():
            with suppress(StorageError):
                write_text(store, json.dumps(known))
    return {path: facts[path] for path in states}


def digests_of(paths: Iterable[Path]) -> dict[str, str]:
    """Return each file's SHA-256, by its path as given."""
    return remembered("digests", paths, sha256_of, reads_all=True)
