"""Events and tracks in words, for whatever writes text."""

from collections.abc import Iterable

from edge.occupancy.events import Event, TrackView


def is_echo(event: Event, together: Iterable[Event]) -> bool:
    """Whether this is a count that says no more than an occupancy event of the same moment does."""
    return event.count in (0, 1) and any(
        other.type == "occupancy" and other.zone == event.zone for other in together
    )


def change(event: Event) -> str:
    return f"{event.type} {event.state if event.count is None else event.count}"


def place(event: Event) -> str:
    return event.zone or event.line or ""


def cause(event: Event) -> str:
    """The reason, and the tracks that it is about."""
    return event.reason + (f" ({'; '.join(map(track_words, event.tracks))})" if event.tracks else "")


def track_words(track: TrackView) -> str:
    label = "" if track.label == "unknown" else f" {track.label}"
    return f"#{track.id}{label}, size {track.size:.4f}"
