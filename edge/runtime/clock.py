"""Time that holds when the date is set. A board has no clock battery, and may learn the date late."""

import time
from pathlib import Path


def boot_id() -> str:
    """Tells one boot from another, or is "" if that cannot be done."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text()
    except OSError:
        return ""


def uptime_s() -> float:
    """Unlike the monotonic clock, this counts the time for which the machine was suspended."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def wall_offset() -> float:
    """From monotonic time to the date."""
    return time.time() - time.monotonic()
