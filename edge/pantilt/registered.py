"""What registration hands to the stages for each frame."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from edge.frame import Bytes
from edge.pantilt.pose.geometry import Points
from edge.pantilt.view import View

Tracking = Literal["ok", "lost", "check_zones"]


@dataclass(frozen=True)
class RegisteredFrame:
    """One frame, seen through the window. The arrays are valid until the next frame."""

    picture: Bytes
    """(3, rows, columns) of the window. Outside `seen`, it continues the nearest edge of the frame."""
    seen: Bytes
    """The window's pixels that this frame shows."""
    origin: tuple[int, int]
    """The mosaic position, x and y, of the window's first pixel."""
    view: View
    view_area: float
    """How many mosaic pixels the view covers or, if it is longer than 16:9, a part of that shape."""
    tracking: Tracking = "ok"
    speed: float = 0
    """Pixels that the view moved since the last frame. 0 at rest."""
    layout: int = 0
    """Changes whenever `Registration.cover` may answer differently, so that its answers can be kept."""
    revised: Callable[[Points], Points] | None = None
    """Set in the frame where mosaic positions changed meaning: takes old positions to new ones."""
    afresh: bool = False
    """Set in the frame where the old mosaic was given up, for an empty one or for one that was lost."""
    placed: bool = True
    """If not, `seen` is empty and the window stays where it was. Tracking is "lost" once that has lasted."""
    warped: bool = False
    """Whether the picture was resampled, so that its edges may lie a fraction of a pixel off."""
