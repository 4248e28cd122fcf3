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
Band = tuple[int, int]
"""The first of some rows, or of some pixels of a flattened plane, and the one after the last."""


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
    return _aligned_together([(shape, dtype)])[0]


def allocate(planes: Sequence[Plane], rows: int, columns: int) -> Planes:
    return _aligned_together([((p.depth, rows // p.cell, columns // p.cell), p.dtype) for p in planes])


def _aligned_together(wanted: Sequence[tuple[tuple[int, ...], DTypeLike]]) -> Planes:
    """In one block, since numpy asks for huge pages only from 4 MB."""
    sizes = [math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in wanted]
    memory, arrays = np.zeros(sum(sizes) + len(sizes) * _PAGE, np.uint8), []
    for (shape, dtype), size in zip(wanted, sizes, strict=True):
        start = (next(_STARTS) - memory.ctypes.data) % _PAGE
        arrays.append(memory[start : start + size].view(dtype).reshape(shape))
        memory = memory[start + size :]
    return tuple(arrays)
