"""The SHA-256 of users' files, cached so that a file is read again only if it may have changed.

The modification time is not enough to tell, because cp -p and rsync can set it. So we also compare
the inode's change time, which the system updates on every write, rename or change of dates.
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
    """Return the cache: each file's state and digest, by its path. A bad cache counts as empty."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(store.read_bytes()))
    return {}


def _state(path: Path) -> list[int]:
    try:
        status = path.stat()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from None
    return [status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns]


def digests_of(paths: Iterable[Path]) -> dict[str, str]:
    """Return each file's SHA-256, by its path as given."""
    known, states = _known(_REMEMBERED.absolute()), {str(path): _state(path) for path in paths}
    digests = {
        name: known[name][1] for name, state in states.items() if state in known.get(name, ())
    }
    unread = {name: state for name, state in states.items() if name not in digests}
    if (size := sum(state[0] for state in unread.values())) > _WORTH_A_NOTICE:
        print(f"Reading {size / 1e9:.1f} GB of new or changed input files.", file=sys.stderr)
    try:
        for name, state in unread.items():
            is_settled = time.time_ns() - state[-1] > _CLOCK_TICK
            digests[name] = sha256_of(Path(name))
            if is_settled:
                known[name] = [state, digests[name]]
    finally:
        # Only in a workflow's folder: a check of the config leaves nothing behind.
        if unread and _REMEMBERED.parent.is_dir():
            with suppress(StorageError):
                write_text(_REMEMBERED, json.dumps(known))
    return {name: digests[name] for name in states}
