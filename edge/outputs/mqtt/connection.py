"""The connection to the broker, on one thread that alone touches the client.

Each attempt gets a new client. paho would otherwise resend an old backlog after the fresh state, and so
overwrite it.
"""

import logging
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from paho.mqtt.client import MQTTMessage

from edge.outputs.mqtt.connector import BrokerError
from edge.outputs.mqtt.link import DismissedError, Link

log = logging.getLogger(__name__)
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 5
STEADY_S = 10
"""A connection that has lasted this long starts again from the first pause."""


class Session(Protocol):
    """What is done with a connection. Every method runs on the connection's thread."""

    def connected(self, link: Link) -> None: ...

    def received(self, link: Link, message: MQTTMessage) -> None: ...

    def send(self, link: Link) -> float:
        """Publish what is waiting, and return how soon to be asked again."""

    def farewell(self, link: Link) -> None: ...


class Connection:
    """Keeps a session connected for as long as it runs.

    One with a `leader` dials only while that is connected, and leaves the logging of outages to it.
    """

    def __init__(
        self, connect: Callable[[], Link], session: Session, leader: "Connection | None" = None
    ) -> None:
        self.ready = threading.Event()
        self._connect, self._session, self._leader = connect, session, leader
        self._stopping = threading.Event()
        self._dialled = False
        self._changed: threading.Condition = leader._changed if leader else threading.Condition()
        self._bell, self._ringer = socket.socketpair()
        self._ringer.setblocking(False)
        self._thread = threading.Thread(target=self._run, name="mqtt", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        """Have the session send. Any thread may call this, and it never waits."""
        with suppress(OSError):
            self._ringer.send(b"!")

    def stop(self, timeout_s: float) -> None:
        with self._changed:
            self._stopping.set()
            self._changed.notify_all()
        self.wake()
        self._thread.join(timeout_s)

    def _run(self) -> None:
        pause, complaint = FIRST_PAUSE_S, ""
        with self._bell, self._ringer:
            while self._await_turn():
                began = time.monotonic()
                try:
                    link = self._connect()
                    complaint = ""
                    self._converse(link)
                except BrokerError as error:
                    if str(error) != complaint:
                        log.error("MQTT: %s. Trying again.", error)
                    complaint = str(error)
                except Exception:
                    log.exception("The MQTT connection failed")
                pause = FIRST_PAUSE_S if time.monotonic() - began > STEADY_S else pause
                self._stopping.wait(pause)
                pause = min(2 * pause, LONGEST_PAUSE_S)

    def _await_turn(self) -> bool:
        """Sleep while the leader has no connection. False means stop."""
        with self._changed:
            self._changed.wait_for(
                lambda: self._stopping.is_set() or not self._leader or self._leader._dialled
            )
        return not self._stopping.is_set()

    def _converse(self, link: Link) -> None:
        if not self._leader:
            log.info("Connected to the broker")
            if not link.limits.retains:
                log.warning("The broker retains no messages, so a new subscriber hears only of changes")
        with self._changed:
            self._dialled = True
            self._changed.notify_all()
        try:
            self._session.connected(link)
            self.ready.set()
            while not self._stopping.is_set():
                for message in link.poll(self._session.send(link), self._bell):
                    self._session.received(link, message)
            self._session.farewell(link)
            link.leave()
        except DismissedError as error:
            log.warning("Lost the broker, as %s", error)
        except OSError:
            if not self._leader and not self._stopping.is_set():
                log.warning("Lost the broker. If this repeats, another device may have the same device.id.")
        finally:
            self._dialled = False
            self.ready.clear()
            link.drop()
