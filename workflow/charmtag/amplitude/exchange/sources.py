"""Another program's files: reading them within limits, and pointing to a place in them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from charmtag.core.errors import InputError, shortened
from charmtag.core.text_files import open_text
from charmtag.settings.yaml_files import MAX_CHARACTERS

MOST_CHAINS = 1000


@contextmanager
def at(origin: object) -> Iterator[None]:
    """Turn a fault of the file's content into an InputError that starts with its `origin`."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{origin}: {shortened(str(error), 400)}") from None
    except ArithmeticError:
        raise InputError(f"{origin}: a number overflows or is divided by 0; check them") from None


def unsupported(feature: str, remedy: str = "remove it, and add it to the result") -> ValueError:
    return ValueError(f"{shortened(feature, 150)} cannot be converted exactly; {remedy}")


def read_text(path: Path) -> str:
    with open_text(path, lenient=True) as file:
        text = file.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{path}: longer than {MAX_CHARACTERS} characters; is it a model?")
    return text


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}); check its brackets") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: holds no JSON object; check the path")
    return content
