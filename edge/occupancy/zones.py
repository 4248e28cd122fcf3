"""Who counts in one zone, and its occupancy, motion and count. It only reads tracks."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from edge.occupancy import admission
from edge.occupancy.admission import EXCLUSIONS, LIMITS, Recognition
from edge.occupancy.events import ANOTHER, STILL_THERE, Event, EventType, TrackView, ZoneState
from edge.settings.detection import Occupancy
from edge.tracking.journey import BODY
from edge.tracking.states import Visibility
from edge.tracking.track import COAST_S, Track

ALL = "all"
Show = Callable[[Iterable[Track]], tuple[TrackView, ...]]
_KINDS: tuple[EventType, ...] = "animal", "vehicle"
_LEFT = "the occupant left"
_REASONS = {
    "motion": ("an occupant moved", "nothing has moved"),
    "animal": ("an animal was recognised", "the animal left"),
    "vehicle": ("a vehicle was recognised", "the vehicle left"),
}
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
        self._latches: dict[EventType, Latch] = {kind: Latch() for kind in ("occupancy", "motion", *_KINDS)}
        self.occupancy, self.motion = self._latches["occupancy"], self._latches["motion"]
        self.visible, self.count = True, 0
        self.inside: list[Track] = []
        self.occupants: list[Track] = []
        self.present: list[Track] = []
        """The occupants, less those who are missing or have yet to be checked."""
        self.others: list[Track] = []
        """Those that have been recognised, and would count but for their label."""
        self._restored: set[Track] = set()
        self._recount = 0, 0.0
        """The way in which the count seems to be wrong, and since when."""
        self._why_empty = _LEFT

    @property
    def on(self) -> bool:
        return any(latch.on for latch in self._latches.values())

    def state(self, recognition: Recognition, *, available: bool) -> ZoneState:
        available = available and (self.occupancy.on or not self._restored)
        animal, vehicle = (
            None if recognition is Recognition.NONE else self._latches[kind].on for kind in _KINDS
        )
        return ZoneState(
            self.occupancy.on, self.motion.on, self.visible, available, self.count, animal, vehicle
        )

    def restore(self, track: Track) -> None:
        """It was here before a restart, and counts once it has been seen to be still there."""
        self.inside, self.occupants = [*self.inside, track], [*self.occupants, track]
        self._restored.add(track)

    def objection(self, track: Track, view_area: float, recognition: Recognition) -> str | None:
        admitted = track in self.occupants
        why = admission.objection(track, self.rules, view_area, admitted=admitted or track in self.others)
        return why or admission.exclusion(track, self.rules, recognition, admitted=admitted)

    def change_rules(self, rules: Occupancy, view_area: float) -> None:
        if rules.min_size != self.rules.min_size:
            self.occupants = [track for track in self.occupants if track.size >= rules.min_size * view_area]
        self.rules = rules

    def clear(self, reason: str, t: float) -> Iterator[Event]:
        self._restored = set()
        for kind, latch in self._latches.items():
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

    def admit(self, inside: list[Track], view_area: float, recognition: Recognition) -> None:
        objections = {track: self.objection(track, view_area, recognition) for track in inside}
        occupants = [track for track, objection in objections.items() if objection is None]
        if self.occupants and not occupants:
            why = objections.get(self.occupants[-1])
            self._why_empty = why if why in (*LIMITS, *EXCLUSIONS) else _LEFT
        self.others = [
            track
            for track, why in objections.items()
            if why in EXCLUSIONS and track.belief.votes.label in _KINDS
        ]
        self.inside, self.occupants = inside, occupants
        self.present = [track for track in occupants if self._is_present(track)]

    def update(self, t: float, show: Show) -> Iterator[Event]:
        rules, present = self.rules, self.present
        # The delay runs from when an occupant was last seen, but a short gap never ends it.
        if present or not self.occupants:
            yield from self._set("occupancy", present, rules.clear_after_s, t, show)
        yield from self._set("motion", [k for k in present if k.moving], rules.motion_clear_after_s, t, show)
        for kind in _KINDS if self.others or self.on else ():
            cause = [track for track in (*present, *self.others) if track.belief.votes.label == kind]
            yield from self._set(kind, cause, rules.clear_after_s, t, show)
        yield from self._count(present, t, show)
        self._restored = self._restored.intersection(self.occupants).difference(present)

    def _set(
        self, kind: EventType, cause: list[Track], delay_s: float, t: float, show: Show
    ) -> Iterator[Event]:
        latch = self._latches[kind]
        if not latch.update(bool(cause), t, delay_s):
            return
        if latch.on:
            reason = _REASONS[kind][0] if kind in _REASONS else self._why_on(cause[0])
            yield Event(kind, "on", t, self.name, reason, show(cause), cause[0].journey.solid_s)
        else:
            reason = _REASONS[kind][1] if kind in _REASONS else self._why_empty
            yield Event(kind, "off", t, self.name, reason, lasted_s=t - latch.since)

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

    def _why_on(self, track: Track) -> str:
        if track in self._restored:
            return STILL_THERE
        if track.state.visibility is Visibility.BLENDED:
            return "someone was recognised who was there already"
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
