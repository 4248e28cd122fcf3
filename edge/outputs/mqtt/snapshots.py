"""Pictures for the broker: one with each alert, and one on request. A thread of their own makes them."""

from collections import deque
from collections.abc import Callable
from functools import partial

from edge.outputs.contract import Moment
from edge.outputs.mqtt.session import Session
from edge.outputs.mqtt.subscriber import BURST
from edge.runtime.worker import Worker

WIDTH = 1280


class Snapshots:
    def __init__(self, session: Session, wake: Callable[[], None]) -> None:
        self.latest: Moment | None = None
        """What a request is served from."""
        self._session, self._wake = session, wake
        self._painter = Worker("snapshots", backlog=8)
        self._asking: deque[Callable[..., None]] = deque(maxlen=BURST)
        """The replies to requests for a picture. One picture serves all that are waiting."""
        self._pictured: Moment | None = None

    def alert(self, moment: Moment) -> None:
        """The alerts of one frame share a picture."""
        if moment.settings.mqtt.snapshots and moment is not self._pictured:
            self._pictured = moment
            self._painter.submit(partial(self._paint, moment))
            # Alerts may push the job that serves requests out of the backlog.
            self._painter.submit(self._serve)

    def request(self, reply: Callable[..., None]) -> None:
        if not self._session.settings.mqtt.snapshots:
            reply(error="mqtt.snapshots: is off, so no picture leaves this device")
            return
        self._asking.append(reply)
        if len(self._asking) == 1:
            self._painter.submit(self._serve)

    def stop(self) -> None:
        self._painter.stop(timeout_s=0.1)

    def _serve(self) -> None:
        if not self._asking:
            return
        error = "the picture could not be made"
        try:
            error = self._paint(moment) if (moment := self.latest) else "the camera has no picture"
        finally:
            while self._asking:
                self._asking.popleft()(error=error)

    def _paint(self, moment: Moment) -> str:
        """Publish a picture, or say why not."""
        from edge.outputs.pictures import encode_jpeg, make_picture

        settings = self._session.settings
        picture = make_picture(moment.frame, moment.report, settings, max_width=WIDTH)
        if picture is None:
            return "the camera's direction is unsure, so the privacy areas cannot be blacked out"
        self._session.snapshot.append((encode_jpeg(picture), settings))
        self._wake()
        return ""
