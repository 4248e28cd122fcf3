"""Sources that run at their own pace.

A thread drains the camera and holds one picture for the reader, who is given time to take all of a burst but
otherwise skips frames and never lags. The reader only ever waits for that thread, with a deadline, so no
driver or server can hang it.
"""

import math
import threading
import time
from abc import abstractmethod
from collections.abc import Callable, Generator
from contextlib import closing

from edge.capture.gate import FrameGate, LazyFrame
from edge.capture.playout import Playout
from edge.capture.source import LazyFrames, Source
from edge.frame import Decode, Frame
from edge.settings.source import Source as SourceSettings

START_TIMEOUTS = 3
"""Connecting, probing and waiting for a key frame may each take as long as the timeout."""
_RELEASE_S = 0.3


class LiveSource(Source):
    """Connects when iteration starts, so that `close` can interrupt that too."""

    live = True
    _ready_made = False
    """Whether making a frame costs next to nothing, so that the camera's own thread has time for it."""

    def __init__(self, name: str, settings: SourceSettings) -> None:
        super().__init__(name, settings)
        self._news = threading.Condition()
        self._newest: LazyFrame | None = None
        self._playout = Playout()
        self._failure: Exception | None = None
        self._alive_at = -math.inf
        self._thread: threading.Thread | None = None
        self._deliver: Callable[[Frame], None] | None = None
        self._gate = FrameGate()
        self._t: float | None = None
        """The time of the last picture."""

    @abstractmethod
    def _capture(self) -> Generator[Decode | None, None, None]:
        """In a thread of its own: connect, and yield each picture as it arrives. None is no picture."""

    def _captured_at(self) -> float:
        """When the picture just yielded was taken, in seconds on any steady clock."""
        return time.monotonic()

    def _resting(self, ahead_s: float) -> bool:
        """Whether a picture that is taken this long after the last one would not be wanted."""
        return self._t is not None and not self._closed and not self._gate.wants(self._t + ahead_s)

    def pump(self, gate: FrameGate, deliver: Callable[[Frame], None]) -> None:
        self._deliver = deliver
        super().pump(gate, deliver)

    def close(self) -> None:
        with self._news:
            super().close()
            # A stalled thread may wake when the tap already serves the next connection.
            self.tap = None
            self._news.notify_all()
        # A healthy camera is free again at its next frame. A stalled one is left to time out.
        if self._thread and self._thread.is_alive():
            self._thread.join(_RELEASE_S)

    def _pause(self, seconds: float) -> None:
        """Sleep, unless or until closed."""
        with self._news:
            self._news.wait_for(lambda: self._closed, seconds)

    def _drain(self) -> None:
        failure: Exception = self._error("the stream ended")
        start = None
        try:
            with closing(self._capture()) as pictures:
                for decode in pictures:
                    if self._closed:
                        break
                    if decode:
                        taken = self._captured_at()
                        start = taken if start is None else start
                        self._alive_at, self._t = time.monotonic(), taken - start
                        self._post(self._admit(self._gate, self._t, decode))
        except Exception as error:
            failure = error
        with self._news:
            self._failure = failure
            self._news.notify_all()

    def _post(self, shot: LazyFrame | None) -> None:
        """A picture that is not wanted only shows that the camera is alive, and wakes nobody."""
        if shot and self._ready_made and self._deliver:
            t, decode = shot
            if frame := self._checked(decode(t)):
                self._deliver(frame)
        elif shot:
            with self._news:
                self._news.wait_for(lambda: not self._newest or self._closed, self._playout.spare_s(shot[0]))
                self.dropped += bool(self._newest) and not self._closed
                # The first is never replaced, since time counts from it.
                self._newest = self._newest if self._newest and not self._newest[0] else shot
                self._news.notify_all()

    def _shots(self, gate: FrameGate) -> LazyFrames:
        if self._closed:
            return
        self._gate = gate
        self._thread = threading.Thread(target=self._drain, name="capture", daemon=True)
        self._thread.start()
        try:
            while newest := self._take():
                yield newest
                # Or else its pictures, which may be the camera's buffers, are held through the next rest.
                del newest
        finally:
            self._closed = True

    def _take(self) -> LazyFrame | None:
        asked_at = time.monotonic()
        left = timeout_s = self._settings.timeout_s
        with self._news:
            while not self._news.wait_for(lambda: self._newest or self._failure or self._closed, left):
                patience = timeout_s * (START_TIMEOUTS if self._t is None else 1)
                left = min(max(self._alive_at, asked_at) + patience - time.monotonic(), timeout_s)
                if left <= 0:
                    raise self._error(f"no picture for {patience:g} s")
            if self._closed:
                return None
            newest, self._newest = self._newest, None
            self._news.notify_all()
            if self._failure and not newest:
                raise self._failure
            return newest
