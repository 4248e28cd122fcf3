"""Per-pixel state. A stage declares its planes; whoever knows the picture's size allocates them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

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


def allocate(planes: Sequence[Plane], rows: int, columns: int) -> Planes:
    return tuple(np.zeros((p.depth, rows // p.cell, columns // p.cell), p.dtype) for p in planes)
