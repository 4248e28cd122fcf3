"""Scores what a zone reported against spans of time in which it is known who was there."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from statistics import median
from typing import Any, NamedTuple

from edge.occupancy.events import Event

GRACE_S = 2.0
"""Labels are rough, and an arrival takes a moment to confirm: this near a change, nothing is a fault."""


class Span(NamedTuple):
    start: float
    end: float
    occupied: bool
    people: int | None = None
    """How many, if there are any and that is known."""
    zone: str = "all"


class Fault(NamedTuple):
    t: float
    kind: str


@dataclass
class Tally:
    """Scores add up, over zones and over recordings."""

    visits: int = 0
    delays_s: list[float] = field(default_factory=list)
    """One for each visit that was found."""
    faults: list[Fault] = field(default_factory=list)
    stuck_s: float = 0
    scored_s: float = 0
    right_s: float = 0
    counted_s: float = 0
    count_right_s: float = 0
    count_error_s: float = 0
    """People too many or too few, times seconds."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(getattr(self, each.name) + getattr(other, each.name) for each in fields(self)))

    def number(self, *kinds: str) -> int:
        return sum(fault.kind in kinds for fault in self.faults)

    def measures(self) -> dict[str, Any]:
        """None where there was nothing to measure."""
        measures = {
            "visits": self.visits,
            "found": len(self.delays_s),
            "median_delay_s": median(self.delays_s) if self.delays_s else None,
            "longest_delay_s": max(self.delays_s, default=None),
            "dropped": self.number("dropped"),
            "false_alerts": self.number("false alert"),
            "stuck_s": self.stuck_s,
            "scored_s": self.scored_s,
            "time_right": share(self.right_s, self.scored_s),
            "count_right": share(self.count_right_s, self.counted_s),
            "count_error": share(self.count_error_s, self.counted_s),
        }
        return {name: value and round(value, 4) for name, value in measures.items()}


class _Spell(NamedTuple):
    start: float
    end: float

    def overlap(self, start: float, end: float) -> float:
        return max(min(self.end, end) - max(self.start, start), 0)


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def score(zone: str, spans: Sequence[Span], events: Sequence[Event], clear_after_s: float) -> Tally:
    """Spans and events of other zones are passed over, and time that no span covers is not scored."""
    spans = [span for span in spans if span.zone == zone]
    changes = [event.as_json() for event in events if event.zone == zone]
    on = [spell for spell, state in _states(changes, "occupancy", "state", "off") if state == "on"]
    visits = _joined(span for span in spans if span.occupied)
    tally = Tally(visits=len(visits))
    for visit in visits:
        _score_visit(tally, visit, on)
    for empty in _joined(span for span in spans if not span.occupied):
        _score_empty(tally, empty, on, visits, clear_after_s)
    _score_counts(tally, spans, list(_states(changes, "count", "count", 0)))
    tally.faults.sort()
    return tally


def _score_visit(tally: Tally, visit: _Spell, on: Sequence[_Spell]) -> None:
    tally.scored_s += visit.end - visit.start
    tally.right_s += sum(spell.overlap(*visit) for spell in on)
    # A zone that is just clearing after the last visit has not found this one.
    settled = min(visit.start + GRACE_S, visit.end)
    during = [spell for spell in on if spell.end > settled and spell.start <= visit.end + GRACE_S]
    if during:
        tally.delays_s.append(max(during[0].start - visit.start, 0))
    else:
        tally.faults.append(Fault(visit.start, "missed"))
    tally.faults += [Fault(spell.end, "dropped") for spell in during if spell.end < visit.end - GRACE_S]


def _score_empty(
    tally: Tally, empty: _Spell, on: Sequence[_Spell], visits: Sequence[_Spell], clear_after_s: float
) -> None:
    # Someone may have left just before, unless this is where the recording begins.
    clear_at = min(empty.start + clear_after_s + GRACE_S, empty.end) if empty.start else 0
    tally.scored_s += empty.end - clear_at
    tally.right_s += empty.end - clear_at - sum(spell.overlap(clear_at, empty.end) for spell in on)
    for spell in on:
        if any(
            visit.start - GRACE_S <= spell.start <= visit.start
            for visit in visits
            if visit.start >= empty.end
        ):
            continue
        late = any(visit.end <= spell.start <= visit.end + GRACE_S for visit in visits)
        if empty.start <= spell.start < empty.end and not late:
            tally.faults.append(Fault(spell.start, "false alert"))
        elif stuck_s := spell.overlap(clear_at, empty.end):
            tally.faults.append(Fault(clear_at, "stuck"))
            tally.stuck_s += stuck_s


def _score_counts(tally: Tally, spans: Sequence[Span], counts: Sequence[tuple[_Spell, int]]) -> None:
    for people in {span.people for span in spans if span.people}:
        for start, end in _joined(span for span in spans if span.people == people):
            for spell, count in counts:
                seconds = spell.overlap(start + GRACE_S, end)
                tally.counted_s += seconds
                tally.count_right_s += seconds * (count == people)
                tally.count_error_s += seconds * abs(count - people)


def _states(
    changes: Sequence[dict[str, Any]], kind: str, key: str, first: Any
) -> Iterator[tuple[_Spell, Any]]:
    """Each value that events of one kind gave, and when it held."""
    since, value = 0.0, first
    for change in changes:
        if change["type"] == kind and change[key] != value:
            yield _Spell(since, change["t"]), value
            since, value = change["t"], change[key]
    yield _Spell(since, math.inf), value


def _joined(spans: Iterable[Span]) -> list[_Spell]:
    spells: list[_Spell] = []
    for span in sorted(spans, key=lambda span: span.start):
        if spells and span.start <= spells[-1].end:
            spells[-1] = _Spell(spells[-1].start, max(spells[-1].end, span.end))
        else:
            spells.append(_Spell(span.start, span.end))
    return spells
