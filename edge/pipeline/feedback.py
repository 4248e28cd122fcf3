"""All that the stages hear from those that come after them. It describes the last frame analysed."""

from dataclasses import dataclass, field

from edge.frame import Bytes
from edge.tracking.boxes import Rect
from edge.tracking.stage import Needs


@dataclass(frozen=True)
class Feedback:
    """The pixels to hold are a plane of the mosaic instead, since they must stay on their ground."""

    foreground: Bytes | None = None
    """For pan-tilt: what is not scenery, in the window."""
    occupants: tuple[Rect, ...] = ()
    """For pan-tilt: where the mosaic must not be given up."""
    still: bool = True
    """For light: nothing moved, so a sudden change is suspect, and a new reference takes in no walker."""
    resting: bool = False
    """For the models: every occupant is known to stay where they are, whatever a jump of the light shows."""
    needs: Needs = field(default_factory=Needs)
    """For tracking."""
