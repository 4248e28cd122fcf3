"""Keeps the states that the outside world sees, and turns their changes into events."""

from collections.abc import Callable, Iterator, Mapping

from edge.light.health import CameraHealth
from edge.occupancy.events import Box, Event, EventType, Rejection, Report, TrackView
from edge.pantilt.registered import Tracking
from edge.pantilt.registration import RegisteredFrame
from edge.presence.boxes import Rect
from edge.presence.track import Track
from edge.presence.zones import ALL, ZoneWatch
from edge.settings.schema import Settings

_TRACKING_REASONS = {
    "ok": "the camera knows where it points",
    "lost": "the picture matches no ground seen before",
    "check_zones": "started afresh in an unknown place, so the zones may be wrong",
}


class Reporter:
    def __init__(self, settings: Settings) -> None:
        self.zones: dict[str, ZoneWatch] = {}
        self._alerts: dict[EventType, bool] = {"tamper": False, "dark": False}
        self._tracking: Tracking = "ok"
        self._clearing: str | None = None
        self._view_area = 0.0
        self.configure(settings, [])

    def configure(self, settings: Settings, tracks: list[Track]) -> None:
        """`zones` stays the same dictionary, which the presence stage shares."""
        rules = {name: zone.rules(settings.occupancy) for name, zone in settings.zones.items()}
        rules = {ALL: settings.occupancy} | rules
        for name in self.zones.keys() - rules.keys():
            del self.zones[name]
        for name, own in rules.items():
            self.zones.setdefault(name, ZoneWatch(name, own)).change_rules(own, tracks, self._view_area)
        for track in tracks:
            track.inside = track.inside.intersection(rules)
            track.counted.intersection_update(rules)
        self._enabled = settings.detector.enabled
        if not self._enabled:
            self.clear("detection was switched off")

    def clear(self, reason: str) -> None:
        self._clearing = reason

    def report(
        self,
        t: float,
        tracks: list[Track],
        health: CameraHealth,
        registered: RegisteredFrame,
        visible: Mapping[str, bool],
        in_view: Callable[[list[Rect]], list[Box | None]],
        rejections: tuple[Rejection, ...],
    ) -> Report:
        self._view_area, tracks = registered.view_area, tracks if self._enabled else []
        boxes = dict(zip(tracks, in_view([track.box for track in tracks]), strict=True))
        events = list(self._camera_events(health, registered.tracking, t))
        placed = registered.tracking == "ok"
        for name, zone in self.zones.items():
            if self._clearing is not None:
                events += zone.clear(self._clearing, t)
            if placed or name == ALL:
                events += zone.see(visible.get(name, True), t)
                events += zone.update(tracks, t, boxes.get)
            else:
                zone.suspend(t)
        self._clearing = None
        states = {
            name: zone.state(self._enabled and (placed or name == ALL)) for name, zone in self.zones.items()
        }
        views = tuple(TrackView(k.id, box, bool(k.counted), k.still_s) for k, box in boxes.items() if box)
        return Report(
            t,
            tuple(events),
            states,
            health.tamper,
            health.dark,
            registered.tracking,
            registered.view,
            views,
            rejections,
        )

    def _camera_events(self, health: CameraHealth, tracking: Tracking, t: float) -> Iterator[Event]:
        alerts: dict[EventType, bool] = {"tamper": health.tamper, "dark": health.dark}
        for kind, on in alerts.items():
            if on != self._alerts[kind]:
                yield Event(kind, "on" if on else "off", t, reason=health.condition.value)
        if tracking != self._tracking:
            yield Event("tracking", tracking, t, reason=_TRACKING_REASONS[tracking])
        self._alerts, self._tracking = alerts, tracking
