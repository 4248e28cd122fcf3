"""The pipeline's stages for one size of picture, and what they keep from one start to the next."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.background.driver import Driver
from edge.frame import Bytes
from edge.kernels.planes import Plane
from edge.kernels.reduce import Reducer
from edge.light import planes as light
from edge.light.health import CameraHealth
from edge.light.rain import RainFilter
from edge.light.stage import Light
from edge.occupancy.events import Box
from edge.occupancy.layout import Layout
from edge.pantilt.registration import RegisteredFrame, Registration
from edge.pipeline.feedback import Feedback
from edge.pipeline.scheduler import Scheduler
from edge.settings.schema import Settings
from edge.tracking import cells, stored
from edge.tracking.boxes import Rect
from edge.tracking.stage import Needs, Tracking
from edge.tracking.track import Track

Memory = dict[str, NDArray[Any]]
_HELD = (Plane("held", carried=True),)
_CORNERS = np.array([[0, 1], [2, 1], [2, 3], [0, 3]])
MOSAIC = "mosaic."
# After a longer stop with nobody in, a change in the room is more likely a moved chair than an arrival.
_TRUSTED_STOP_S = 600


class Stages:
    def __init__(self, settings: Settings, driver: Driver, rows: int, columns: int) -> None:
        self.shape = rows, columns
        self.reduce = Reducer(rows, columns)
        self.rain = RainFilter()
        self.scheduler = Scheduler()
        self.registration = Registration(settings, rows, columns)
        self.layout = Layout(settings, self.registration)
        self.driver = driver
        self.registered: RegisteredFrame | None = None
        self.feedback = Feedback()
        self.rebases = 0
        self.forget()

    def forget(self) -> None:
        """Drop all that was learned, except where the camera points."""
        self.health, self.light, self.tracking = CameraHealth(), Light(), Tracking()
        self.registration.declare("light", light.PLANES)
        self.registration.declare("presence", cells.PLANES)
        self.registration.declare("held", _HELD)
        self.use(self.driver)

    @property
    def tracks(self) -> list[Track]:
        return self.tracking.tracker.tracks

    @property
    def known(self) -> light.Known:
        return light.Known.of(self.registration.planes("light"))

    @property
    def held(self) -> Bytes:
        """The window's pixels that tracks cover, which no stage may learn."""
        held: Bytes = self.registration.planes("held")[0][0]
        return held

    @property
    def history(self) -> Bytes:
        """What the window's cells have been doing."""
        history: Bytes = self.registration.planes("presence")[0]
        return history

    def use(self, driver: Driver) -> None:
        """The new model is seeded from the light stage's reference, so it sees whoever is there."""
        self.driver = driver
        self.registration.declare("model", driver.planes)

    def glance(self, scheduler: Scheduler, luma: Bytes) -> None:
        # Under a privacy area, the least turn of the camera matters.
        registration = self.registration
        scheduler.glance(luma, self.light.boost, registration.at_rest if registration.guarded else None)

    def place(self, picture: Bytes, t: float, raw: Bytes | None) -> RegisteredFrame:
        """Move the window to where the picture looks, and keep the tracks on their ground."""
        origin, tracks = self._origin, self.tracks
        centres = [box.shifted(*origin).centre for box in self.feedback.occupants]
        places = np.array(centres, complex).view(np.float64)
        registered = self.registered = self.registration.place(
            picture, t, self.feedback.foreground, places.reshape(-1, 2), raw
        )
        self.layout.update(registered)
        if registered.revised:
            self.tracking.history.note_wiped()
        if registered.afresh:
            tracks.clear()
        elif registered.revised or registered.origin != origin:
            for track in tracks:
                corners = np.reshape(track.box, (2, 2)) + origin
                corners = registered.revised(corners) if registered.revised else corners
                middle = corners.mean(axis=0, keepdims=True)
                corners = corners + self.registration.to_window(middle) - middle
                (left, top), (right, bottom) = np.sort(corners, axis=0).tolist()
                track.move_to(Rect(left, top, max(right, left + 1), max(bottom, top + 1)))
                track.template = None if registered.revised else track.template
        return registered

    def in_view(self, boxes: Sequence[Rect]) -> list[Box | None]:
        """Boxes of the window in fractions of the present view, as far as each is in it."""
        if not boxes:
            return []
        sides: Sequence[Sequence[float]]
        if self.registered and not self.registered.warped:
            # A fixed camera needs only a division, which for a few boxes is quicker without numpy.
            rows, columns = self.shape
            placed = (box.shifted(*self._origin) for box in boxes)
            sides = [
                (max(x0 / columns, 0), max(y0 / rows, 0), min(x1 / columns, 1), min(y1 / rows, 1))
                for x0, y0, x1, y1 in placed
            ]
        else:
            corners = np.array(boxes, np.float64)[:, _CORNERS] + self._origin
            fractions = self.registration.to_fractions(corners.reshape(-1, 2)).reshape(-1, 4, 2)
            sides = np.hstack([fractions.min(axis=1), fractions.max(axis=1)]).clip(0, 1).tolist()
        return [(x0, y0, x1, y1) if x0 < x1 and y0 < y1 else None for x0, y0, x1, y1 in sides]

    def in_window(self, box: Rect) -> Rect | None:
        """The other way from `in_view`. None if nothing of the box is in view."""
        corners = np.clip(box, 0, 1)[_CORNERS]
        pixels = self.registration.to_window(self.registration.from_fractions(corners))
        placed = Rect(*pixels.min(axis=0).tolist(), *pixels.max(axis=0).tolist())
        return placed if min(placed.width, placed.height) >= 1 else None

    def remember(self) -> Memory:
        text = stored.write(self.tracks, self.feedback.needs.counted, self._origin)
        own = {
            "shape": np.array(self.shape),
            "era": np.array(self.light.era),
            "tick": np.array(self.tracking.history.tick),
            "detail": np.array(self.health.usual_detail),
            "occupants": np.frombuffer(text, np.uint8),
        }
        return own | {MOSAIC + name: array for name, array in self.registration.remember().items()}

    def recall(self, memory: Memory, elapsed_s: float) -> None:
        self.registration.recall(
            {n.removeprefix(MOSAIC): a for n, a in memory.items() if n.startswith(MOSAIC)}
        )
        self.light.era = min(max(int(memory["era"]), 1), 255)
        self.health.usual_detail = float(memory["detail"])
        stored.read(memory["occupants"].tobytes(), self.tracking.tracker, elapsed_s)
        self.feedback = Feedback(needs=Needs({track.id: track.stored_zones for track in self.tracks}))
        trusted = bool(self.tracks) or elapsed_s < _TRUSTED_STOP_S
        self.tracking.history.resume(int(memory["tick"]), trusted=trusted)

    @property
    def _origin(self) -> tuple[int, int]:
        return self.registered.origin if self.registered else (0, 0)
