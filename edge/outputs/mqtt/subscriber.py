"""What is heard from the broker.

It has a connection of its own. On a shared one, the acknowledgements that events wait for would queue
behind a flood of requests.
"""

import time
from collections.abc import Callable

from paho.mqtt.client import MQTTMessage

from edge.outputs.mqtt.link import Link
from edge.outputs.mqtt.requests import COMMAND, CONFIG, MAX_PAYLOAD_BYTES
from edge.outputs.mqtt.topics import device_root, group_root
from edge.runtime.token_bucket import TokenBucket
from edge.settings.schema import Settings

BURST, PER_S = 100, 25
TOO_MANY = f"too many requests: the limit is {BURST} at once and {PER_S} a second"
LARGE_BYTES = 8 << 10
"""A request counts once more for each of these, since checking it takes that much longer."""
READS_AT_ONCE, PAUSE_S = 20, 0.003


def subscriptions(settings: Settings) -> list[str]:
    requests = [f"{root}{below}" for root in _roots(settings) for below in (f"{CONFIG}/#", f"{COMMAND}#")]
    return [*requests, *filter(None, [_presence_topic(settings)])]


def _roots(settings: Settings) -> list[str]:
    return [device_root(settings.device.id), *map(group_root, settings.mqtt.groups)]


def _presence_topic(settings: Settings) -> str | None:
    return f"{settings.mqtt.discovery_prefix}/status" if settings.mqtt.discovery else None


class Subscriber:
    """Hands on requests, at a rate that costs no frames, and whether Home Assistant is there."""

    def __init__(
        self,
        settings: Settings,
        on_request: Callable[[str, bytes], None],
        on_flood: Callable[[str], None],
        on_presence: Callable[[bool], None],
    ) -> None:
        self._roots, self._presence_topic = _roots(settings), _presence_topic(settings)
        self._topics = subscriptions(settings)
        self._on_request, self._on_flood, self._on_presence = on_request, on_flood, on_presence
        self._requests = TokenBucket(BURST, PER_S)
        self._refusals = TokenBucket(5, 1)
        self._births = TokenBucket(3, 0.2)
        self._passed_over = 0

    def connected(self, link: Link) -> None:
        for topic in self._topics:
            link.listen(topic)
        for message in link.settle():
            self.received(link, message)

    def received(self, link: Link, message: MQTTMessage) -> None:
        topic, now = message.topic, time.monotonic()
        root = next((root for root in self._roots if topic.startswith(root)), None)
        if link.is_stale(message):
            self._pass_over()
        elif topic == self._presence_topic and message.payload == b"online" and self._births.take(now):
            self._on_presence(True)
        elif topic == self._presence_topic and message.payload == b"offline":
            self._on_presence(False)
            self._pass_over()
        elif root and self._admits(link, len(message.payload), now):
            self._on_request(topic.removeprefix(root), bytes(message.payload))
        else:
            if root and self._refusals.take(now):
                self._on_flood(topic.removeprefix(root))
            self._pass_over()

    def send(self, link: Link) -> float:
        return float("inf")

    def farewell(self, link: Link) -> None:
        pass

    def _admits(self, link: Link, size: int, now: float) -> bool:
        cost = 1 + (size // LARGE_BYTES if size <= MAX_PAYLOAD_BYTES else 0)
        if self._requests.take(now, cost):
            return True
        if link.has_backlog():
            return False
        # Someone who awaits each answer is only slowed down, and the last word of a burst is heard.
        time.sleep(cost / PER_S)
        self._requests.take(time.monotonic(), cost)
        return True

    def _pass_over(self) -> None:
        self._passed_over += 1
        if self._passed_over % READS_AT_ONCE == 0:
            # Reading flat out would keep Python's interpreter lock from the detection.
            time.sleep(PAUSE_S)
