"""The loop. It owns the pipeline, and waits for nothing but its inbox.

Frames, requests and signals all arrive there as functions to call. Ticks come from the same loop, so they
go on while the camera is away and stop if processing hangs.
"""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from edge.errors import InputError
from edge.frame import Frame
from edge.outputs.contract import Answer, Moment, Output
from edge.pipeline.adviser import Adviser
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.relay import Relay, Seen
from edge.runtime.footprint import release, settle
from edge.service.audience import Audience
from edge.service.control import Control, is_tuning
from edge.service.custodian import Custodian
from edge.service.feed import Feed
from edge.service.handover import Handover
from edge.service.situation import Situation
from edge.service.status import Meter
from edge.service.steering import Steering
from edge.service.trial import Trials
from edge.settings.remote import Stack
from edge.settings.schema import Settings
from edge.settings.tree import Tree

log = logging.getLogger(__name__)
T = TypeVar("T")
TICK_S = 1
_TICK_LEEWAY = 0.3
"""A tick may come early or late by this share, so that it can ride on a frame and wakes nobody."""
FIRST_STATUS_S, STATUS_S = 2, 10
RETRY_STORING_S = 60
OPENING_S = 3
"""How much longer than `source.timeout_s` the first frame may take before the camera is called lost."""
_DETECTION_OFF = "Detection is off (detector.enabled), so every zone is unavailable"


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
        self._trials = Trials(self.control.settings, self._on_adopted)
        self._feed, self._outputs, self._head, self._adviser = feed, outputs, head, adviser
        self._audience = Audience(outputs)
        self._tell = self._audience.tell
        self._situation = Situation(self._audience, feed.now)
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._running = True
        self._relay = Relay()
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
        return self._situation.state.camera == "ok"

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
        return self._pipeline.wants(t) or self._audience.watching()

    def frame_waiting(self) -> None:
        self.post(self._analyse)

    def source_lost(self, reason: str) -> None:
        self.post(partial(self._situation.lose, reason))

    def source_ended(self, error: Exception | None) -> None:
        def end() -> None:
            self._running = False
            self._publish(self._relay.finish(self._pipeline))
            if error:
                raise error
            log.info("%s has ended", self._feed.name)

        self.post(end)

    # The loop's own thread.

    @property
    def _settings(self) -> Settings:
        return self._trials.settings

    def _begin(self) -> None:
        settle()
        if self._settings != self.control.settings:
            self._trials.settings = self.control.settings
            self._tell("settings", self._settings)
        self._pipeline = self._new_pipeline()
        self._meter = Meter()
        self._began = self._last_frame = time.monotonic()
        self._status_at = self._began + FIRST_STATUS_S
        self._retry_at = self._began + RETRY_STORING_S
        self._feed.limit(self._settings.detector.max_fps)
        self._feed.start(self, next(filter(None, (output.tap for output in self._outputs)), None))
        log.info("Watching %s as %s", self._feed.name, self._settings.device.id)
        if not self._settings.detector.enabled:
            log.warning(_DETECTION_OFF)
        self._tell("ready")

    def _new_pipeline(self) -> Pipeline:
        pipeline = self._custodian.pipeline(self._settings)
        pipeline.consult(self._adviser)
        return pipeline

    def _loop(self) -> None:
        tick_at, leeway_s = time.monotonic() + TICK_S, _TICK_LEEWAY * TICK_S
        while self._running:
            try:
                job = self._inbox.get(timeout=max(0, tick_at + leeway_s - time.monotonic()))
            except Empty:
                pass
            else:
                job()
            if (now := time.monotonic()) >= tick_at - leeway_s:
                tick_at = max(tick_at, now - leeway_s) + TICK_S
                self._tick(now)

    def _analyse(self) -> None:
        newest = self._feed.take()
        if not newest:
            return
        frame, self._last_frame = newest
        self._meter.frames += 1 + len(frame.passed)
        self._publish(self._process(frame))

    def _process(self, frame: Frame) -> list[Seen]:
        try:
            seen = self._relay.feed(self._pipeline, frame)
        except Exception as error:
            if not self._trials.fail(error):
                if not self._custodian.retreat(error):
                    raise
                self._pipeline, self._situation.restarted = self._new_pipeline(), True
            return self._process(frame)
        self._trials.succeed()
        return seen

    def _publish(self, seen: list[Seen]) -> None:
        if not seen:
            return
        *earlier, (frame, report) = seen
        settings = self._settings
        for each in earlier:
            self._tell("frame", Moment(*each, settings))
        if self._head:
            self._head.step(report, settings, self._pipeline)
        events = self._situation.see(report, settings, self._last_frame - self._began)
        moment = Moment(frame, report, settings)
        if events:
            self._audience.tell_events(events, self._last_frame, moment)
        self._tell("frame", moment)
        # A frame later, so that copying the memory does not hold up the news.
        if not events and self._custodian.consider(self._pipeline, settings, self._situation.state, frame.t):
            self.control.store_soon()

    def _try(self, settings: Settings, outcome: Future[None]) -> None:
        needs_no_frame = not self.seeing or is_tuning(self._settings, settings)
        self._trials.begin(settings, self._pipeline, outcome, time.monotonic() + TICK_S)
        if needs_no_frame:
            self._trials.succeed()

    def _on_adopted(self, old: Settings) -> None:
        new = self._settings
        self._feed.limit(new.detector.max_fps)
        if old.detector.enabled and not new.detector.enabled:
            log.warning(_DETECTION_OFF)
        if new.privacy != old.privacy:
            self._custodian.note_privacy(self._pipeline, new)
        self._tell("settings", new)

    def _tick(self, now: float) -> None:
        self._trials.tick(now)
        self._watch_camera(now - self._last_frame)
        if self._head:
            self._situation.watch_head(self._head)
        self._situation.watch_light()
        if now >= self._status_at:
            self._status_at = now + STATUS_S - TICK_S / 2
            self._tell_status()
        if now >= self._retry_at:
            self._retry_at = now + RETRY_STORING_S
            self.control.store_soon()
        self._tell("tick")

    def _watch_camera(self, blind_s: float) -> None:
        feed, situation = self._feed, self._situation
        awaited = not situation.state.camera and feed.live and not feed.joining
        if awaited and blind_s > self._settings.source.timeout_s + OPENING_S:
            situation.lose(f"{feed.name}: no picture yet")
        if situation.state.camera == "lost":
            situation.expire(blind_s, self._settings)

    def _tell_status(self) -> None:
        status = self._meter.read(self._feed.skipped, self._situation.report)
        self._tell("status", status)
        if status["pose"] != self._pose:
            # A turn remakes the window at many sizes, which leaves megabytes of holes in the heap.
            self._pose = status["pose"]
            release()
