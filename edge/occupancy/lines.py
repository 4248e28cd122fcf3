"""Who crosses a line, and which way."""

from collections.abc import Iterator
from dataclasses import dataclass

from edge.occupancy.events import Event, TrackView

_MARGIN = 0.2
"""How far beyond a line one must get, in widths of one's body, so that lingering on it is no crossing."""


@dataclass
class _Passage:
    told: int = 0
    """The side that the outside world believes the track to be on: -1 is `in`."""
    side: int = 0
    touched: bool = False
    """Whether it has met the line itself since it was last clear of it, and not only its extension."""


class LineWatch:
    def __init__(self, name: str) -> None:
        self.name = name
        self._passages: dict[int, _Passage] = {}

    def update(
        self, ends: tuple[complex, complex], walkers: dict[TrackView, complex], t: float
    ) -> Iterator[Event]:
        """Takes each track with its feet. Positions are x + yj, in fractions of the view."""
        start, length = ends[0], abs(ends[1] - ends[0])
        turn = length / (ends[1] - start)
        self._passages = {track.id: self._passages.get(track.id) or _Passage() for track in walkers}
        for track, feet in walkers.items():
            passage, (left, top, right, bottom) = self._passages[track.id], track.box
            across, margin = ((feet - start) * turn).imag, _MARGIN * min(right - left, bottom - top)
            along = [((complex(x, y) - start) * turn).real for x in (left, right) for y in (top, bottom)]
            side = (across > 0) - (across < 0)
            if side != passage.side:
                passage.side, passage.touched = side, min(along) < length and max(along) > 0
            if not passage.told or (abs(across) > margin and not passage.touched):
                passage.told = side
            elif abs(across) > margin and side != passage.told and track.confirmed:
                passage.told, way = side, "in" if side < 0 else "out"
                yield Event("crossing", way, t, None, f"someone went {way}", (track,), line=self.name)
