"""A thread for slow work, so that the loop never waits for it."""

import logging
import threading
from collections import deque
from collections.abc import Callable

log = logging.getLogger(__name__)


class Worker:
    """Runs jobs in order. Once `backlog` are waiting, the oldest gives way. Starts with its first job."""

    def __init__(self, name: str, backlog: int) -> None:
        self._name = name
        self._jobs: deque[Callable[[], object]] = deque(maxlen=backlog)
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._stopping = False

    def submit(self, job: Callable[[], object]) -> None:
        with self._changed:
            self._jobs.append(job)
            self._changed.notify()
            if not self._thread:
                self._thread = threading.Thread(target=self._work, name=self._name, daemon=True)
                self._thread.start()

    def stop(self, timeout_s: float) -> None:
        """Finish the waiting jobs, or stop waiting for them."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        if self._thread:
            self._thread.join(timeout_s)

    def _work(self) -> None:
        while job := self._next():
            try:
                job()
            except Exception:
                log.exception("A job of %s failed", self._name)
            del job  # It may hold a frame.

    def _next(self) -> Callable[[], object] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._jobs or self._stopping)
            return self._jobs.popleft() if self._jobs else None
