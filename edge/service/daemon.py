"""The loop. It owns the pipeline, and waits for nothing but its inbox.

Frames, requests and signals all arrive there as functions to call. Ticks come from the same loop, so they
go on while the camera is away and stop if processing hangs.
"""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Literal, NamedTuple, TypeVar

from edge.errors import InputError
from edge.frame import Frame
from edge.occupancy.events import Event, ZoneState
from edge.outputs.contract import Answer, Moment, Notice, Output, State
from edge.outputs.wording import is_echo
from edge.pipeline.adviser import Adviser
from edge.pipeline.pipeline import Pipeline, Report
from edge.pipeline.relay import Relay, Seen
from edge.runtime.footprint import release, settle
from edge.service.control import Control, is_tuning
from edge.service.custodian import Custodian
from edge.service.feed import Feed
from edge.service.handover import Handover
from edge.service.news import reconciled
from edge.service.status import Meter
from edge.service.steering import Steering
from edge.settings.remote import Stack
from edge.settings.schema import Settings
from edge.settings.tree import Tree

log = logging.getLogger(__name__)
T = TypeVar("T")
TICK_S = 1
FIRST_STATUS_S, STATUS_S = 2, 10
RETRY_STORING_S = 60
OPENING_S = 3
"""How much longer than `source.timeout_s` the first frame may take before the camera is called lost."""
LIGHT_STEP = 3
"""The light level is told again, at a tick, once it has moved by this many percent."""
DOUBT_S = 30
"""For this long after a start, the broker's old word on a zone stands if the camera has no new one."""
_DETECTION_OFF = "Detection is off (detector.enabled), so every zone is unavailable"


class Trial(NamedTuple):
    """New settings that have yet to survive a frame."""

    old: Settings
    outcome: Future[None]
    until: float


