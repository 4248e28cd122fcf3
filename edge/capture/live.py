"""Sources that run at their own pace.

A thread drains the camera and keeps only the newest picture, so a slow reader skips frames and never
lags. The reader only ever waits for that thread, with a deadline, so no driver or server can hang it.
"""

import threading
import time
from abc import abstractmethod
from collections.abc import Generator
from contextlib import closing

from edge.capture.source import Develop, Shots, Source
from edge.settings.source import Source as SourceSettings

START_TIMEOUTS = 3
"""Connecting, probing and waiting for a key frame may each take as long as the timeout."""
_RELEASE_S = 0.3


class LiveSource(Source):
    """Connects when iteration starts, so that `close` can interrupt that too."""

    live = True

    def __init__(self, name: str, settings: SourceSettings) -> None:
        super().__init__(name, settings)
        self._news = threading.Condition()
        self._newest: tuple[float, Develop] | None = None
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._drain, name="capture", daemon=True)

    @abstractmethod
    def _capture(self) -> Generator[Develop | None, None, None]:
        """In a thread of its own: connect, and yield each picture as it arrives. None is no picture."""

    def _captured_at(self) -> float:
        """When the picture just yielded was taken, in seconds on any steady clock."""
        return time.monotonic()

    def close(self) -> None:
        with self._news:
            super().close()
            self._news.notify_all()
        # A healthy camera is free again at its next frame. A stalled one is left to time out.
        if self._thread.is_alive():
            self._thread.join(_RELEASE_S)

    def _pause(self, seconds: float) -> None:
        """Sleep, unless or until closed."""
        with self._news:
            self._news.wait_for(lambda: self._closed, seconds)

    def _drain(self) -> None:
        failure: Exception = self._error("the stream ended")
        try:
            with closing(self._capture()) as pictures:
                for develop in pictures:
                    if self._closed:
                        break
                    if develop:
                        with self._news:
                            self._newest = self._captured_at(), develop
                            self._news.notify_all()
        except Exception as error:
            failure = error
        with self._news:
            self._failure = failure
            self._news.notify_all()

    def _shots(self) -> Shots:
        if self._closed:
            return
        self._thread.start()
        start = None
        patience = self._settings.timeout_s * START_TIMEOUTS
        try:
            while newest := self._take(patience):
                arrived, develop = newest
                start = arrived if start is None else start
                patience = self._settings.timeout_s
                yield arrived - start, develop
        finally:
            self._closed = True

    def _take(self, patience: float) -> tuple[float, Develop] | None:
        with self._news:
            if not self._news.wait_for(lambda: self._newest or self._failure or self._closed, patience):
                raise self._error(f"no picture for {patience:g} s")
            if self._closed:
                return None
            newest, self._newest = self._newest, None
            if self._failure and not newest:
                raise self._failure
            return newest
