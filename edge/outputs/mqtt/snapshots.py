"""Pictures for the broker: one with each alert, and one on request. A thread of their own makes them."""

from collections import deque
from collections.abc import Callable
from functools import partial

from edge.occupancy.events import Event
from edge.outputs.contract import Moment
from edge.outputs.mqtt.arrival import Arrival
from edge.outputs.mqtt.session import Session
from edge.outputs.mqtt.subscriber import BURST
from edge.runtime.worker import Worker

WIDTH = 1280


class Snapshots:
    def __init__(self, session: Session, wake: Callable[[], None]) -> None:
        self._latest: Moment | None = None
        """What a request is served from."""
        self._session, self._wake = session, wake
        self._painter = Worker("snapshots", backlog=8)
        self._asking: deque[Callable[..., None]] = deque(maxlen=BURST)
        """The replies to requests for a picture. One picture serves all that are waiting."""
        self._arrival: Arrival | None = None

    def alert(self, event: Event, moment: Moment) -> None:
        """The alerts of one frame, and those of one arrival, share a picture."""
        if self._arrival and self._arrival.join(event, moment):
            return
        self._conclude()
        if moment.settings.mqtt.snapshots and not moment.settings.pictures.paused:
            self._arrival = Arrival(event, moment)

    def frame(self, moment: Moment) -> None:
        self._latest = moment
        if self._arrival and self._arrival.consider(moment):
            self._conclude()

    def interrupt(self) -> None:
        """No frames are coming, so the best so far must do."""
        self._latest = None
        self._conclude()

    def forget(self) -> None:
        """No frame so far may become a picture."""
        self._latest = self._arrival = None

    def _conclude(self) -> None:
        arrival, self._arrival = self._arrival, None
        if arrival:
            self._painter.submit(partial(self._paint, arrival.best))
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
        self._conclude()
        self._painter.stop(timeout_s=0.1)

    def _serve(self) -> None:
        if not self._asking:
            return
        error = "the picture could not be made"
        try:
            error = self._paint(moment) if (moment := self._latest) else "the camera has no picture"
        finally:
            while self._asking:
                self._asking.popleft()(error=error)

    def _paint(self, moment: Moment) -> str:
        """Publish a picture, or say why not."""
        from edge.outputs.pictures import PAUSED, encode_jpeg, make_picture, why_withheld

        settings = self._session.settings
        if moment.settings.pictures.paused:
            return PAUSED
        picture = make_picture(moment.frame, moment.report, settings, max_width=WIDTH, layers=())
        if picture is None:
            return why_withheld(moment.report, settings)
        self._session.snapshot.append((encode_jpeg(picture), settings))
        self._wake()
        return ""
