"""Result files: JSON for numbers that people read, NumPy archives for arrays."""

import base64
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import pydantic

from charmtag.core.arrays import Array, Table
from charmtag.core.atomic import atomic_path
from charmtag.core.errors import InputError, StorageError
from charmtag.formats.candidates import BACKGROUND_PREFIX, SAMPLES
from charmtag.formats.checksums import CHECKSUM, PROVENANCE

FORMAT = 1
_SEALED = "sealed"
Stored = TypeVar("Stored", bound=pydantic.BaseModel)


class HasJson(Protocol):
    """A quantity, a collection of results or a record."""

    def as_json(self) -> Mapping[str, Any]: ...


def plain(value: Any) -> Any:
    """Return `value` in JSON's types; what is not finite becomes null."""
    if hasattr(value, "as_json"):
        return plain(value.as_json())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        return plain(value.item())
    return None if isinstance(value, float) and not np.isfinite(value) else value


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file atomically."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Mapping[str, Any] | HasJson) -> None:
    """Write a result atomically, with the format's version as its first key."""
    write_text(path, json.dumps({"format": FORMAT, **plain(content)}, indent=1) + "\n")


def sealed(content: Mapping[str, Any]) -> dict[str, Any]:
    """Encode blinded content, so that nobody reads it by accident. `read_json` decodes it."""
    packed = zlib.compress(json.dumps(plain(content)).encode())
    return {"blinded": True, _SEALED: base64.b64encode(packed).decode()}


def check_format(path: Path, version: Any) -> None:
    """Raise InputError if the file's format `version` is newer than this release's."""
    if int(version) > FORMAT:
        raise InputError(f"{path}: has format {version}, from a later release; upgrade charmtag")


def _damaged(path: Path, error: Exception | str) -> StorageError:
    return StorageError(f"{path}: cannot be read ({error}); delete it and run the workflow again")


def read_json(path: Path) -> dict[str, Any]:
    """Read a result, without its format, provenance and checksum. Sealed content is decoded."""
    try:
        content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
        check_format(path, content.pop("format", 1))
        content = {
            key: value for key, value in content.items() if key not in (PROVENANCE, CHECKSUM)
        }
        if _SEALED in content:
            content |= json.loads(zlib.decompress(base64.b64decode(content.pop(_SEALED))))
    except (OSError, ValueError, zlib.error) as error:
        raise _damaged(path, error) from None
    return content


def read_record(path: Path, record: type[Stored]) -> Stored:
    """Read a JSON file into the record that describes it."""
    try:
        return record.model_validate(read_json(path))
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise _damaged(path, f"{place}: {first['msg']}".removeprefix(": ")) from None


def read_records(paths: Iterable[Path], record: type[Stored]) -> list[Stored]:
    return [read_record(path, record) for path in paths]


def read_optional(paths: Iterable[Path], record: type[Stored]) -> Stored | None:
    """Read the file of an input that an analysis may lack."""
    return next(iter(read_records(paths, record)), None)


def write_tables(path: Path, tables: Mapping[str, Mapping[str, Array]]) -> None:
    """Write named tables into one NumPy archive, with each column stored as TABLE/COLUMN."""
    arrays: dict[str, Any] = {
        f"{name}/{column}": values
        for name, table in tables.items()
        for column, values in table.items()
    }
    with atomic_path(path) as scratch:
        np.savez(scratch, format=FORMAT, **arrays)


def read_tables(path: Path, *names: str) -> dict[str, Table]:
    """Read the named tables, or all of them."""
    tables: dict[str, Table] = {}
    try:
        with np.load(path) as archive:
            check_format(path, archive.get("format", 1))
            for key in archive:
                name, _, column = key.partition("/")
                if column and (name in names or not names):
                    tables.setdefault(name, {})[column] = archive[key]
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise _damaged(path, error) from None
    return tables


def read_selected(files: Mapping[str, Sequence[Path]], selection: str) -> dict[str, Table]:
    """Return one selection's candidates from each sample that has a file among `files`."""
    return {
        name.removeprefix(BACKGROUND_PREFIX): read_tables(path, selection)[selection]
        for name, paths in files.items()
        if name in SAMPLES or name.startswith(BACKGROUND_PREFIX)
        for path in paths
    }
