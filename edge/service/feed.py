"""Reads the source on a thread of its own: plays a recording in real time, and reopens a camera."""

import logging
import math
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from edge.capture import Source, open_source
from edge.capture.gate import FrameGate
from edge.capture.history import History
from edge.capture.pins import Pins
from edge.capture.playout import Playout
from edge.capture.source import FIRST_REFUSAL_S, LONGEST_REFUSAL_S, LoginError
from edge.errors import InputError
from edge.frame import Frame
from edge.settings.source import Source as SourceSettings

if TYPE_CHECKING:
    from edge.capture.tap import Tap

log = logging.getLogger(__name__)
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.5, 10
STEADY_S = 30
"""A camera that has worked for this long starts again from the first pause."""


class Listener(Protocol):
    """Called on the feed's thread, or on the camera's."""

    def wants(self, t: float) -> bool: ...

    def frame_waiting(self) -> None: ...

    def source_lost(self, reason: str) -> None: ...

    def source_ended(self, error: Exception | None) -> None: ...


class Feed:
    """Holds one frame. A burst is handed on whole, but a slow board skips frames and never lags.

    A frame's time runs on across reopenings, and includes the outage.
    """

    def __init__(
        self,
        settings: SourceSettings,
        opener: Callable[[SourceSettings], Source] | None = None,
        folder: Path | None = None,
    ) -> None:
        """`folder` is where a camera's certificate is pinned."""
        history = History(Pins(folder, stores=True))
        self._open = partial(opener or partial(open_source, history=history), settings)
        self._source = self._open()
        self.live, self.name = self._source.live, self._source.name
        self.skipped = 0
        self._gate, self._fps = FrameGate(), math.inf
        self._slot, self._playout = threading.Condition(), Playout()
        self._newest: tuple[Frame, float] | None = None
        self._tap: Tap | None = None
        self._epoch: float | None = None
        self._stopping, self._retrying = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, listener: Listener, tap: "Tap | None" = None) -> None:
        self._tap = self._source.tap = tap
        play = self._watch if self.live else self._replay
        self._thread = threading.Thread(target=play, args=(listener,), name="feed", daemon=True)
        self._thread.start()

    def limit(self, fps: float) -> None:
        """Frames beyond this rate are left out, and do not count as skipped."""
        self._fps = self._gate.fps = fps

    def take(self) -> tuple[Frame, float] | None:
        """The newest frame, and when it arrived on the monotonic clock."""
        with self._slot:
            newest, self._newest = self._newest, None
            self._slot.notify()
        return newest

    def now(self) -> float:
        """The present, as a frame's time."""
        return 0.0 if self._epoch is None else time.monotonic() - self._epoch

    @property
    def joining(self) -> bool:
        """Whether the camera is sending, and its first picture only waits for a key frame."""
        return self._source.joining

    def retry(self) -> None:
        """If the camera is lost, try it now."""
        self._retrying.set()

    def stop(self) -> None:
        self._stopping.set()
        self.retry()
        self.take()
        self._source.close()
        if self._thread:
            self._thread.join(0.2)

    def _replay(self, listener: Listener) -> None:
        def wanted(t: float) -> bool:
            # Nobody waits for a frame that is passed over, which spares waking up for it.
            return listener.wants(t) and self._wait_until(t) and listener.wants(t)

        try:
            with self._source as source:
                for frame in source.frames(self._sifting(wanted)):
                    self._offer(frame, listener)
        except Exception as error:
            listener.source_ended(error)
        else:
            listener.source_ended(None)

    def _sifting(self, wanted: Callable[[float], bool]) -> FrameGate:
        self._gate = FrameGate(self._fps, wanted)
        return self._gate

    def _wait_until(self, t: float) -> bool:
        if self._epoch is None:
            self._epoch = time.monotonic() - t
        return not self._stopping.wait(t - self.now())

    def _watch(self, listener: Listener) -> None:
        pause, refusal, first = FIRST_PAUSE_S, FIRST_REFUSAL_S, True
        while not self._stopping.is_set():
            opened, reason, refused = time.monotonic(), f"{self.name}: the stream ended", False
            try:
                self._source = self._source if first else self._open()
                self._follow(listener)
            except InputError as error:
                reason, refused = str(error), isinstance(error, LoginError)
            except Exception:
                log.exception("Reading %s failed", self.name)
                reason = f"{self.name}: reading it failed"
            if time.monotonic() - opened > STEADY_S:
                pause, refusal = FIRST_PAUSE_S, FIRST_REFUSAL_S
            if refused:
                reason += (
                    f"; the next try is in {refusal / 60:g} minutes or at a reload, "
                    "since cameras lock out an address that keeps failing"
                )
            self._retrying.clear()
            if not self._stopping.is_set():
                listener.source_lost(reason)
                self._retrying.wait(refusal if refused else pause)
            refusal = min(2 * refusal, LONGEST_REFUSAL_S) if refused else refusal
            pause, first = min(2 * pause, LONGEST_PAUSE_S), False

    def _follow(self, listener: Listener) -> None:
        offset: float | None = None
        counted = 0

        def shifted(t: float) -> float:
            nonlocal offset
            if offset is None:
                offset = self.now() - t
            return t + offset

        def deliver(frame: Frame) -> None:
            nonlocal counted
            if self._stopping.is_set():
                source.close()
                return
            dropped = source.dropped
            self.skipped, counted = self.skipped + dropped - counted, dropped
            # The camera's clock leads, so that time never steps back when it is lost.
            self._epoch = time.monotonic() - (t := shifted(frame.t))
            self._offer(frame.at(t, frame.passed), listener)

        if tap := self._tap:
            self._source.tap, tap.clock = tap, shifted
        with self._source as source:
            source.pump(self._sifting(lambda t: listener.wants(shifted(t))), deliver)

    def _offer(self, frame: Frame, listener: Listener) -> None:
        spare_s = self._playout.spare_s(frame.t)
        with self._slot:
            if self._newest:
                self._slot.wait_for(lambda: not self._newest, spare_s)
            unread, self._newest = self._newest, (frame, time.monotonic())
        if unread:
            self.skipped += 1
        else:
            listener.frame_waiting()
