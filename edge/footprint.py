"""Keeps a process that runs for months as small as its live data."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_LIBC = ctypes.CDLL(None)
_GLIBC = hasattr(_LIBC, "malloc_trim")
_M_ARENA_MAX = -8


@contextmanager
def lasting() -> Iterator[None]:
    """For imports. What they make is never garbage, so the collector need not search it, now or later."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def share_one_heap() -> None:
    """Call before any thread starts. Each would get a heap of its own, and keep its high-water mark."""
    if _GLIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)


def settle() -> None:
    """Once all is loaded, put it out of the collector's sight, so that `release` is quick."""
    gc.unfreeze()
    release()
    gc.freeze()


def release() -> None:
    """After a large job, give the memory that it freed back to the system."""
    # Python counts objects, not bytes, so a few dead connections could otherwise lie about for days.
    gc.collect()
    if _GLIBC:
        _LIBC.malloc_trim(0)
