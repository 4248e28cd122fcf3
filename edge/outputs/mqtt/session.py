"""What is said to the broker, and in what order.

Retained topics are not queued. The session compares what is true now with what this connection has been
told, so no outage can leave an old value behind.
"""

import json
import time
from collections import deque
from collections.abc import Callable

from paho.mqtt.client import MQTTMessage

from edge.outputs.contract import State, Status
from edge.outputs.mqtt.announcer import Announcer
from edge.outputs.mqtt.discovery import describe
from edge.outputs.mqtt.link import Link
from edge.outputs.mqtt.outbox import Outbox
from edge.outputs.mqtt.topics import (
    device_root,
    line_topic,
    rule_topics,
    rules_topic,
    state_topics,
    zone_names,
    zone_topics,
)
from edge.settings.catalog import public
from edge.settings.schema import Settings

IDLE_S = 60
REJOIN_S = 2
"""Subscribers of a restarted broker get this long to come back before the delayed events are sent."""
MAX_UNCONFIRMED = 20


class Session:
    """Other threads set the public attributes, and then wake the connection."""

    def __init__(self, settings: Settings, await_subscriber: Callable[[], object]) -> None:
        self.settings = settings
        self.state = State()
        self.status: Status | None = None
        self.outbox = Outbox()
        self.answers: deque[tuple[str, str]] = deque(maxlen=200)
        self.snapshot: deque[tuple[bytes, Settings]] = deque(maxlen=1)
        """The newest picture, and the settings that it was made with."""
        self.repeat_all = False
        self.root = device_root(settings.device.id)
        self._await_subscriber = await_subscriber
        self.announcer = Announcer(settings)
        self._told: dict[str, str] = {}
        self._told_of: tuple[object, ...] = (None, None, None)
        self._recognition = False
        self._event_in_flight = False
        self._outage_ended = self._events_from = 0.0

    def connected(self, link: Link) -> None:
        self._told, self._event_in_flight = {}, False
        if len(self.outbox):
            self._outage_ended = time.monotonic()
            self._events_from = self._outage_ended + REJOIN_S
        link.fetch_retained([f"{self.root}zone/+/+", f"{self.root}head", self.announcer.topic])
        for message in link.settle():
            if message.topic != self.announcer.topic:
                # Whatever the broker holds, it is said again, or removed if its zone or the head is gone.
                self._told[message.topic.removeprefix(self.root)] = ""
            elif self.settings.mqtt.discovery:
                self.announcer.learn(bytes(message.payload))
            else:
                link.publish(message.topic, "", retain=True)
        # Until the first frame tells, the last run's word stands, so that no restart removes an entity.
        self._recognition = any(topic.endswith("/animal") for topic in self._told)
        # Whoever sees "online" may send a request at once.
        self._await_subscriber()
        self.repeat_all = True

    def received(self, link: Link, message: MQTTMessage) -> None:
        """Nothing is subscribed to for longer than `connected` takes."""

    def send(self, link: Link) -> float:
        if link.unconfirmed > MAX_UNCONFIRMED:
            return IDLE_S
        # Counted first, so that the settings and the state go out before what they caused.
        answers, events = len(self.answers), len(self.outbox)
        if self._event_in_flight and not link.unconfirmed:
            self.outbox.delivered()
            self._event_in_flight, events = False, events - 1
        self._send_retained(link)
        for _ in range(answers):
            topic, payload = self.answers.popleft()
            link.publish(self.root + topic, payload)
        if link.unconfirmed:
            # An event waits for proof that the broker is answering. Written into a stalled connection,
            # it would arrive late without being marked as delayed.
            return IDLE_S
        if events and (pause := self._events_from - time.monotonic()) > 0:
            return pause
        if events and (event := self.outbox.next(self._outage_ended)):
            link.publish(f"{self.root}event", event)
            if line := json.loads(event).get("line"):
                link.publish(self.root + line_topic(line), event)
            self._event_in_flight = True
        elif self.snapshot:
            jpeg, made_with = self.snapshot.pop()
            if made_with.privacy == self.settings.privacy and not self.settings.pictures.paused:
                link.publish(f"{self.root}snapshot", jpeg)
        return IDLE_S

    def farewell(self, link: Link) -> None:
        self._events_from, deadline = 0, time.monotonic() + 0.5
        self.send(link)
        while link.unconfirmed and time.monotonic() < deadline:
            link.poll(0.05)
            self.send(link)
        link.publish(f"{self.root}availability", "offline", retain=True)
        link.settle(0.2)

    def _send_retained(self, link: Link) -> None:
        if self.repeat_all:
            self.repeat_all = False
            self.announcer.repeat()
            self._told, self._told_of = dict.fromkeys(self._told, ""), (None, None, None)
        settings, state, status = now = self.settings, self.state, self.status
        new_settings, new_state, new_status = (a is not b for a, b in zip(now, self._told_of, strict=True))
        self._told_of = now
        if state.recognition not in (None, self._recognition):
            self._recognition, new_settings = not self._recognition, True
        wanted: dict[str, str] = {}
        if new_settings or new_state:
            wanted |= state_topics(state, zone_names(settings), zone_topics(self._recognition))
        if new_settings:
            wanted |= rule_topics(settings)
            wanted["config"] = json.dumps(public(settings))
        if new_status and status:
            wanted["status"] = json.dumps({**status, "dropped_events": self.outbox.dropped})
        if state.camera:
            # Last, and not before the first look: until then, the broker holds an earlier run's state.
            wanted["availability"] = "online"
        if new_settings and settings.mqtt.discovery:
            self.announcer.announce(link, describe(settings, recognition=self._recognition))
        if new_settings:
            self._remove_old_topics(link, settings)
        for topic, payload in wanted.items():
            if self._told.get(topic) != payload:
                link.publish(self.root + topic, payload, retain=True)
                self._told[topic] = payload

    def _remove_old_topics(self, link: Link, settings: Settings) -> None:
        kinds = zone_topics(self._recognition)
        present = {f"zone/{name}/{kind}" for name in zone_names(settings) for kind in kinds}
        present |= {rules_topic(name) for name in settings.zones}
        present |= {"head"} if settings.head.driven else set()
        for topic in [one for one in self._told if one.startswith(("zone/", "head")) and one not in present]:
            link.publish(self.root + topic, "", retain=True)
            del self._told[topic]
