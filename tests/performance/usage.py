"""What a process costs, as Linux counts it."""

import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    cpu_s: float
    private_mb: float
    """Anonymous memory: what cannot be dropped and read again from a file."""
    resident_mb: float
    peak_mb: float
    threads: int
    descriptors: int
    written: int
    """Bytes sent on their way to a disk."""


def usage(pid):
    folder = Path(f"/proc/{pid}")
    lines = (folder / "status").read_text().splitlines() + (folder / "io").read_text().splitlines()
    fields = {name: value.split() for name, _, value in (line.partition(":") for line in lines)}
    # The clock that clock_getcpuclockid(3) gives. /proc/PID/stat counts only hundredths of a second.
    cpu_s = time.clock_gettime(~pid << 3 | 2)
    memory = (int(fields[name][0]) * 1024 / 1e6 for name in ("RssAnon", "VmRSS", "VmHWM"))
    descriptors = len(list((folder / "fd").iterdir()))
    return Usage(cpu_s, *memory, int(fields["Threads"][0]), descriptors, int(fields["write_bytes"][0]))


def timed(*command):
    """Run a command to its end. Returns its seconds by the clock, and of CPU."""
    began = time.monotonic()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        _, status, spent = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.monotonic() - began, spent.ru_utime + spent.ru_stime
