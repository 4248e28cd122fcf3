"""One frame in, a report out. The only place that knows the order of the stages.

It does no I/O and reads no clock, so a replay decides exactly what the daemon would have.
One thread owns a Pipeline; a Report may go to any thread.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from edge.events import Event, Rejection, Tracking, TrackView, ZoneState
from edge.frame import Bytes, Frame
from edge.pantilt.view import View
from edge.settings.schema import Settings

Memory = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Report:
    """All that is known after one frame. Everything starts off, visible and "ok"; events are the changes."""

    t: float
    events: tuple[Event, ...]
    zones: Mapping[str, ZoneState]
    tamper: bool
    dark: bool
    tracking: Tracking
    view: View
    tracks: tuple[TrackView, ...]
    rejections: tuple[Rejection, ...]


class Pipeline:
    def __init__(self, settings: Settings) -> None:
        raise NotImplementedError

    def due(self, t: float) -> bool:
        """Whether a frame at this time is wanted, given `detector.max_fps`."""
        raise NotImplementedError

    def process(self, frame: Frame) -> Report:
        """Analyse a frame, due or not."""
        raise NotImplementedError

    def configure(self, settings: Settings) -> None:
        """Take new settings, keeping the background and the occupants. The next report shows the effect."""

    def relearn(self) -> None:
        """Take the next frame as the empty scene, and the zones as being where they belong."""

    def clear(self) -> None:
        """Let go of every occupant, and turn every zone off in the next report."""

    def mask(self) -> Bytes:
        """The last frame's foreground in its view, at the working size; above 127 is foreground."""
        raise NotImplementedError

    def background(self) -> Bytes:
        """The empty scene in the last frame's view, as (3, rows, columns) of Y, U and V."""
        raise NotImplementedError

    def remember(self) -> Memory:
        """Copies of the empty scene, the key views and the occupants, with privacy areas blank."""
        raise NotImplementedError

    def recall(self, memory: Memory, elapsed_s: float) -> None:
        """Before the first frame, take what `remember` gave. Raises ValueError if it is damaged."""
