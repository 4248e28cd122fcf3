"""Asks the compiler, not the processor, how wide a kernel's vectors are here."""

import re

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name

from edge.frame import Bytes


def _brighten(row: Bytes, other: Bytes) -> None:
    for x in range(row.size):
        row[x] = max(row[x], other[x])


def vector_bytes() -> tuple[int, str]:
    """The pixels that one instruction takes, and the processor that numba compiles for."""
    if numba.config.DISABLE_JIT:
        return 0, "none"
    probe = numba.njit(_brighten)
    probe(np.zeros(1, np.uint8), np.zeros(1, np.uint8))
    widths = re.findall(r"<(\d+) x i8>", probe.inspect_llvm(probe.signatures[0]))
    return max(map(int, widths), default=1), numba.config.CPU_NAME or get_host_cpu_name()
