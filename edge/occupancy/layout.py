"""Where the zones and ignored areas lie in the window."""

from collections.abc import Collection, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.reduce import cell_means
from edge.light.edges import CELL
from edge.pantilt.registration import RegisteredFrame, Registration
from edge.pantilt.view import View
from edge.settings.schema import Settings
from edge.tracking.boxes import Rect
from edge.tracking.states import Visibility
from edge.tracking.template import Shape, Template
from edge.tracking.track import Track

_ENTER = 0.3
"""The share of a body or of its feet that must be in a zone. Half as much is enough to stay."""
_FEET = 8
"""The feet are the lowest of this many bands of a body."""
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
        self._registration, self._origin = registration, (0, 0)
        self.watched: Bytes = np.zeros((0, 0), np.uint8)
        """The window's pixels that are in view and not ignored."""
        self.unwatched = self.watched_cells = self._seen = self.watched
        self.visible: dict[str, bool] = {}
        self._covered: tuple[tuple[str, ...], View | None, Bytes] = (), None, self.watched

    def update(self, registered: RegisteredFrame) -> None:
        self._origin = registered.origin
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
            self.visible = {name: self._is_visible(index, name) for index, name in enumerate(self._zones)}

    def zones_of(self, track: Track, was_in: Collection[str]) -> Collection[str]:
        """The zones that a track is in. Out of sight it stays where it was."""
        if not self._zones or track.state.visibility not in (Visibility.SEEN, Visibility.BLENDED):
            return was_in
        template = track.footprint(track.box) if not track.journey.haunted else None
        template = template or Template.filling(track.box)
        counts = np.zeros((2, len(self._zones) + 1), np.int32)
        _count_overlaps(template.row, template.column, template.shape, self._zone_cells(), counts)
        (*bodies, cells), (*soles, sole) = counts.tolist()
        inside = []
        for name, body, foot, size in zip(self._zones, bodies, soles, self._sizes, strict=True):
            share = _ENTER / 2 if name in was_in else _ENTER
            unseen = name in was_in and not self.visible[name] and not track.moving
            if unseen or body > share * min(cells, 2 * size) or foot > 2 * share * sole:
                inside.append(name)
        return inside

    def touches(self, boxes: Sequence[Rect], names: Collection[str]) -> bool:
        """Whether any of these boxes overlaps any of these zones."""
        zones = [cells for name, cells in zip(self._zones, self._zone_cells(), strict=True) if name in names]
        return any(zone[box.cells(CELL)].any() for box in boxes for zone in zones)

    def seen_cells(self, names: tuple[str, ...], view: View, rows: int, columns: int) -> Bytes:
        """A mask of these zones in the view, which has so many cells."""
        if self._covered[:2] != (names, view):
            mask = view.cover([self._zones[name] for name in names], rows, columns)
            self._covered = names, view, mask
        return self._covered[2]

    def in_fractions(self, point: complex) -> complex:
        """A point of the window in fractions of the view, also where it lies beyond that."""
        return complex(
            *self._registration.to_fractions(np.array([[point.real, point.imag]]) + self._origin)[0]
        )

    def _is_visible(self, index: int, name: str) -> bool:
        """Half of it is in view or, if it is wider than the view, it fills half of that."""
        share = self._registration.share_in_view(self._zones[name])
        if not 0 < share < _VISIBLE:
            return share > 0
        seen = cell_means(self._seen)
        return bool(
            np.count_nonzero(seen[self._zone_cells()[index]]) >= _VISIBLE * cv2.countNonZero(seen) > 0
        )

    def _zone_cells(self) -> NDArray[np.bool_]:
        if self._masks is None:
            covers = [self._registration.cover([zone], CELL) for zone in self._zones.values()]
            self._masks = np.stack(covers) != 0
            self._sizes = np.count_nonzero(self._masks, axis=(1, 2)).tolist()
        return self._masks


@row_kernel
def _count_overlaps(row: int, column: int, shape: Shape, zones: Shape, counts: NDArray[np.int32]) -> None:
    """The cells of a body, and of its feet, in each zone. The last column has those in the window."""
    top, bottom = max(row, 0), min(row + shape.shape[0], zones.shape[1])
    left, right = max(column, 0), min(column + shape.shape[1], zones.shape[2])
    for y in range(top, bottom if left < right else top):
        body = shape[y - row, left - column : right - column]
        for index in range(len(zones) + 1):
            zone, shared = zones[index, y, left:right] if index < len(zones) else body, 0
            for x in range(body.size):
                shared += body[x] & zone[x]
            counts[0, index] += shared
            counts[1, index] += shared * (y >= bottom - 1 - (bottom - top) // _FEET)


def warm_up() -> None:
    """Compile, or load, the kernel that only zones need."""
    shape = np.ones((1, 1), np.bool_)
    _count_overlaps(0, 0, shape, shape[None].copy(), np.zeros((2, 2), np.int32))
