"""The list of a folder's figures, which the plotting steps write and the page reads."""

import json
from pathlib import Path
from typing import NamedTuple

from charmtag.core.errors import StorageError

FORMATS = ("png", "pdf")
DOTS_PER_INCH = 100
_LIST = "captions.jsonl"


class Caption(NamedTuple):
    """`topic` is one of the tables' topics, and `size` is in inches.

    The figure's `rows` of panels, each `row_height` inches high, stand below its title and legend.
    """

    name: str
    topic: str
    text: str
    size: tuple[float, float]
    rows: int = 1
    row_height: float = 0.0


def start_list(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _LIST).write_text("")


def add_caption(folder: Path, caption: Caption) -> None:
    with (folder / _LIST).open("a", encoding="utf-8") as file:
        file.write(json.dumps(caption._asdict()) + "\n")


def read_captions(folder: Path) -> list[Caption]:
    try:
        lines = (folder / _LIST).read_text("utf-8").splitlines()
        captions = [Caption(**json.loads(line)) for line in lines]
        for caption in captions:
            for ending in FORMATS:
                (folder / f"{caption.name}.{ending}").stat()
    except (OSError, ValueError, TypeError) as error:
        raise StorageError(
            f"{folder}: is incomplete ({error}); delete it and run the workflow again"
        ) from None
    return captions
