"""Per-pixel state. A stage declares its planes; whoever knows the picture's size allocates them."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_PAGE, _CACHE_LINE = 4096, 64
_STARTS = itertools.count(0, 7 * _CACHE_LINE)

Planes = tuple[NDArray[Any], ...]
"""One C-contiguous (depth, rows, columns) array for each declared Plane, in the declared order."""


@dataclass(frozen=True)
class Plane:
    """A stack of `depth` values for each square of `cell` by `cell` pixels. New ground holds zeros."""

    name: str
    dtype: DTypeLike = np.uint8
    depth: int = 1
    cell: int = 1
    carried: bool = False
    """Whether the values are resampled when the mosaic's geometry is revised, or zeroed."""
    smooth: bool = False
    """Whether carried values may be interpolated, as a picture may and a label may not."""

    @property
    def bytes_per_pixel(self) -> float:
        return np.dtype(self.dtype).itemsize * self.depth / self.cell**2


def aligned(shape: tuple[int, ...], dtype: DTypeLike = np.uint8) -> NDArray[Any]:
    """Zeros that begin on a cache line, and on another line of the page than the last few did.

    numpy begins every large array 16 bytes into a page. Every other vector then lies across two lines,
    and the planes of one pixel compete for one set of the cache.
    """
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _PAGE, np.uint8)
    return memory[(next(_STARTS) - memory.ctypes.data) % _PAGE :][:size].view(dtype).reshape(shape)


def allocate(planes: Sequence[Plane], rows: int, columns: int) -> Planes:
    return tuple(aligned((p.depth, rows // p.cell, columns // p.cell), p.dtype) for p in planes)
