"""Sharing work among the threads that CHARMTAG_THREADS allows; one unless it is set.

The work is divided in the same way for any number of threads, so no result depends on it.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache
from typing import TypeVar

from charmtag.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
THREADS = "CHARMTAG_THREADS"
_WORKER = "charmtag-worker"


def _count() -> int:
    given = os.environ.get(THREADS) or "1"
    if not (given.isdecimal() and int(given) > 0):
        raise InputError(f"{THREADS}: '{given}' is no number of threads; set it to 1 or more")
    return int(given)


@cache
def _pool(count: int, process: int) -> ThreadPoolExecutor:
    """`process` only keys the cache: a forked process has none of its parent's threads."""
    return ThreadPoolExecutor(count, _WORKER)


def mapped(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply `function` to `items` on the threads, and return the results in order.

    A nested call runs on the thread that makes it.
    """
    listed, count = list(items), _count()
    if min(count, len(listed)) < 2 or threading.current_thread().name.startswith(_WORKER):
        return [*map(function, listed)]
    waiting, results = iter(range(len(listed))), {}

    # Each thread gets one task, which takes items until none is left. With a task for each item,
    # the calling thread would wake up after each one and hold up the workers.
    def work() -> None:
        for index in waiting:
            results[index] = function(listed[index])

    try:
        for task in as_completed([_pool(count, os.getpid()).submit(work) for _ in range(count)]):
            task.result()
    finally:
        deque(waiting, maxlen=0)  # after an error or an interrupt, nothing more starts
    return [results[index] for index in range(len(listed))]
