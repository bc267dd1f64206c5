"""The checksum and the provenance at the end of each file that the workflow writes.

They are stored inside the file, so they cannot get lost and need no extra files. The checksum is
the SHA-256 of all bytes before it. In JSON, both are the last keys. In a NumPy archive, they are
the zip comment. In a ROOT file, they are lines after ROOT's last byte, which readers ignore.
"""

import hashlib
import json
import mmap
import zipfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from charmtag.core.atomic import is_scratch
from charmtag.core.errors import InputError, StorageError

PROVENANCE, CHECKSUM = "provenance", "checksum"
_IN_AN_ARCHIVE = ("step", "code", "recipe")  # a zip comment has room for little
_DIGITS = 64
_AFTER_THE_CHECKSUM = {".json": b'"\n}\n', ".npz": b"", ".root": b""}
STAMPED = tuple(_AFTER_THE_CHECKSUM)
_READ_AT_ONCE = 2**20


def _digest_of_next(file: BinaryIO, count: int) -> Any:
    digest = hashlib.sha256()
    for start in range(0, count, _READ_AT_ONCE):
        digest.update(file.read(min(_READ_AT_ONCE, count - start)))
    return digest


def _append_provenance(path: Path, record: Mapping[str, Any]) -> None:
    """Append the provenance, and a placeholder for the checksum."""
    blank, provenance = "0" * _DIGITS, json.dumps(record)
    if path.suffix == ".json":
        keys = path.read_text("utf-8").removesuffix("\n}\n")
        ending = f' "{PROVENANCE}": {provenance},\n "{CHECKSUM}": "{blank}"\n}}\n'
        path.write_text(f"{keys},\n{ending}", "utf-8")
    elif path.suffix == ".npz":
        with zipfile.ZipFile(path, "a") as archive:
            short = {key: record[key] for key in _IN_AN_ARCHIVE if key in record}
            archive.comment = f"\n{json.dumps(short)}\n{blank}".encode()
    else:
        with path.open("ab") as file:
            file.write(f"\n{provenance}\n{blank}".encode())


def stamp(path: Path, provenance: Mapping[str, Any]) -> None:
    """Append the provenance and checksum to a new .json, .npz or .root file; skip other files."""
    if (ending := _AFTER_THE_CHECKSUM.get(path.suffix)) is None:
        return
    _append_provenance(path, provenance)
    covered = path.stat().st_size - _DIGITS - len(ending)
    with path.open("r+b") as file:
        checksum = _digest_of_next(file, covered).hexdigest()
        file.seek(covered)
        file.write(checksum.encode())


@cache
def _verified(path: Path, size: int, modified: int) -> str | None:
    """`modified` only keys the cache."""
    ending = _AFTER_THE_CHECKSUM[path.suffix]
    with path.open("rb") as file:
        digest = _digest_of_next(file, size - _DIGITS - len(ending))
        if (rest := file.read()) != digest.hexdigest().encode() + ending:
            return None
    digest.update(rest)
    return str(digest.hexdigest())


def _sha256_if_intact(path: Path) -> str | None:
    try:
        state = path.stat()
        return _verified(path, state.st_size, state.st_mtime_ns)
    except OSError as error:
        raise StorageError(f"{path}: cannot be read ({error.strerror}); check the disk") from None


def _damage(paths: list[Path]) -> StorageError:
    lines = (f"{path}: is damaged, since it no longer matches its checksum" for path in paths)
    remedy = f"delete {'them' if len(paths) > 1 else 'it'} and run the workflow again"
    return StorageError("\n".join(lines) + f"; {remedy}")


def verified_sha256(path: Path) -> str:
    """Return the SHA-256 of a whole stamped file, or refuse a damaged one."""
    if (digest := _sha256_if_intact(path)) is None:
        raise _damage([path])
    return digest


def verify_all(folder: Path) -> int:
    """Return the number of stamped files below `folder`, or name all that are damaged."""
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix in _AFTER_THE_CHECKSUM and path.is_file() and not is_scratch(path)
    ]
    if not paths:
        raise InputError(f"{folder}: holds no results; check the path, or run the workflow first")
    if damaged := [path for path in paths if _sha256_if_intact(path) is None]:
        raise _damage(damaged)
    return len(paths)


def sha256_of(path: Path) -> str:
    """Return the SHA-256 of any file, in hexadecimal."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from None


def provenance_of(path: Path) -> dict[str, Any]:
    """Return what `stamp` wrote into a file. An archive may hold nothing but its checksum."""
    try:
        if path.suffix == ".json":
            return dict(json.loads(path.read_bytes())[PROVENANCE])
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as whole:
            end = len(whole) - _DIGITS - 1
            if whole[end - 1 : end + 1] != b"}\n":
                return {}
            return dict(json.loads(whole[whole.rfind(b"\n", 0, end) + 1 : end]))
    except (OSError, ValueError, KeyError, TypeError):
        raise _damage([path]) from None
