"""Progress bars on standard error. Only the command turns them on, and only on a terminal."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
_IS_WANTED = ContextVar("progress is wanted", default=False)


@contextmanager
def _wanted(state: bool) -> Iterator[None]:
    before = _IS_WANTED.get()
    _IS_WANTED.set(state)
    try:
        yield
    finally:
        _IS_WANTED.set(before)


@contextmanager
def on_a_terminal() -> Iterator[None]:
    """Turn progress bars on within the block, if standard error is a terminal."""
    with _wanted(sys.stderr.isatty()):
        yield


@contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar, and yield a function to call with the amount done so far.

    A bar that is opened inside another stays hidden.
    """
    if not _IS_WANTED.get():
        yield lambda done: None
        return
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = display.add_task(label, total=total)
    with display, _wanted(False):
        yield lambda done: display.update(task, completed=done)


def tracked(label: str, items: Collection[Item]) -> Iterator[Item]:
    """Iterate over `items` with a progress bar."""
    with progress_bar(label, len(items)) as report:
        for done, item in enumerate(items):
            report(done)
            yield item
