"""The SHA-256 of users' files, each of which is read again only if it may have changed.

Dates of modification can be set, as by cp -p and rsync. The inode's own date of change cannot:
the system moves it with every write, rename and change of dates.
"""

import json
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from charmtag.core.errors import InputError, StorageError
from charmtag.formats.checksums import sha256_of
from charmtag.formats.results import write_text

_REMEMBERED = Path(".snakemake", "digests.json")
_CLOCK_TICK = 2 * 10**9  # ns; a file that changed just now may change again under the same date
_WORTH_A_NOTICE = 10**9  # bytes


@cache
def _known(store: Path) -> dict[str, Any]:
    """Each file's state and digest, by its path. Without them, the files are only read again."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(store.read_bytes()))
    return {}


def _state(path: Path) -> list[int]:
    try:
        own = path.stat()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from None
    return [own.st_size, own.st_ino, own.st_mtime_ns, own.st_ctime_ns]


def digests_of(paths: Iterable[Path]) -> dict[str, str]:
    """Return each file's SHA-256, by its path as given."""
    known, states = _known(_REMEMBERED.absolute()), {str(path): _state(path) for path in paths}
    found = {name: known[name][1] for name, own in states.items() if own in known.get(name, ())}
    unread = {name: state for name, state in states.items() if name not in found}
    if (size := sum(state[0] for state in unread.values())) > _WORTH_A_NOTICE:
        print(f"Reading {size / 1e9:.1f} GB of new or changed input files.", file=sys.stderr)
    try:
        for name, state in unread.items():
            is_settled = time.time_ns() - state[-1] > _CLOCK_TICK
            found[name] = sha256_of(Path(name))
            if is_settled:
                known[name] = [state, found[name]]
    finally:
        # Only in a workflow's folder: a check of the config leaves nothing behind.
        if unread and _REMEMBERED.parent.is_dir():
            with suppress(StorageError):
                write_text(_REMEMBERED, json.dumps(known))
    return {name: found[name] for name in states}
