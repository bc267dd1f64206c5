"""From paths, patterns and lists of files to the files themselves."""

import glob
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from os.path import expanduser, isfile, realpath, split
from pathlib import Path

from charmtag.core.errors import shortened
from charmtag.core.text_files import open_text

TEXT_SUFFIXES = (".dat", ".txt", ".csv", ".tsv")
SUFFIXES = (".root", ".npy", *TEXT_SUFFIXES)
_LIST_SUFFIXES = (".list", ".lst")


def _entries(path: Path) -> Iterator[tuple[int, str]]:
    with open_text(path, lenient=True) as file:
        for number, line in enumerate(file, 1):
            if (entry := line.strip().strip("\"',")) and not entry.startswith("#"):
                yield number, entry


def _is_list(path: Path) -> bool:
    """Whether a file lists other files.

    A text file does if its first two entries both end like event files. One entry would not be
    enough to tell, because a table's title may be a file's name.
    """
    if path.suffix.lower() not in TEXT_SUFFIXES:
        return path.suffix.lower() in _LIST_SUFFIXES
    first = [entry.lower() for _, entry in islice(_entries(path), 2)]
    return bool(first) and all(entry.endswith(SUFFIXES) for entry in first)


def _matches(pattern: str, folders: Iterable[Path]) -> list[Path]:
    if "://" in pattern:
        raise ValueError(f"'{pattern}' is remote; copy it, or give its path on a mounted disk")
    pattern = expanduser(pattern)
    for folder in folders:
        if isfile(folder / pattern):
            return [folder / pattern]
        matches = [folder / match for match in glob.glob(pattern, root_dir=folder, recursive=True)]
        if files := sorted(filter(isfile, matches), key=str):
            return files
        if matches:
            raise ValueError(f"'{pattern}' is a folder; write '{Path(pattern, '*.root')}'")
    raise ValueError(f"no file matches '{shortened(pattern)}' from {Path.cwd()}; check it")


def _listed(path: Path) -> Iterator[Path]:
    entries = list(_entries(path))
    if not entries:
        raise ValueError(f"{path} lists no files; write one path a line")
    for number, entry in entries:
        try:
            yield from _matches(entry, [path.parent, Path()])
        except ValueError as error:
            raise ValueError(f"{path}:{number}: {error}") from None


def expand(patterns: Iterable[str], folder: Path = Path()) -> list[Path]:
    """Return the files, or raise ValueError for one that is missing or would count twice.

    A relative path is looked for in `folder`, or beside the list that names it, and then in the
    working directory.
    """
    paths: dict[str, Path] = {}
    real_folder = cache(realpath)  # thousands of files share a few folders
    for pattern in patterns:
        for match in _matches(pattern, [folder, Path()]):
            for path in _listed(match) if _is_list(match) else [match]:
                parent, name = split(path)
                real = realpath(path) if path.is_symlink() else f"{real_folder(parent)}/{name}"
                if real in paths:
                    raise ValueError(f"{path} would count twice; list it once")
                paths[real] = path
    return list(paths.values())
