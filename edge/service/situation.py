"""Keeps the State that outputs are told: from the pipeline's reports, or for want of a camera without any."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from edge.occupancy.events import Event, Report, ZoneState
from edge.outputs.contract import State
from edge.service.audience import Audience
from edge.service.news import reconciled
from edge.service.steering import Steering
from edge.settings.schema import Settings

log = logging.getLogger(__name__)
LIGHT_STEP = 3
"""The light level is told again, at a tick, once it has moved by this many percent."""
DOUBT_S = 30
"""For this long after a start, the broker's old word on a zone stands if the camera has no new one."""


class Situation:
    """Used from the loop's thread, but any may read `state`."""

    def __init__(self, audience: Audience, now: Callable[[], float]) -> None:
        """`now` gives the present as a frame's time."""
        self.state = State()
        self.report: Report | None = None
        self.restarted = False
        """Set this when the next report will come from a new pipeline."""
        self._audience, self._now = audience, now
        self._loss = ""

    def see(self, report: Report, settings: Settings, running_s: float) -> Sequence[Event]:
        """Take a report, and return the events that are to be told with it."""
        before, events, self.report = self.state, report.events, report
        zones = dict(report.zones) if running_s > DOUBT_S else self._known(report, settings)
        recognition = any(zone.animal is not None for zone in report.zones.values())
        light = round(100 * report.brightness) if before.light is None else before.light
        self._update(
            State("ok", report.tracking, report.tamper, report.dark, zones, recognition, before.head, light)
        )
        if before.camera == "lost":
            events = tuple(reconciled(events, before, self.state, report.t, "the camera is back"))
            log.info("The camera is back")
            self._tell(Event("camera", "ok", report.t, reason="pictures arrive again"))
        elif self.restarted:
            events = tuple(reconciled(events, before, self.state, report.t, "detection started again"))
        self.restarted = False
        return events

    def lose(self, reason: str) -> None:
        if self.state.camera != "lost" or reason != self._loss:
            log.warning("No camera: %s. Trying again.", reason)
        self._loss = reason
        if self.state.camera != "lost":
            zones = {name: replace(zone, available=False) for name, zone in self.state.zones.items()}
            self._update(replace(self.state, camera="lost", zones=zones))
            self._tell(Event("camera", "lost", self._now(), reason=reason))

    def expire(self, blind_s: float, settings: Settings) -> None:
        """A dead camera must not leave a sensor on for ever. To it, every zone is out of view."""
        before, zones = self.state, dict(self.state.zones)
        defaults = settings.occupancy
        rules = {name: zone.rules(defaults) for name, zone in settings.zones.items()}
        nothing = False if before.recognition else None
        for name, rule in ({"all": defaults} | rules).items():
            if blind_s > rule.out_of_view_s:
                zones[name] = ZoneState(visible=False, available=False, animal=nothing, vehicle=nothing)
            elif name in zones and blind_s > rule.motion_clear_after_s:
                zones[name] = replace(zones[name], motion=False)
        self._update(replace(before, zones=zones))
        self._tell(*reconciled((), before, self.state, self._now(), "the camera is lost"))

    def watch_light(self) -> None:
        if self.report and self.state.light is not None:
            light = round(100 * self.report.brightness)
            if abs(light - self.state.light) >= LIGHT_STEP:
                self._update(replace(self.state, light=light))

    def watch_head(self, head: Steering) -> None:
        if self.state.camera == "lost":
            head.lose_picture()
        (health, reason), before = head.health, self.state.head
        self._update(replace(self.state, head=health))
        if health != (before or "ok"):
            log.log(logging.INFO if health == "ok" else logging.WARNING, "Head %s: %s", health, reason)
            self._tell(Event("head", health, self._now(), reason=reason))

    def _known(self, report: Report, settings: Settings) -> dict[str, ZoneState]:
        if not settings.detector.enabled:
            return dict(report.zones)
        known = {*self.state.zones, *(name for name, zone in settings.zones.items() if not zone.enabled)}
        return {name: zone for name, zone in report.zones.items() if zone.available or name in known}

    def _update(self, state: State) -> None:
        if state != self.state:
            self.state = state
            self._audience.tell("state", state)

    def _tell(self, *events: Event) -> None:
        self._audience.tell_events(events, time.monotonic())
