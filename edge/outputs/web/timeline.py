"""When each zone was occupied."""

from collections import deque
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from edge.occupancy.events import ZoneState

MAX_CHANGES = 2000
"""For each zone."""
Word = Literal["on", "off", "unknown"]
Change = tuple[float, Word]
"""Holds from this time until the next change."""


class Timeline:
    def __init__(self) -> None:
        self._earlier: Mapping[str, Sequence[Change]] = {}
        self._changes: dict[str, deque[Change]] = {}

    def restore(self, earlier: Mapping[str, Sequence[Change]], until: float) -> None:
        """Take what an earlier run had read. Nothing is known of the time since."""
        self._earlier = {
            name: [*changes, (max(until, changes[-1][0]), "unknown")]
            for name, changes in earlier.items()
            if changes
        }

    def note(self, zones: Mapping[str, ZoneState], at: float) -> bool:
        """Returns whether that was news."""
        news = False
        for name, zone in zones.items():
            word: Word = "unknown" if not zone.available else "on" if zone.occupancy else "off"
            changes = self._changes.setdefault(name, deque(maxlen=MAX_CHANGES))
            if not changes or changes[-1][1] != word:
                changes.append((at, word))
                news = True
        return news

    def keep_only(self, names: Collection[str]) -> None:
        self._earlier = {name: changes for name, changes in self._earlier.items() if name in names}
        self._changes = {name: changes for name, changes in self._changes.items() if name in names}

    def read(self, offset: float) -> dict[str, list[Change]]:
        """Each zone's changes. `offset` turns this run's monotonic times into dates."""
        zones = {}
        for name in {**self._earlier, **self._changes}:
            own = [(round(at + offset, 1), word) for at, word in self._changes.get(name, ())]
            zones[name] = [*self._earlier.get(name, ()), *own][-MAX_CHANGES:]
        return zones
