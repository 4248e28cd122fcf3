"""What `analyze` prints."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from edge.occupancy.events import Box, Event, Rejection, Report, TrackView, rounded
from edge.outputs.pictures.overlays import clock
from edge.outputs.wording import cause, change, is_echo, place, track_words

_SPELL_GAP_S = 2
"""Rejections for one reason that are no further apart than this are told as one."""
_SPELLS_SHOWN = 4


@dataclass
class Spell:
    start: float
    end: float
    box: Box | None = None
    track: TrackView | None = None

    def __str__(self) -> str:
        when = clock(self.start) + (f" to {clock(self.end)}" if self.end > self.start else "")
        where = f" ({_place(self.box)})" if self.box else ""
        return when + where + (f" {track_words(self.track)}" if self.track else "")


class Timeline:
    def __init__(
        self, zones: Sequence[str], lines: Sequence[str] = (), *, as_json: bool, rejections: bool
    ) -> None:
        """The summary always tells of rejections. JSON has none, and holds only events unless asked."""
        self._as_json, self._prints_rejections = as_json, as_json and rejections
        self._occupied: dict[str, list[Spell]] = {zone: [] for zone in ("all", *zones)}
        self._rejected: dict[str, list[Spell]] = defaultdict(list)
        self._open: dict[str, Spell] = {}
        self._most: Counter[str] = Counter()
        self._crossings = {line: Counter[str]() for line in lines}
        self._name_width = max(map(len, [*self._occupied, *lines]))
        self._t: float | None = None

    def add(self, report: Report) -> list[str]:
        """The lines to print for this report."""
        self._t = report.t
        for spell in self._open.values():
            spell.end = report.t
        for event in report.events:
            self._tally(event)
        lines = [self._line(one) for one in report.events if self._as_json or not is_echo(one, report.events)]
        for rejection in report.rejections:
            if self._begins_spell(rejection) and self._prints_rejections:
                told = {"type": "rejection", "t": round(report.t, 3), "reason": rejection.reason}
                boxes = [rounded(rejection.box)] if rejection.box else []
                tracks = {"tracks": [rejection.track.as_json()]} if rejection.track else {}
                lines.append(json.dumps({**told, "boxes": boxes, **tracks}))
        return lines

    def summary(self) -> Iterator[str]:
        if self._as_json or self._t is None:
            return
        yield f"\nOccupied, in {clock(self._t)} of video:"
        for zone, spells in self._occupied.items():
            total = sum(spell.end - spell.start for spell in spells)
            told = f"{_times(spells)}, {clock(total)} in all" if spells else "never"
            told += f", by up to {self._most[zone]} at once" * (self._most[zone] > 1)
            yield f"  {zone:{self._name_width}}  {told}{', and still at the end' * (zone in self._open)}"
        if self._crossings:
            yield "\nCrossed:"
        for line, ways in self._crossings.items():
            yield f"  {line:{self._name_width}}  {ways['in']} in, {ways['out']} out"
        if self._rejected:
            yield "\nSeen, but raised no alert:"
        for reason, spells in sorted(self._rejected.items(), key=lambda item: -len(item[1])):
            longest = sorted(spells, key=lambda spell: spell.start - spell.end)[:_SPELLS_SHOWN]
            yield f"  {reason}: {_times(spells)}{', the longest being' * (len(spells) > len(longest))}"
            yield from (f"    {spell}" for spell in sorted(longest, key=lambda spell: spell.start))

    def _tally(self, event: Event) -> None:
        if event.line:
            self._crossings[event.line][event.state] += 1
        elif event.count and event.zone:
            self._most[event.zone] = max(self._most[event.zone], event.count)
        elif event.type == "occupancy" and event.zone:
            if event.state == "on":
                self._open[event.zone] = Spell(event.t, event.t)
                self._occupied[event.zone].append(self._open[event.zone])
            else:
                self._open.pop(event.zone, None)

    def _line(self, event: Event) -> str:
        if self._as_json:
            return json.dumps(event.as_json())
        where = place(event).ljust(self._name_width)
        return f"{clock(event.t):>9}  {where}  {change(event):13}  {cause(event)}".rstrip()

    def _begins_spell(self, rejection: Rejection) -> bool:
        spells = self._rejected[rejection.reason]
        if spells and rejection.t - spells[-1].end <= _SPELL_GAP_S:
            spells[-1].end = rejection.t
            return False
        spells.append(Spell(rejection.t, rejection.t, rejection.box, rejection.track))
        return True


def _times(spells: Sequence[Spell]) -> str:
    return "once" if len(spells) == 1 else f"{len(spells)} times"


def _place(box: Box) -> str:
    """The middle of a box, in the fractions that zones are set in."""
    left, top, right, bottom = box
    return f"at {(left + right) / 2:.2f}, {(top + bottom) / 2:.2f}"
