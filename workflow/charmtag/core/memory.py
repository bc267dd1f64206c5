"""How our own programs manage their memory. A user's program keeps its own ways."""

import atexit
import ctypes
import gc

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # parameters of glibc's mallopt


def keep_freed_memory() -> None:
    """Stop glibc from returning each large array to the system and faulting it in again.

    Page faults are slow on virtual machines. It does nothing with other C libraries.
    """
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None)
    if mallopt is not None:
        mallopt(_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(_TRIM_THRESHOLD, 256 * 2**20)


def collect_garbage_rarely() -> None:
    """Modules, settings and jobs live until the end, so visiting them again and again is wasted."""
    gc.freeze()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
