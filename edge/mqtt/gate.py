"""Keeps a flood of requests from costing frames."""

import time
from collections.abc import Callable

from edge.mqtt.requests import MAX_PAYLOAD_BYTES
from edge.service.allowance import Allowance

BURST, PER_S = 100, 25
TOO_MANY = f"too many requests: the limit is {BURST} at once and {PER_S} a second"
LARGE_BYTES = 8 << 10
"""A request counts once more for each of these, since checking it takes that much longer."""
READS_AT_ONCE, PAUSE_S = 100, 0.005


class Gate:
    def __init__(self) -> None:
        self._requests = Allowance(BURST, PER_S)
        self._refusals = Allowance(5, 1)
        self._refused = 0

    def admits(self, size: int, more_waiting: Callable[[], bool]) -> bool:
        cost = 1 + (size // LARGE_BYTES if size <= MAX_PAYLOAD_BYTES else 0)
        if self._requests.take(time.monotonic(), cost):
            return True
        if cost == 1 and not more_waiting():
            # Someone who awaits each answer is only slowed down, and the last word of a burst is heard.
            time.sleep(1 / PER_S)
            self._requests.take(time.monotonic())
            return True
        self._refused += 1
        if self._refused % READS_AT_ONCE == 0:
            # Reading flat out would keep Python's interpreter lock from the detection.
            time.sleep(PAUSE_S)
        return False

    def may_refuse_aloud(self) -> bool:
        return self._refusals.take(time.monotonic())
