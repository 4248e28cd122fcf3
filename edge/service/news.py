"""Keeps the events equal to the changes of state where the daemon, and not the pipeline, makes those."""

from collections.abc import Iterable, Iterator

from edge.occupancy.events import Event, EventType
from edge.outputs.contract import State

_KINDS: tuple[EventType, ...] = ("occupancy", "motion", "visible")


def reconciled(events: Iterable[Event], old: State, new: State, t: float, reason: str) -> Iterator[Event]:
    """The events less those that repeat the old state, and then one for each change that they leave out."""
    told = _states(old)
    for event in events:
        if told.get((event.type, event.zone)) != event.state:
            told[event.type, event.zone] = event.state
            yield event
    for (kind, zone), state in _states(new).items():
        if told.get((kind, zone), state) != state:
            yield Event(kind, state, t, zone, reason)


def _states(state: State) -> dict[tuple[EventType, str | None], str]:
    states: dict[tuple[EventType, str | None], str] = {("tracking", None): state.tracking or "ok"}
    for name, zone in state.zones.items():
        states |= {(kind, name): "on" if getattr(zone, kind) else "off" for kind in _KINDS}
    return states