class Daemon:
    def __init__(
        self,
        local: Stack,
        feed: Feed,
        outputs: Sequence[Output],
        folder: Path | None,
        memory: Path | None,
        handover: Handover | None = None,
        head: Steering | None = None,
        adviser: Adviser | None = None,
    ) -> None:
        """It takes what is in `handover`, and leaves its own there when it stops."""
        self._handover = handover or Handover()
        self._custodian = Custodian(folder, memory, feed.live, self._handover)
        self.control = Control(self, local, self._custodian.ledger)
        self._settings = self.control.settings
        self._feed, self._outputs, self._head, self._adviser = feed, outputs, head, adviser
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._running = True
        self._relay = Relay()
        self._state = State()
        self._report: Report | None = None
        self._trial: Trial | None = None
        self._loss = ""
        self._restarted = False
        self._pose: object = None

    def run(self) -> None:
        """Return when stopped, or at the end of a recording."""
        with ExitStack() as cleanup:
            cleanup.callback(self._handover.collect, self._outputs)
            cleanup.callback(self._custodian.hand_over)
            cleanup.callback(self.control.stop)
            cleanup.callback(self._tell, "stop")
            cleanup.callback(self._feed.stop)
            if self._head:
                cleanup.callback(self._head.stop)
                self._head.start()
            self._handover.deliver(self._outputs)
            for output in self._outputs:
                output.start(self.control)
            self._tell("settings", self._settings)
            prepared = self.control.prepare()
            while self._running and not prepared.done():
                wait([prepared], 0.2)
            if self._running:
                prepared.result()
                self._begin()
                cleanup.callback(lambda: self._custodian.keep_last(self._pipeline, self._settings))
                self._loop()

    # For any thread, and for signal handlers.

    @property
    def seeing(self) -> bool:
        return self._state.camera == "ok"

    def stop(self) -> None:
        self._running = False
        self.post(lambda: None)

    def post(self, job: Callable[[], None]) -> None:
        self._inbox.put(job)

    def call(self, function: Callable[[Pipeline], T]) -> Future[T]:
        def job() -> None:
            if outcome.set_running_or_notify_cancel():
                try:
                    outcome.set_result(function(self._pipeline))
                except Exception as error:
                    outcome.set_exception(error)

        outcome: Future[T] = Future()
        self.post(job)
        return outcome

    def adopt(self, settings: Settings) -> Future[None]:
        outcome: Future[None] = Future()
        self.post(partial(self._try, settings, outcome))
        return outcome

    def confirm_zones(self) -> Future[None]:
        return self.call(self._custodian.confirm)

    def steer(self, name: str, arguments: Tree) -> Answer:
        answer: Answer = Future()
        answer.set_running_or_notify_cancel()
        if head := self._head:
            self.post(lambda: head.command(name, arguments, answer, self._settings))
        else:
            answer.set_exception(InputError("head.driver: is not set, so there is no head to move"))
        return answer

    def wants(self, t: float) -> bool:
        return self._pipeline.wants(t) or any(output.watching for output in self._outputs)

    def frame_waiting(self) -> None:
        self.post(self._analyse)

    def source_lost(self, reason: str) -> None:
        self.post(partial(self._lose, reason))

    def source_ended(self, error: Exception | None) -> None:
        def end() -> None:
            self._running = False
            self._publish(self._relay.finish(self._pipeline))
            if error:
                raise error
            log.info("%s has ended", self._feed.name)

        self.post(end)

    # The loop's own thread.

    def _begin(self) -> None:
        settle()
        if self._settings != self.control.settings:
            self._settings = self.control.settings
            self._tell("settings", self._settings)
        self._pipeline = self._new_pipeline()
        self._meter = Meter()
        self._began = self._last_frame = time.monotonic()
        self._status_at = self._began + FIRST_STATUS_S
        self._retry_at = self._began + RETRY_STORING_S
        self._feed.limit(self._settings.detector.max_fps)
        self._feed.start(self)
        log.info("Watching %s as %s", self._feed.name, self._settings.device.id)
        if not self._settings.detector.enabled:
            log.warning(_DETECTION_OFF)
        self._tell("ready")

    def _new_pipeline(self) -> Pipeline:
        pipeline = self._custodian.pipeline(self._settings)
        pipeline.consult(self._adviser)
        return pipeline

    def _loop(self) -> None:
        tick_at = time.monotonic() + TICK_S
        while self._running:
            job = None
            with suppress(Empty):
                job = self._inbox.get(timeout=max(0, tick_at - time.monotonic()))
            if job:
                job()
            if (now := time.monotonic()) >= tick_at:
                tick_at = now + TICK_S
                self._tick(now)

    def _analyse(self) -> None:
        newest = self._feed.take()
        if not newest:
            return
        frame, self._last_frame = newest
        self._meter.frames += 1 + len(frame.passed)
        self._publish(self._process(frame))

    def _publish(self, seen: list[Seen]) -> None:
        if not seen:
            return
        *earlier, (frame, report) = seen
        for each in earlier:
            self._tell("frame", Moment(*each, self._settings))
        self._report = report
        if self._head:
            self._head.step(report, self._settings, self._pipeline)
        before, events = self._state, report.events
        recognition = any(zone.animal is not None for zone in report.zones.values())
        self._update(
            State(
                "ok",
                report.tracking,
                report.tamper,
                report.dark,
                self._known(report),
                recognition,
                before.head,
                round(100 * report.brightness) if before.light is None else before.light,
            )
        )
        if before.camera == "lost":
            events = tuple(reconciled(events, before, self._state, frame.t, "the camera is back"))
            log.info("The camera is back")
            self._camera_event("ok", frame.t, "pictures arrive again")
        elif self._restarted:
            events = tuple(reconciled(events, before, self._state, frame.t, "detection started again"))
        self._restarted = False
        moment = Moment(frame, report, self._settings)
        self._tell_events(events, self._last_frame, moment)
        self._tell("frame", moment)
        # A frame later, so that copying the memory does not hold up the news.
        if not events and self._custodian.consider(self._pipeline, self._settings, self._state, frame.t):
            self.control.store_soon()

    def _process(self, frame: Frame) -> list[Seen]:
        try:
            seen = self._relay.feed(self._pipeline, frame)
        except Exception as error:
            if self._trial:
                self._conclude(error)
            elif self._custodian.retreat(error):
                self._pipeline, self._restarted = self._new_pipeline(), True
            else:
                raise
            return self._process(frame)
        self._conclude(None)
        return seen

    def _known(self, report: Report) -> dict[str, ZoneState]:
        if self._last_frame - self._began > DOUBT_S or not self._settings.detector.enabled:
            return dict(report.zones)
        known = {
            *self._state.zones,
            *(name for name, zone in self._settings.zones.items() if not zone.enabled),
        }
        return {name: zone for name, zone in report.zones.items() if zone.available or name in known}

    def _try(self, settings: Settings, outcome: Future[None]) -> None:
        old, self._settings = self._settings, settings
        self._trial = Trial(old, outcome, time.monotonic() + TICK_S)
        try:
            self._pipeline.configure(settings)
        except Exception as error:
            self._conclude(error)
            return
        if not self.seeing or is_tuning(old, settings):
            self._conclude(None)

    def _conclude(self, error: Exception | None) -> None:
        trial, self._trial = self._trial, None
        if trial and error:
            self._settings = trial.old
            self._pipeline.configure(trial.old)
            trial.outcome.set_exception(error)
        elif trial:
            self._feed.limit(self._settings.detector.max_fps)
            if trial.old.detector.enabled and not self._settings.detector.enabled:
                log.warning(_DETECTION_OFF)
            if self._settings.privacy != trial.old.privacy:
                self._custodian.note_privacy(self._pipeline, self._settings)
            self._tell("settings", self._settings)
            trial.outcome.set_result(None)

    def _tick(self, now: float) -> None:
        if self._trial and now > self._trial.until:
            self._conclude(None)
        blind_s = now - self._last_frame
        if (
            self._feed.live
            and not self._feed.joining
            and not self._state.camera
            and blind_s > self._settings.source.timeout_s + OPENING_S
        ):
            self._lose(f"{self._feed.name}: no picture yet")
        if self._state.camera == "lost":
            self._expire(blind_s)
        if self._head:
            self._watch_head(self._head)
        self._watch_light()
        if now >= self._status_at:
            self._status_at = now + STATUS_S - TICK_S / 2
            self._tell_status()
        if now >= self._retry_at:
            self._retry_at = now + RETRY_STORING_S
            self.control.store_soon()
        self._tell("tick")

    def _watch_light(self) -> None:
        if self._report and self._state.light is not None:
            light = round(100 * self._report.brightness)
            if abs(light - self._state.light) >= LIGHT_STEP:
                self._update(replace(self._state, light=light))

    def _watch_head(self, head: Steering) -> None:
        if self._state.camera == "lost":
            head.lose_picture()
        (health, reason), before = head.health, self._state.head
        self._update(replace(self._state, head=health))
        if health != (before or "ok"):
            log.log(logging.INFO if health == "ok" else logging.WARNING, "Head %s: %s", health, reason)
            self._tell_events(
                [Event("head", health, self._feed.now(), reason=reason)], time.monotonic(), None
            )

    def _tell_status(self) -> None:
        status = self._meter.read(self._feed.skipped, self._report)
        self._tell("status", status)
        if status["pose"] != self._pose:
            # A turn remakes the window at many sizes, which leaves megabytes of holes in the heap.
            self._pose = status["pose"]
            release()

    def _lose(self, reason: str) -> None:
        if self._state.camera != "lost" or reason != self._loss:
            log.warning("No camera: %s. Trying again.", reason)
        self._loss = reason
        if self._state.camera != "lost":
            zones = {name: replace(zone, available=False) for name, zone in self._state.zones.items()}
            self._update(replace(self._state, camera="lost", zones=zones))
            self._camera_event("lost", self._feed.now(), reason)

    def _expire(self, blind_s: float) -> None:
        """A dead camera must not leave a sensor on for ever. To it, every zone is out of view."""
        before, zones = self._state, dict(self._state.zones)
        defaults = self._settings.occupancy
        rules = {name: zone.rules(defaults) for name, zone in self._settings.zones.items()}
        nothing = False if before.recognition else None
        for name, rule in ({"all": defaults} | rules).items():
            if blind_s > rule.out_of_view_s:
                zones[name] = ZoneState(visible=False, available=False, animal=nothing, vehicle=nothing)
            elif name in zones and blind_s > rule.motion_clear_after_s:
                zones[name] = replace(zones[name], motion=False)
        self._update(replace(before, zones=zones))
        events = reconciled((), before, self._state, self._feed.now(), "the camera is lost")
        self._tell_events(tuple(events), time.monotonic(), None)

    def _camera_event(self, state: Literal["ok", "lost"], t: float, reason: str) -> None:
        self._tell_events([Event("camera", state, t, reason=reason)], time.monotonic(), None)

    def _tell_events(self, events: Sequence[Event], at: float, moment: Moment | None) -> None:
        for event in events:
            notice = Notice(event, at, echo=is_echo(event, events))
            for output in self._outputs:
                with _sparing_the_loop(output, "annotate"):
                    notice = output.annotate(notice)
            self._tell("event", notice, moment)

    def _update(self, state: State) -> None:
        if state != self._state:
            self._state = state
            self._tell("state", state)

    def _tell(self, method: str, *news: object) -> None:
        for output in self._outputs:
            with _sparing_the_loop(output, method):
                getattr(output, method)(*news)


@contextmanager
def _sparing_the_loop(output: Output, method: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.exception("%s.%s failed", type(output).__name__, method)
