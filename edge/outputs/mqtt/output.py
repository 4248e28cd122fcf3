"""The daemon's MQTT output: hands its news to the connection, and requests to the daemon."""

import logging
from functools import partial

from edge.errors import InputError
from edge.outputs.contract import Answer, Control, Moment, Notice, Output, State, Status
from edge.outputs.mqtt.connection import Connection
from edge.outputs.mqtt.connector import Connector
from edge.outputs.mqtt.outbox import Outbox
from edge.outputs.mqtt.requests import Request, answer, parse, result_topic
from edge.outputs.mqtt.session import Session
from edge.outputs.mqtt.snapshots import Snapshots
from edge.outputs.mqtt.subscriber import TOO_MANY, Subscriber
from edge.runtime.redact import redact
from edge.settings.schema import Settings

log = logging.getLogger(__name__)
SUBSCRIBER_S = 2


class MqttOutput(Output):
    def __init__(self, settings: Settings) -> None:
        self._connector = Connector(settings.mqtt)
        self._session = Session(settings, lambda: self._listener.ready.wait(SUBSCRIBER_S))
        self._connection: Connection | None = None
        self._snapshots = Snapshots(self._session, self._wake)

    def resume(self, unsent: Outbox) -> None:
        self._session.outbox.take_over(unsent)

    def start(self, control: Control) -> None:
        self._control = control
        self._session.settings = control.settings
        will = (f"{self._session.root}availability", "offline")
        client_id = f"edgewatch-{control.settings.device.id}"
        self._connection = Connection(partial(self._connector.connect, client_id, will), self._session)
        subscriber = Subscriber(control.settings, self._on_request, self._on_flood, self._on_presence)
        # No device id has a dot, so this cannot be another device's client id.
        self._listener: Connection = Connection(
            partial(self._connector.connect, f"{client_id}.in"), subscriber, self._connection
        )
        self._connection.start()
        self._listener.start()

    def settings(self, settings: Settings) -> None:
        if settings.privacy != self._session.settings.privacy:
            self._snapshots.forget()
        self._session.settings = settings
        self._wake()

    def state(self, state: State) -> None:
        if state.camera != "ok":
            self._snapshots.interrupt()
        self._session.state = state
        self._wake()

    def event(self, notice: Notice, moment: Moment | None) -> None:
        self._session.outbox.add(notice)
        self._wake()
        if moment and (notice.is_alert or notice.is_sighting):
            self._snapshots.alert(notice.event, moment)

    def frame(self, moment: Moment) -> None:
        self._snapshots.frame(moment)

    def status(self, status: Status) -> None:
        self._session.status = status
        self._wake()

    def stop(self) -> None:
        self._snapshots.stop()
        if self._connection:
            self._listener.stop(timeout_s=0.05)
            self._connection.stop(timeout_s=0.7)
        if lost := len(self._session.outbox):
            log.warning("%d events have not reached the broker. They outlast a reload, but not a stop.", lost)

    def unsent(self) -> Outbox:
        return self._session.outbox

    def _wake(self) -> None:
        if self._connection:
            self._connection.wake()

    def _on_request(self, topic: str, payload: bytes) -> None:
        request = parse(topic, payload)
        reply, done = partial(self._reply, topic, request), partial(self._done, topic, request)
        if request.error:
            reply(error=request.error)
        elif request.command == "snapshot":
            self._snapshots.request(reply)
        elif not self._session.settings.mqtt.remote_config:
            reply(error="mqtt.remote_config: is off, so this device takes no changes over MQTT")
        elif request.command is None:
            self._control.configure(request.patch).add_done_callback(done)
        else:
            self._control.command(request.command, request.arguments).add_done_callback(done)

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
