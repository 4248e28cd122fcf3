"""Places each frame in the mosaic, and keeps every stage's planes under it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge.events import Tracking
from edge.frame import Bytes
from edge.pantilt.view import Points, View
from edge.planes import Plane, Planes, allocate
from edge.settings.areas import Outline
from edge.settings.schema import Settings

GRAIN = 8
"""A window's origin and size are multiples of this, so that planes of cells line up."""


@dataclass(frozen=True)
class Sight:
    """One frame, seen through the window. The arrays are valid until the next frame."""

    picture: Bytes
    """(3, rows, columns) of the window. Outside `seen`, it continues the nearest edge of the frame."""
    seen: Bytes
    """The window's pixels that this frame shows."""
    origin: tuple[int, int]
    """The mosaic position, x and y, of the window's first pixel."""
    view: View
    view_area: float
    """How many mosaic pixels the whole view covers."""
    tracking: Tracking = "ok"
    """While "lost", `seen` is empty and the window stays where it was."""
    speed: float = 0
    """Mosaic pixels that the view moved since the last frame. 0 at rest."""
    layout: int = 0
    """Changes whenever `Follower.cover` may answer differently, so that its answers can be kept."""
    revised: Callable[[Points], Points] | None = None
    """Set in the frame where mosaic positions changed meaning: takes old positions to new ones."""
    afresh: bool = False
    """Set in the frame where the old mosaic was given up. Every plane is zero."""


class Follower:
    def __init__(self, settings: Settings, rows: int, columns: int) -> None:
        self._view_shape = rows, columns
        self._shape = -(-rows // GRAIN) * GRAIN, -(-columns // GRAIN) * GRAIN
        self._seen = np.zeros(self._shape, np.uint8)
        self._seen[:rows, :columns] = 255
        self._planes: dict[str, Planes] = {}

    def configure(self, settings: Settings) -> None:
        """Take new zones, ignored areas and privacy areas."""

    def declare(self, owner: str, planes: Sequence[Plane]) -> None:
        """Give `owner` zeroed planes over the whole mosaic, in place of any it had."""
        self._planes[owner] = allocate(planes, *self._shape)

    def planes(self, owner: str) -> Planes:
        """The owner's planes under the present window. Ask again after every `place`."""
        return self._planes[owner]

    def place(self, picture: Bytes, t: float, foreground: Bytes | None, occupants: Points) -> Sight:
        """Find where a (3, rows, columns) picture looks, and move the window there.

        `foreground` is the last frame's mask, in its window. Ground at `occupants` is never given up.
        """
        rows, columns = self._view_shape
        if self._shape != self._view_shape:
            picture = np.pad(
                picture, ((0, 0), (0, self._shape[0] - rows), (0, self._shape[1] - columns)), "edge"
            )
        return Sight(picture, self._seen, (0, 0), View(), rows * columns)

    def cover(self, areas: Iterable[Outline], cell: int = 1) -> Bytes:
        """A mask of the window, one value for each cell, of the given areas."""
        mask = np.zeros((self._shape[0] // cell, self._shape[1] // cell), np.uint8)
        for area in areas:
            corners = np.array(area.polygon) * self._view_shape[::-1] / cell - 0.5
            cv2.fillPoly(mask, [np.round(corners * 16).astype(np.int32)], 255, shift=4)
        return mask

    def share_in_view(self, area: Outline) -> float:
        """How much of the area the present frame shows, from 0 to 1."""
        return 1.0

    def to_view(self, plane: Bytes) -> Bytes:
        """Warp one (rows, columns) plane of the window back into the present view, interpolating."""
        return plane[: self._view_shape[0], : self._view_shape[1]]

    def to_fractions(self, positions: Points) -> Points:
        """Take mosaic positions to fractions of the present view."""
        return positions / self._view_shape[::-1]

    def to_window(self, positions: Points) -> Points:
        """Take mosaic positions to the window's pixels, the short way round a full turn."""
        return positions
