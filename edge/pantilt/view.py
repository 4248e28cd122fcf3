"""Where the camera points in one frame."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.settings.areas import Outline

Points = NDArray[np.float64]
"""(n, 2) of x and y."""


@dataclass(frozen=True)
class View:
    """Immutable, so that other threads can draw on a frame long after the camera has moved on."""

    yaw_deg: float = 0
    pitch_deg: float = 0
    sure: bool = True
    """False while the pose may be wrong. No picture that could show a privacy area may leave then."""

    def outline(self, area: Outline) -> Points:
        """The area's polygon in fractions of this view. It may reach outside the view, or be empty."""
        return np.array(area.polygon)

    def cover(self, areas: Iterable[Outline], rows: int, columns: int) -> Bytes:
        """A mask of this view, at the given size, of every pixel that the areas may touch."""
        mask = np.zeros((rows, columns), np.uint8)
        for area in areas:
            cv2.fillPoly(mask, [np.round(self.outline(area) * (columns, rows)).astype(np.int32)], 255)
        return mask
