"""Where the zones and ignored areas lie in the window."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.reduce import cell_means
from edge.light.edges import CELL
from edge.pantilt.registration import RegisteredFrame, Registration
from edge.presence.boxes import Rect
from edge.presence.track import Track
from edge.presence.zones import ALL
from edge.settings.schema import Settings

# The share of a thing that must be in a zone (or twice this share of the zone covered) to enter, and to stay.
_ENTER = 0.3
_STAY = 0.15
_VISIBLE = 0.5


class Layout:
    """Drawn again only when the camera moves."""

    def __init__(self, settings: Settings, registration: Registration) -> None:
        self._zones = settings.zones
        self._blind_spots = [*settings.ignore.values(), *settings.privacy.values()]
        self._drawn_for: int | None = None
        self._masks: NDArray[np.bool_] | None = None
        self._sizes: list[int] = []
        self._allowed: Bytes | None = None
        self._registration = registration
        self.watched: Bytes = np.zeros((0, 0), np.uint8)
        """The window's pixels that are in view and not ignored."""
        self.unwatched = self.watched_cells = self._seen = self.watched
        self.visible: dict[str, bool] = {}

    def update(self, registered: RegisteredFrame) -> None:
        redraw = registered.layout != self._drawn_for or registered.seen.shape != self.watched.shape
        if redraw:
            self._drawn_for, self._masks = registered.layout, None
            self._allowed = ~self._registration.cover(self._blind_spots) if self._blind_spots else None
        if redraw or registered.seen is not self._seen or registered.speed:
            self._seen = registered.seen
            self.watched = registered.seen if self._allowed is None else registered.seen & self._allowed
            self.unwatched = ~self.watched
            self.watched_cells = cell_means(self.watched)
        if redraw or registered.speed:
            self.visible = {
                name: self._registration.share_in_view(zone) >= _VISIBLE for name, zone in self._zones.items()
            }

    def locate(self, track: Track, labels: NDArray[np.int32]) -> frozenset[str]:
        """The zones that a track's blobs are in."""
        if not self._zones:
            return frozenset({ALL})
        rows, columns = track.box.cells(CELL)
        own = np.logical_or.reduce([labels[rows, columns] == part.label for part in track.parts])
        shared = np.count_nonzero(self._zone_cells()[:, rows, columns] & own, axis=(1, 2)).tolist()
        cells = int(np.count_nonzero(own))
        inside = {ALL}
        for name, overlap, size in zip(self._zones, shared, self._sizes, strict=True):
            share = _STAY if name in track.inside else _ENTER
            out_of_sight = name in track.inside and not self.visible[name] and not track.moving
            if out_of_sight or overlap > share * min(cells, 2 * size):
                inside.add(name)
        return frozenset(inside)

    def touches(self, boxes: Sequence[Rect], names: Collection[str]) -> bool:
        """Whether any of these boxes overlaps any of these zones."""
        zones = self._zone_cells()[[name in names for name in self._zones]]
        return any(zones[(slice(None), *box.cells(CELL))].any() for box in boxes)

    def _zone_cells(self) -> NDArray[np.bool_]:
        if self._masks is None:
            self._masks = (
                np.stack([self._registration.cover([zone], CELL) for zone in self._zones.values()]) != 0
            )
            self._sizes = np.count_nonzero(self._masks, axis=(1, 2)).tolist()
        return self._masks
