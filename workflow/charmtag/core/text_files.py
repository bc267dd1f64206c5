"""Text files as editors save them: UTF-8 or UTF-16, any line ends, any byte-order mark."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from charmtag.core.errors import InputError


@contextmanager
def open_text(path: Path, lenient: bool = False) -> Iterator[TextIO]:
    """Open a user's text file for reading, or raise InputError.

    `lenient` replaces bytes of other encodings, for files in which only the numbers matter.
    """
    try:
        with path.open("rb") as file:
            encoding = "utf-16" if file.read(2) in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        with path.open(encoding=encoding, errors="replace" if lenient else "strict") as text:
            yield text
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    except UnicodeError:
        raise InputError(f"{path}: not UTF-8 text; check the path, or save it as UTF-8") from None
