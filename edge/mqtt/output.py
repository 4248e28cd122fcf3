"""The daemon's MQTT output: hands its news to the connection, and requests to the daemon."""

import logging
from collections import deque
from collections.abc import Callable
from functools import partial

from edge.errors import InputError
from edge.mqtt.connection import Connection
from edge.mqtt.dialer import Dialer
from edge.mqtt.reception import BURST, TOO_MANY, Reception
from edge.mqtt.requests import Request, answer, parse, result_topic
from edge.mqtt.session import Session
from edge.redact import redact
from edge.service.control import Answer, Control
from edge.service.outputs import Moment, Notice, Output, State, Status
from edge.service.worker import Worker
from edge.settings.schema import Settings

log = logging.getLogger(__name__)
SNAPSHOT_WIDTH = 1280
RECEPTION_S = 2


class MqttOutput(Output):
    def __init__(self, settings: Settings) -> None:
        self._dialer = Dialer(settings.mqtt)
        self._session = Session(settings, lambda: self._listener.ready.wait(RECEPTION_S))
        self._connection: Connection | None = None
        self._painter = Worker("snapshots", backlog=8)
        self._asking: deque[Callable[..., None]] = deque(maxlen=BURST)
        """The replies to requests for a picture. One picture serves all that are waiting."""
        self._latest: Moment | None = None
        self._pictured: Moment | None = None

    def start(self, control: Control) -> None:
        self._control = control
        self._session.settings = control.settings
        will = (f"{self._session.root}availability", "offline")
        client_id = f"edgewatch-{control.settings.device.id}"
        self._connection = Connection(partial(self._dialer.connect, client_id, will), self._session)
        reception = Reception(control.settings, self._on_request, self._on_flood, self._on_presence)
        # No device id has a dot, so this cannot be another device's client id.
        self._listener: Connection = Connection(
            partial(self._dialer.connect, f"{client_id}.in"), reception, self._connection
        )
        self._connection.start()
        self._listener.start()

    def settings(self, settings: Settings) -> None:
        if settings.privacy != self._session.settings.privacy:
            self._latest = None
        self._session.settings = settings
        self._wake()

    def state(self, state: State) -> None:
        self._latest = self._latest if state.camera == "ok" else None
        self._session.state = state
        self._wake()

    def event(self, notice: Notice, moment: Moment | None) -> None:
        self._session.outbox.add(notice)
        self._wake()
        if notice.is_alert and moment and moment.settings.mqtt.snapshots and moment is not self._pictured:
            self._pictured = moment
            self._painter.submit(partial(self._paint, moment))
            # Alerts may push the job that serves requests out of the backlog.
            self._painter.submit(self._serve_snapshots)

    def frame(self, moment: Moment) -> None:
        self._latest = moment

    def status(self, status: Status) -> None:
        self._session.status = status
        self._wake()

    def stop(self) -> None:
        self._painter.stop(timeout_s=0.1)
        if self._connection:
            self._listener.stop(timeout_s=0.05)
            self._connection.stop(timeout_s=0.7)
        if lost := len(self._session.outbox):
            log.warning("%d events never reached the broker", lost)

    def _wake(self) -> None:
        if self._connection:
            self._connection.wake()

    def _on_request(self, topic: str, payload: bytes) -> None:
        request = parse(topic, payload)
        reply = partial(self._reply, topic, request)
        if request.error:
            reply(error=request.error)
        elif request.command == "snapshot":
            self._snapshot(topic, request)
        elif not self._session.settings.mqtt.remote_config:
            reply(error="mqtt.remote_config: is off, so this device takes no changes over MQTT")
        elif request.command is None:
            self._control.configure(request.patch).add_done_callback(partial(self._done, topic, request))
        else:
            self._control.command(request.command).add_done_callback(partial(self._done, topic, request))

    def _on_flood(self, topic: str) -> None:
        self._reply(topic, Request(), error=TOO_MANY)

    def _on_presence(self, present: bool) -> None:
        self._session.announcer.away = not present
        if present:
            self._session.repeat_all = True
            self._wake()

    def _done(self, topic: str, request: Request, outcome: Answer) -> None:
        try:
            self._reply(topic, request, warning=outcome.result())
        except InputError as error:
            self._reply(topic, request, error=str(error))

    def _reply(self, topic: str, request: Request, *, error: str = "", warning: str = "") -> None:
        if error:
            log.warning("Refused a request: %s", error)
        self._session.answers.append(
            (result_topic(topic), answer(request.id, error=redact(error), warning=warning))
        )
        self._wake()

    def _snapshot(self, topic: str, request: Request) -> None:
        reply = partial(self._reply, topic, request)
        if not self._session.settings.mqtt.snapshots:
            reply(error="mqtt.snapshots: is off, so no picture leaves this device")
        else:
            self._asking.append(reply)
            if len(self._asking) == 1:
                self._painter.submit(self._serve_snapshots)

    def _serve_snapshots(self) -> None:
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
        from edge.pictures import encode_jpeg, make_picture

        settings = self._session.settings
        picture = make_picture(moment.frame, moment.report, settings, max_width=SNAPSHOT_WIDTH)
        if picture is None:
            return "the camera's direction is unsure, so the privacy areas cannot be blacked out"
        self._session.snapshot.append((encode_jpeg(picture), settings))
        self._wake()
        return ""
