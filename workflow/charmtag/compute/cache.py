"""Where compiled kernels and long integrals are kept between processes.

Folders and files are named by a hash of all that their content depends on, so none can go stale.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from charmtag.core.arrays import Array
from charmtag.core.atomic import atomic_path
from charmtag.core.errors import StorageError
from charmtag.location import PACKAGE

_SHAPING_KERNELS = ("jit.py", "operations.py")  # their options, and the interpreter's constants


def _digest(parts: Iterable[Array | str | bytes]) -> str:
    contents = (part.encode() if isinstance(part, str) else bytes(part) for part in parts)
    digests = (hashlib.sha256(content).digest() for content in contents)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:24]


@cache
def _sources() -> tuple[str, str]:
    """Return the hashes of the modules that make the kernels, and of all modules."""
    texts = {path: path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))}
    kernels = (t for path, t in texts.items() if b"\n@kernel" in t or path.name in _SHAPING_KERNELS)
    return _digest(kernels), _digest(texts.values())


@cache
def kernel_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or home, "charmtag", _sources()[0])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # batch nodes often have no writable home
        return Path(tempfile.mkdtemp(prefix="charmtag-"))
    return folder


def remembered(inputs: Iterable[Array | str], compute: Callable[[], Array]) -> Array:
    """Return a small array that depends only on `inputs`, on charmtag's code and on NumPy's."""
    path = kernel_folder() / f"{_digest([*inputs, _sources()[1], np.__version__])}.npy"
    with suppress(OSError, ValueError, EOFError):  # it is missing, or a crash has damaged it
        stored: Array = np.load(path)
        return stored
    result = compute()
    with suppress(StorageError), atomic_path(path) as scratch, scratch.open("wb") as file:
        np.save(file, result)  # a full disk only costs the work again
    return result
