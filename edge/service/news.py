"""Keeps the events equal to the changes of state where the daemon, and not the pipeline, makes those."""

from collections.abc import Iterable, Iterator

from edge.occupancy.events import Event, EventType
from edge.outputs.contract import State

_SWITCHES: tuple[EventType, ...] = ("occupancy", "motion", "visible", "animal", "vehicle")
_States = dict[tuple[EventType, str | None], tuple[str, int | None]]
"""The state and the count that an event would tell, for each type and zone."""


def reconciled(events: Iterable[Event], old: State, new: State, t: float, reason: str) -> Iterator[Event]:
    """The events less those that repeat the old state, and then one for each change that they leave out."""
    told = _states(old)
    for event in events:
        if event.type == "crossing" or told.get((event.type, event.zone)) != (event.state, event.count):
            told[event.type, event.zone] = event.state, event.count
            yield event
    for (kind, zone), (state, count) in _states(new).items():
        if told.get((kind, zone), (state, count)) != (state, count):
            yield Event(kind, state, t, zone, reason, count=count)


def _states(state: State) -> _States:
    states: _States = {("tracking", None): (state.tracking or "ok", None)}
    for name, zone in state.zones.items():
        states |= {(kind, name): ("on" if getattr(zone, kind) else "off", None) for kind in _SWITCHES}
        states["count", name] = "changed", zone.count
    return states
