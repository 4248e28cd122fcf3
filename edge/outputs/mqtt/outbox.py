"""Events on their way to the broker, kept through an outage."""

import json
import logging
import threading
import time
from collections import deque

from edge.occupancy.events import STILL_THERE
from edge.outputs.contract import Notice

log = logging.getLogger(__name__)
MAX_EVENTS = 1000
DELAYED_S = 2
DROPPED = "dropped"
RESTORED = "occupancy_restored"
"""Someone who was there before a restart is no news to notify of."""


class Outbox:
    """A bounded queue. An event leaves it only once the broker has acknowledged it."""

    def __init__(self, limit: int = MAX_EVENTS) -> None:
        self.dropped = 0
        self._limit = limit
        self._lock = threading.Lock()
        self._waiting: deque[Notice] = deque()
        self._unreported = 0
        self._last_dropped: Notice | None = None
        self._current: tuple[Notice, int] | None = None

    def __len__(self) -> int:
        return len(self._waiting) + bool(self._current)

    def add(self, notice: Notice) -> None:
        with self._lock:
            self._waiting.append(notice)
            if len(self._waiting) <= self._limit:
                return
            self._last_dropped = self._waiting.popleft()
            self._unreported += 1
            self.dropped += 1
        if self._unreported == 1:
            log.warning("%d events are waiting for the broker, so the oldest are dropped", self._limit)

    def take_over(self, former: "Outbox") -> None:
        """While this one is still empty, move everything here, the count of dropped events included."""
        with former._lock:
            self._waiting, former._waiting = former._waiting, deque()
            self._current, former._current = former._current, None
            self._last_dropped, former._last_dropped = former._last_dropped, None
            self._unreported, self.dropped = former._unreported, former.dropped

    def next(self, outage_ended: float) -> str | None:
        """The oldest event as JSON; the same one again, until `delivered` is called."""
        with self._lock:
            if not self._current and self._last_dropped:
                self._current = self._last_dropped, self._unreported
                self._unreported, self._last_dropped = 0, None
            elif not self._current and self._waiting:
                self._current = self._waiting.popleft(), 0
        if not self._current:
            return None
        notice, dropped = self._current
        fields = notice.as_json()
        event = notice.event
        restored = event.type == "occupancy" and event.reason == STILL_THERE
        fields["event_type"] = RESTORED if restored else event_type(event.type, event.state)
        if dropped:
            # Stands in for the last event that was dropped, and for all before it.
            fields = {name: fields[name] for name in ("t", "id", "time")}
            fields |= {"type": DROPPED, "event_type": DROPPED, "count": dropped}
        fields["delayed"] = notice.at < outage_ended or time.monotonic() - notice.at > DELAYED_S
        return json.dumps(fields)

    def delivered(self) -> None:
        self._current = None


def event_type(kind: str, state: str) -> str:
    """One word for both, which Home Assistant's event entity needs."""
    return f"{kind}_{state}"
