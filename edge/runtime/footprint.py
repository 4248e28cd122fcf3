"""Keeps a process that runs for months as small as its live data."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_LIBC = ctypes.CDLL(None)
_GLIBC = hasattr(_LIBC, "malloc_trim")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGEST_PICTURE = 4 << 20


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
        # Or else the pages of a few pictures would be given back, and zeroed anew, twice a second.
        _LIBC.mallopt(_M_MMAP_THRESHOLD, _LARGEST_PICTURE)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGEST_PICTURE)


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
