"""Who counts in one zone, and its occupancy, motion and count. It only reads tracks."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from edge.occupancy.events import ANOTHER, STILL_THERE, Event, EventType, TrackView, ZoneState
from edge.settings.detection import Occupancy
from edge.tracking.belief import PER_DOUBLING, SURE
from edge.tracking.journey import BODY
from edge.tracking.states import Visibility
from edge.tracking.track import COAST_S, Track

ALL = "all"
TOO_SMALL = "smaller than min_size"
TOO_BRIEF = "gone before confirm_after_s"
Show = Callable[[Iterable[Track]], tuple[TrackView, ...]]
_MOTION_STILL_S = 3.0
_CREDIT, _MOST_CREDIT_S = 20, 300.0
"""Something that stirs without surely being a person is held this many times as long as it has stirred."""
_OBJECT_LIMIT_S = 30 * 86400.0
_STEADY_S = 1.5
"""How long a new count must hold."""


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
    def __init__(self, name: str, rules: Occupancy) -> None:
        self.name, self.rules = name, rules
        self.occupancy, self.motion = Latch(), Latch()
        self.visible, self.count = True, 0
        self.inside: list[Track] = []
        self.occupants: list[Track] = []
        self.present: list[Track] = []
        """The occupants, less those who are missing or have yet to be checked."""
        self._restored: set[Track] = set()
        self._recount = 0, 0.0
        """The way in which the count seems to be wrong, and since when."""
        self._why_empty = "the occupant left"

    @property
    def on(self) -> bool:
        return self.occupancy.on or self.motion.on

    def state(self, available: bool) -> ZoneState:
        checking = bool(self._restored) and not self.occupancy.on
        return ZoneState(
            self.occupancy.on, self.motion.on, self.visible, available and not checking, self.count
        )

    def restore(self, track: Track) -> None:
        """It was here before a restart, and counts once it has been seen to be still there."""
        self.inside, self.occupants = [*self.inside, track], [*self.occupants, track]
        self._restored.add(track)

    def objection(self, track: Track, view_area: float) -> str | None:
        """Why the track does not count, or None if it does. An occupant may shrink, as in sitting down."""
        rules, admitted = self.rules, track in self.occupants
        if not admitted and track.size < rules.min_size * view_area:
            return TOO_SMALL
        if track.size > rules.max_size * view_area:
            return "larger than max_size"
        if not admitted and track.journey.solid_s < rules.confirm_after_s - 1e-6:
            return TOO_BRIEF
        bar = PER_DOUBLING * ((50 - rules.sensitivity) / 25 - admitted)
        if track.belief.mover < bar and not (rules.mode == "objects" and track.belief.thing >= 0):
            return track.belief.objection
        if track.lasted_s(Visibility.OUT_OF_VIEW) > rules.out_of_view_s:
            return "out of view for longer than out_of_view_s"
        if (limit_s := self._still_limit_s(track, view_area)) < track.still_s:
            return (
                "still for longer than still_limit_s"
                if limit_s == rules.still_limit_s
                else "it stopped moving"
            )
        return None

    def change_rules(self, rules: Occupancy, view_area: float) -> None:
        if rules.min_size != self.rules.min_size:
            self.occupants = [track for track in self.occupants if track.size >= rules.min_size * view_area]
        self.rules = rules

    def clear(self, reason: str, t: float) -> Iterator[Event]:
        self._restored = set()
        for kind, latch in self._latches():
            if latch.update(False, t, 0):
                yield Event(kind, "off", t, self.name, reason, lasted_s=t - latch.since)
        yield from self._set_count(0, t, reason, ())

    def suspend(self, t: float) -> None:
        """The zone cannot be located. Its delay runs from when it is, so occupants have time to be found."""
        self.occupancy.caused_at = t

    def see(self, visible: bool, t: float) -> Iterator[Event]:
        if visible != self.visible:
            self.visible = visible
            reason = "back in view" if visible else "the camera looks elsewhere"
            yield Event("visible", "on" if visible else "off", t, self.name, reason)

    def admit(self, inside: list[Track], view_area: float) -> None:
        objections = {track: self.objection(track, view_area) for track in inside}
        occupants = [track for track, objection in objections.items() if objection is None]
        if self.occupants and not occupants:
            self._why_empty = objections.get(self.occupants[-1]) or "the occupant left"
        self.inside, self.occupants = inside, occupants
        self.present = [track for track in occupants if self._is_present(track)]

    def update(self, t: float, show: Show) -> Iterator[Event]:
        occupants, present = self.occupants, self.present
        movers = [track for track in present if track.moving]
        delays = self.rules.clear_after_s, self.rules.motion_clear_after_s
        for (kind, latch), cause, delay_s in zip(self._latches(), (present, movers), delays, strict=True):
            # The delay runs from when an occupant was last seen, but a short gap never ends it.
            waiting = kind == "occupancy" and occupants and not present
            if waiting or not latch.update(bool(cause), t, delay_s):
                continue
            if latch.on:
                reason = self._why_on(cause[0]) if kind == "occupancy" else "an occupant moved"
                yield Event(kind, "on", t, self.name, reason, show(cause), cause[0].journey.solid_s)
            else:
                reason = self._why_empty if kind == "occupancy" else "nothing has moved"
                yield Event(kind, "off", t, self.name, reason, lasted_s=t - latch.since)
        yield from self._count(present, t, show)
        self._restored = self._restored.intersection(occupants).difference(present)

    def _count(self, present: list[Track], t: float, show: Show) -> Iterator[Event]:
        """The count is above 0 for just as long as the zone is occupied."""
        people = [track for track in present if not any(_belongs(track, other) for other in present)]
        count = max(len(people), 1) if self.occupancy.on else 0
        way = (count > self.count) - (count < self.count)
        if way != self._recount[0]:
            self._recount = way, t
        if way and (not count or not self.count or t - self._recount[1] >= _STEADY_S):
            reason = "someone left" if way < 0 else ANOTHER if self.count else self._why_on(present[0])
            yield from self._set_count(count, t, reason, show(people))

    def _set_count(self, count: int, t: float, reason: str, tracks: tuple[TrackView, ...]) -> Iterator[Event]:
        if count != self.count:
            self.count, self._recount = count, (0, t)
            yield Event("count", "changed", t, self.name, reason, tracks, count=count)

    def _is_present(self, track: Track) -> bool:
        checking = track in self._restored and track.seen and not track.moving and track.calm_s < COAST_S
        return not checking and track.state.visibility is not Visibility.MISSING

    def _still_limit_s(self, track: Track, view_area: float) -> float:
        if self.rules.mode == "objects":
            return _OBJECT_LIMIT_S
        sure = track.belief.came[0] >= SURE and not track.journey.rooted(view_area)
        credit_s = math.inf if sure else min(_CREDIT * track.journey.active_s, _MOST_CREDIT_S)
        return min(
            _MOTION_STILL_S + (credit_s if self.rules.mode == "people" else 0), self.rules.still_limit_s
        )

    def _latches(self) -> tuple[tuple[EventType, Latch], ...]:
        return ("occupancy", self.occupancy), ("motion", self.motion)

    def _why_on(self, track: Track) -> str:
        if track in self._restored:
            return STILL_THERE
        if track.journey.found > 0.5:
            return "something new was there when the camera looked again"
        return "something moved in" if track.journey.travel else "something was put there"


def _belongs(track: Track, other: Track) -> bool:
    """Whether a track is a limb, a shadow or the lower half of a larger one, and so no second person."""
    a, b = track.box, other.box
    if track.size >= other.size or a.gap(b) > math.sqrt(other.size):
        return False
    columns = min(a.right, b.right) - max(a.left, b.left)
    stacked = columns > (1 - BODY) * a.width and a.shared(b) < BODY * a.area
    return stacked or track.size < BODY * BODY * other.size
