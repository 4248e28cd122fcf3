"""Keeps the states that the outside world sees, and turns their changes into events."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from edge.light.health import CameraHealth
from edge.occupancy.admission import TOO_BRIEF, TOO_SMALL, Recognition
from edge.occupancy.events import Box, Event, EventType, Rejection, Report, TrackView
from edge.occupancy.layout import Layout
from edge.occupancy.lines import LineWatch
from edge.occupancy.zones import ALL, ZoneWatch
from edge.pantilt.registered import RegisteredFrame, Tracking
from edge.pantilt.view import View
from edge.settings.areas import Outline
from edge.settings.schema import Settings
from edge.tracking.belief import CERTAIN
from edge.tracking.boxes import Rect
from edge.tracking.stage import Needs
from edge.tracking.track import Track

InView = Callable[[list[Rect]], list[Box | None]]
_TRACKING_REASONS = {
    "ok": "the camera knows where it points",
    "lost": "the picture matches no ground seen before",
    "check_zones": "started afresh in an unknown place, so the zones may be wrong",
}


class Reporter:
    def __init__(self, settings: Settings) -> None:
        self.zones: dict[str, ZoneWatch] = {}
        self.lines: dict[LineWatch, Outline] = {}
        self._alerts: dict[EventType, bool] = {"tamper": False, "dark": False}
        self._tracking: Tracking = "ok"
        self._clearing: str | None = None
        self._view_area = 0.0
        self.recognition = Recognition.NONE
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        rules = {name: zone.rules(settings.occupancy) for name, zone in settings.zones.items()}
        rules = {ALL: settings.occupancy} | rules
        self.zones = {name: self.zones.get(name) or ZoneWatch(name, own) for name, own in rules.items()}
        for name, own in rules.items():
            self.zones[name].change_rules(own, self._view_area)
        kept = {(line.name, outline): line for line, outline in self.lines.items()}
        outlines = {name: line.outline for name, line in settings.lines.items()}
        self.lines = {kept.get(drawn) or LineWatch(drawn[0]): drawn[1] for drawn in outlines.items()}
        self._enabled = settings.detector.enabled
        self._off = {name for name, zone in settings.zones.items() if not zone.enabled}
        if not self._enabled:
            self.clear("detection was switched off")

    def clear(self, reason: str) -> None:
        self._clearing = reason

    @property
    def needs(self) -> Needs:
        zones, counted = self.zones.values(), defaultdict(list)
        for zone in zones:
            for track in (*zone.occupants, *zone.others):
                counted[track.id].append(zone.name)
        return Needs(
            dict(counted),
            min(zone.rules.min_size for zone in zones),
            max(zone.rules.confirm_after_s for zone in zones),
        )

    @property
    def vacant(self) -> tuple[str, ...]:
        """The zones that someone could still turn on."""
        return tuple(
            name for name, zone in self.zones.items() if not (zone.occupancy.on or name in self._off)
        )

    def explain(self, track: Track, box: Box | None, t: float) -> Iterator[Rejection]:
        """Why a track that has ended never counted. Specks that never moved are not worth a word."""
        zone = next((zone for zone in reversed(self.zones.values()) if track in zone.inside), self.zones[ALL])
        reason = zone.objection(track, self._view_area, self.recognition) or TOO_BRIEF
        went = track.journey.going or track.journey.travel**2 > track.size
        if box and (reason != TOO_SMALL or track.belief.past > -CERTAIN or went):
            yield Rejection(t, reason, box, self._view_of(track, box))

    def report(
        self,
        t: float,
        tracks: Sequence[Track],
        health: CameraHealth,
        registered: RegisteredFrame,
        layout: Layout,
        in_view: InView,
        rejections: Iterable[Rejection],
    ) -> Report:
        self._view_area, placed = registered.view_area, registered.tracking == "ok"
        boxes = dict(zip(tracks, in_view([track.box for track in tracks]), strict=True))

        def show(chosen: Iterable[Track]) -> tuple[TrackView, ...]:
            return tuple(self._view_of(track, box) for track in chosen if (box := boxes[track]))

        events = list(self._camera_events(health, registered.tracking, t))
        for track in tracks:
            if track.stored_zones and track not in self.zones[ALL].inside:
                for name in self.zones.keys() & track.stored_zones:
                    self.zones[name].restore(track)
        homes = {track: layout.zones_of(track, self._zones_of(track)) for track in tracks}
        for name, zone in self.zones.items():
            if self._clearing is not None:
                events += zone.clear(self._clearing, t)
            if name in self._off:
                events += zone.clear("the zone was switched off", t)
                zone.admit([], self._view_area, self.recognition)
            elif placed or name == ALL:
                events += zone.see(layout.visible.get(name, True), t)
                zone.admit(
                    [track for track in tracks if name == ALL or name in homes[track]],
                    self._view_area,
                    self.recognition,
                )
                events += zone.update(t, show) if self._enabled else ()
            else:
                zone.suspend(t)
        self._clearing = None
        views = show(tracks) if self._enabled else ()
        if self.lines and placed:
            events += self._crossings(tracks, views, registered.view, layout, t)
        states = {
            name: zone.state(
                self.recognition,
                available=self._enabled and name not in self._off and (placed or name == ALL),
            )
            for name, zone in self.zones.items()
        }
        return Report(
            t,
            tuple(events),
            states,
            health.tamper,
            health.dark,
            registered.tracking,
            registered.view,
            views,
            tuple(rejections),
            health.brightness,
        )

    def _zones_of(self, track: Track) -> list[str]:
        return [name for name, zone in self.zones.items() if track in zone.inside]

    def _view_of(self, track: Track, box: Box) -> TrackView:
        counted = any(track in zone.occupants for zone in self.zones.values())
        return TrackView(
            track.id, box, counted, track.still_s, track.size / self._view_area, track.belief.votes.label
        )

    def _crossings(
        self, tracks: Sequence[Track], views: Iterable[TrackView], view: View, layout: Layout, t: float
    ) -> Iterator[Event]:
        """The feet are taken to be under the centre of mass, which an outstretched arm hardly moves."""
        walkers, by_id = {}, {track.id: track for track in tracks}
        for seen in views:
            track, (left, _, right, _) = by_id[seen.id], seen.box
            whole = track.seen and left > 0 and right < 1
            centre = (whole and track.journey.centroid) or track.box.centre
            walkers[seen] = layout.in_fractions(complex(centre.real, track.box.bottom))
        for line, outline in self.lines.items():
            if len(ends := view.corners(outline)) == 2:
                yield from line.update((complex(*ends[0]), complex(*ends[1])), walkers, t)

    def _camera_events(self, health: CameraHealth, tracking: Tracking, t: float) -> Iterator[Event]:
        alerts: dict[EventType, bool] = {"tamper": health.tamper, "dark": health.dark}
        for kind, on in alerts.items():
            if on != self._alerts[kind]:
                yield Event(kind, "on" if on else "off", t, reason=health.condition.value)
        if tracking != self._tracking:
            yield Event("tracking", tracking, t, reason=_TRACKING_REASONS[tracking])
        self._alerts, self._tracking = alerts, tracking
