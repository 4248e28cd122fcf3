"""Runs a driver on a thread of its own, so that a slow head delays nothing else, and times each push."""

import logging
import math
import threading
import time
from collections import deque
from contextlib import closing, suppress
from dataclasses import replace
from statistics import median_low

from edge.capture.source import FIRST_REFUSAL_S, LONGEST_REFUSAL_S
from edge.head.contract import Aim, Driver, Efforts, HeadError, Link, LoginError
from edge.head.drivers import Opener

log = logging.getLogger(__name__)
FIRST_PAUSE_S, LONGEST_PAUSE_S = 1, 60
REST_AFTER_S = 2.0
STALE_S = 1.0
"""An aim that has waited this long for the head to answer the last one no longer fits the picture."""
_STILL = (0.0, 0.0)


class HeadWorker:
    def __init__(self, opener: Opener, position: tuple[float, float] | None = None) -> None:
        self.link = Link(position=position)
        """Any thread may read it."""
        self._open = opener
        self._changed = threading.Condition()
        self._next: tuple[Aim, float] | None = None
        self._stopping = self._retrying = self._obeyed = False
        self._answers_s = deque([0.0], maxlen=9)
        self._thread = threading.Thread(target=self._work, name="head", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def aim(self, aim: Aim) -> None:
        with self._changed:
            self._next = aim, time.monotonic()
            self._changed.notify()

    def retry(self) -> None:
        """If the head cannot be reached, try it now."""
        with self._changed:
            self._retrying = True
            self._changed.notify()

    def stop(self, timeout_s: float) -> None:
        """Halt the head and let it rest."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        if self._thread.is_alive():
            self._thread.join(timeout_s)

    def _work(self) -> None:
        pause, refusal = FIRST_PAUSE_S, FIRST_REFUSAL_S
        while not self._stopping:
            self._obeyed = False
            try:
                with closing(self._open(self.link.position)) as driver:
                    return self._drive(driver)
            except (HeadError, OSError) as error:
                fault, refused = str(error), isinstance(error, LoginError)
            except Exception:
                log.exception("The head's driver failed")
                fault, refused = "the head's driver failed", False
            if self._obeyed:
                # A login that has just worked fails when either clock is set, which connecting anew mends.
                pause, refusal, refused = FIRST_PAUSE_S, FIRST_REFUSAL_S, False
            if refused:
                fault += f"; the next try is in {refusal / 60:g} minutes or at a reload"
            with self._changed:
                self._retrying, self.link = False, replace(self.link, ready=False, fault=fault)
                self._changed.wait_for(
                    lambda: self._stopping or self._retrying, refusal if refused else pause
                )
            refusal = min(2 * refusal, LONGEST_REFUSAL_S) if refused else refusal
            pause = min(2 * pause, LONGEST_PAUSE_S)
        return None

    def _drive(self, driver: Driver) -> None:
        # This proves the right to move it, and ends any move that an earlier run has left going.
        self._send(driver, _STILL)
        try:
            self._obey(driver)
        except (HeadError, OSError) as error:
            self.link = replace(
                self.link, ready=False, fault=str(error)
            )  # The attempt to halt it may be slow.
            raise
        finally:
            for ending in driver.stop, driver.rest:
                with suppress(HeadError, OSError):
                    ending()

    def _obey(self, driver: Driver) -> None:
        aim, sent, resting, self._next = Aim(), _STILL, False, None
        began = sent_at = now = time.monotonic()
        while True:
            chore_s = driver.repeat_s if any(sent) else math.inf if resting else REST_AFTER_S
            change_at = began + aim.next_change(now - began) if any(sent) else math.inf
            # A repeat must not be under way when the push should end.
            chore_at = sent_at + chore_s
            chore_at = math.inf if change_at < chore_at + 2 * self.link.shortest_s else chore_at
            with self._changed:
                wait_s = min(change_at, chore_at, time.monotonic() + 3600) - time.monotonic()
                self._changed.wait_for(lambda: self._stopping or self._next, wait_s)
                if self._stopping:
                    return
                waiting, self._next, now = self._next, None, time.monotonic()
            if waiting:
                aim, began = waiting[0] if now - waiting[1] < STALE_S else Aim(), now
            efforts = aim.efforts(now - began)
            if efforts != sent or (any(sent) and now >= chore_at):
                self._send(driver, efforts)
                sent, sent_at, resting, self._obeyed = efforts, now, False, True
            elif now >= chore_at:
                driver.rest()
                resting = True

    def _send(self, driver: Driver, efforts: Efforts) -> None:
        began = time.monotonic()
        if any(efforts):
            driver.move(efforts)
        else:
            driver.stop()
        self._answers_s.append(time.monotonic() - began)
        self.link = Link(True, "", median_low(self._answers_s), driver.position)
