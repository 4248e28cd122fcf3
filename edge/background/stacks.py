"""Views and summaries of a stack of planes, which is (depth, rows, columns)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes


def stack(planes: NDArray[Any]) -> NDArray[Any]:
    """A view as (depth, pixels), so that a kernel's loop runs over all rows at once."""
    return planes.reshape(len(planes), -1)


def middle(samples: Bytes) -> Bytes:
    """The median of grey samples, as a picture."""
    half = len(samples) // 2
    return np.sort(samples, axis=0)[half : half + 1].copy()
