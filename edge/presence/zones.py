"""Occupancy and motion of one zone, with their delays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from edge.occupancy.events import STILL_THERE, Box, Event, EventType, ZoneState
from edge.presence import rules
from edge.presence.track import Track
from edge.settings.detection import Occupancy

ALL = "all"


@dataclass
class Latch:
    """On at once; off after a delay without cause."""

    on: bool = False
    since: float = 0
    caused_at: float = 0

    def update(self, cause: bool, t: float, delay_s: float) -> bool:
        """Returns whether it changed."""
        was_on = self.on
        if cause:
            self.on, self.caused_at = True, t
            self.since = self.since if was_on else t
        elif t - self.caused_at >= delay_s:
            self.on = False
        return self.on != was_on


class ZoneWatch:
    def __init__(self, name: str, settings: Occupancy) -> None:
        self.name, self.rules = name, settings
        self.occupancy, self.motion = Latch(), Latch()
        self.visible = True
        self._occupants: list[Track] = []
        self._why_empty = "the occupant left"

    def state(self, available: bool) -> ZoneState:
        checking = not self.occupancy.on and any(track.unchecked for track in self._occupants)
        return ZoneState(self.occupancy.on, self.motion.on, self.visible, available and not checking)

    def holds(self, track: Track) -> bool:
        return self.name in track.counted and self.name in track.inside and self._lapse(track) is None

    def admit(self, track: Track, view_area: float) -> None:
        """A track stays counted as it sits down and shrinks, but not if it outgrows the zone."""
        if self.name not in track.counted:
            if rules.objection(track, self.rules, view_area) is None:
                track.counted.add(self.name)
        elif track.size > self.rules.max_size * view_area:
            track.counted.remove(self.name)

    def change_rules(self, settings: Occupancy, tracks: list[Track], view_area: float) -> None:
        sizes = (self.rules.min_size, self.rules.max_size) != (settings.min_size, settings.max_size)
        self.rules = settings
        for track in tracks if sizes else ():
            if not settings.min_size * view_area <= track.size <= settings.max_size * view_area:
                track.counted.discard(self.name)

    def clear(self, reason: str, t: float) -> Iterator[Event]:
        self._occupants = []
        for kind, latch in self._latches():
            if latch.update(False, t, 0):
                yield Event(kind, "off", t, self.name, reason, lasted_s=t - latch.since)

    def suspend(self, t: float) -> None:
        """The zone cannot be located. Its delay runs from when it is, so occupants have time to be found."""
        self.occupancy.caused_at = t

    def see(self, visible: bool, t: float) -> Iterator[Event]:
        if visible != self.visible:
            self.visible = visible
            reason = "back in view" if visible else "the camera looks elsewhere"
            yield Event("visible", "on" if visible else "off", t, self.name, reason)

    def update(self, tracks: list[Track], t: float, box_of: Callable[[Track], Box | None]) -> Iterator[Event]:
        occupants = [track for track in tracks if self.holds(track)]
        if self._occupants and not occupants:
            self._why_empty = self._lapse(self._occupants[-1]) or "the occupant left"
        self._occupants = occupants
        present = [track for track in occupants if track.present]
        movers = [track for track in present if track.moving]
        delays = self.rules.clear_after_s, self.rules.motion_clear_after_s
        for (kind, latch), cause, delay_s in zip(self._latches(), (present, movers), delays, strict=True):
            # The delay runs from when an occupant was last seen, but a short gap never ends it.
            waiting = kind == "occupancy" and occupants and not present
            if waiting or not latch.update(bool(cause), t, delay_s):
                continue
            if latch.on:
                boxes = tuple(box for box in map(box_of, cause) if box is not None)
                yield Event(kind, "on", t, self.name, _why_on(kind, cause[0]), boxes, cause[0].solid_s)
            else:
                reason = self._why_empty if kind == "occupancy" else "nothing has moved"
                yield Event(kind, "off", t, self.name, reason, lasted_s=t - latch.since)

    def _latches(self) -> tuple[tuple[EventType, Latch], ...]:
        return ("occupancy", self.occupancy), ("motion", self.motion)

    def _lapse(self, track: Track) -> str | None:
        if track.hidden_s > self.rules.out_of_view_s:
            return "out of view for longer than out_of_view_s"
        if track.still_s > rules.still_limit_s(track, self.rules):
            limited = self.rules.mode == "people" and track.arrived
            return "still for longer than still_limit_s" if limited else "it stopped moving"
        return None


def _why_on(kind: EventType, track: Track) -> str:
    if kind == "motion":
        return "an occupant moved"
    if track.restored:
        return STILL_THERE
    if track.found:
        return "something new was there when the camera looked again"
    return "something moved in" if track.active_s else "something was put there"
