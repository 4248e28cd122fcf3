"""One connection to the broker: paho's client, driven by the caller's own thread."""

import logging
import select
import socket
import ssl
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from paho.mqtt.client import Client, DisconnectFlags, MQTTMessage
from paho.mqtt.enums import MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from edge.outputs.mqtt.limits import Limits

log = logging.getLogger(__name__)
PATIENCE_S = 5
MAX_PACKET_BYTES = 16 << 20
"""Under MQTT 5 the broker withholds anything larger, which could fill a small board's memory."""
_NEW = MQTTProtocolVersion.MQTTv5


class DismissedError(ConnectionError):
    """The broker ended the connection, and said why."""


class Link:
    """One connection, used by one thread."""

    def __init__(self, client: Client, limits: Limits) -> None:
        self.limits = limits
        self.on_objection: Callable[[str], object] = partial(log.warning, "The broker %s")
        """Hears of each message or subscription that the broker will not have."""
        self._client = client
        self._verdict: ReasonCode | None = None
        self._unconfirmed: dict[int, str] = {}
        self._held: deque[tuple[str, str | bytes, bool]] = deque()
        self._dismissal = ""
        self._received: list[MQTTMessage] = []
        # The callbacks only take notes, since an exception in one would leave paho in a false state.
        client.on_connect = lambda _client, _data, _flags, code, more: self._greeted(code, more)
        client.on_disconnect = lambda _client, _data, flags, code, more: self._dismissed(flags, code, more)
        client.on_message = lambda _client, _data, message: self._received.append(message)
        client.on_publish = lambda _client, _data, mid, code, _more: self._confirm(mid, [code])
        client.on_subscribe = lambda _client, _data, mid, codes, _more: self._confirm(mid, codes)
        client.on_unsubscribe = lambda _client, _data, mid, _codes, _more: self._confirm(mid, [])

    @property
    def unconfirmed(self) -> int:
        """How many messages the broker has yet to acknowledge."""
        return len(self._unconfirmed) + len(self._held)

    def has_backlog(self) -> bool:
        """Whether more has arrived than has been read."""
        sock = self._client.socket()
        return bool(sock and select.select([sock], [], [], 0)[0])

    def publish(self, topic: str, payload: str | bytes, *, retain: bool = False) -> None:
        if objection := self.limits.objection(topic, payload):
            self.on_objection(objection)
        else:
            self._held.append((topic, payload, retain and self.limits.retains))
            self._send_held()

    def listen(self, topic: str) -> None:
        """Subscribe to what is sent from now on. Under MQTT 3, retained messages come too, marked so."""
        if self._client.protocol == _NEW:
            options = SubscribeOptions(0, True, True, SubscribeOptions.RETAIN_DO_NOT_SEND)
            _, mid = self._client.subscribe(topic, options=options)
        else:
            _, mid = self._client.subscribe(topic)
        self._unconfirmed[mid or 0] = topic

    def is_stale(self, message: MQTTMessage) -> bool:
        """Whether this is a replay of a retained message, or somebody deleting one."""
        return message.retain and (self._client.protocol != _NEW or not message.payload)

    def fetch_retained(self, topics: list[str]) -> None:
        """Have the retained messages of these topics delivered, once."""
        _, mid = self._client.subscribe([(topic, 0) for topic in topics])
        self._unconfirmed[mid or 0] = ", ".join(topics)
        self._unconfirmed[self._client.unsubscribe(topics)[1] or 0] = ""

    def poll(self, timeout_s: float, wake: socket.socket | None = None) -> list[MQTTMessage]:
        """Wait for traffic or for `wake`, and return what arrived. Raises ConnectionError once it is over."""
        sock: Any = self._client.socket()
        if sock is None:
            raise DismissedError(self._dismissal) if self._dismissal else ConnectionError("it hung up")
        decrypted = isinstance(sock, ssl.SSLSocket) and sock.pending()
        writers = [sock] if self._client.want_write() else []
        readable, writable, _ = select.select(
            [sock, wake] if wake else [sock],
            writers,
            [],
            0 if decrypted else min(timeout_s, self.limits.keepalive_s / 4),
        )
        if wake and wake in readable:
            wake.recv(4096)
        if decrypted or sock in readable:
            self._client.loop_read()
        if writable:
            self._client.loop_write()
        self._client.loop_misc()
        self._send_held()
        received, self._received = self._received, []
        return received

    def open(self, host: str, port: int) -> ReasonCode | None:
        """Connect, and return the broker's answer, or None if it hangs up instead."""
        limits = None
        if self._client.protocol == _NEW:
            limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            limits.MaximumPacketSize = MAX_PACKET_BYTES
        self._client.connect(host, port, self.limits.keepalive_s, properties=limits)
        if isinstance(sock := self._client.socket(), socket.socket):
            # Or else a message that follows another closely waits 40 ms for an acknowledgement.
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        deadline = time.monotonic() + PATIENCE_S
        with suppress(ConnectionError):
            while self._verdict is None:
                if time.monotonic() > deadline:
                    self.drop()
                    raise TimeoutError("it does not answer")
                self.poll(0.5)
        return self._verdict

    def settle(self, timeout_s: float = PATIENCE_S) -> list[MQTTMessage]:
        """Wait until all is acknowledged, and return what arrived meanwhile."""
        deadline, received = time.monotonic() + timeout_s, []
        while self.unconfirmed:
            if time.monotonic() > deadline:
                raise TimeoutError("it does not answer")
            received += self.poll(0.05)
        return received

    def leave(self) -> None:
        """Disconnect, without the last will."""
        self._client.disconnect()
        self.drop()

    def drop(self) -> None:
        if sock := self._client.socket():
            sock.close()

    def _send_held(self) -> None:
        while self._held and len(self._unconfirmed) < self.limits.in_flight:
            topic, payload, retain = self._held.popleft()
            mid = self._client.publish(topic, payload, self.limits.qos, retain).mid
            if not self.limits.qos:
                # Nothing acknowledges such a message, but the answer to a later request shows it was read.
                mid = self._client.unsubscribe(topic)[1] or 0
            self._unconfirmed[mid] = topic

    def _greeted(self, code: ReasonCode, told: Properties | None) -> None:
        self._verdict, self.limits = code, self.limits.lowered(told)

    def _dismissed(self, flags: DisconnectFlags, code: ReasonCode, told: Properties | None) -> None:
        if flags.is_disconnect_packet_from_server and code.is_failure:
            detail = " ".join(getattr(told, "ReasonString", "").split())[:200]
            twin = "; another device has the same device.id" if code == "Session taken over" else ""
            self._dismissal = f"it ended the connection: {code}{f' ({detail})' if detail else ''}{twin}"

    def _confirm(self, mid: int, codes: list[ReasonCode]) -> None:
        topic = self._unconfirmed.pop(mid, "")
        if refusal := next((code for code in codes if code.is_failure), None):
            self.on_objection(f"refuses the topic {topic} ({refusal}); check its access rules")
