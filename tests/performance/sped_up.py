"""`edgewatch`, with a clock that moves on by one frame as soon as the daemon has taken the last one."""

import math
import sys
import threading
import time
from types import SimpleNamespace

from edge.capture.gate import FrameGate
from edge.capture.stream import Stream
from edge.cli.main import main
from tests.performance.clips import FPS


class Clock:
    def __init__(self):
        self._ahead = 0.0
        self._last = self.now()

    def now(self):
        return time.monotonic() + self._ahead

    def next_frame(self):
        self._ahead += max(0, self._last + 1 / FPS - self.now())
        self._last = self.now()


class SteppedClock:
    """It stands still between frames. On a busy machine, a head would otherwise seem to obey late."""

    def __init__(self):
        self._now, self.alarm = time.monotonic(), None

    def now(self):
        return self._now

    def run_to(self, moment):
        """Stops on the way at each alarm, so that a push of the head lasts as long as it should."""
        while self.alarm and (due := self.alarm.settle()) < moment:
            self._now = max(self._now, due)
        self._now = max(self._now, moment)


class Alarm(threading.Condition):
    """For one thread, whose timeouts then follow the clock."""

    def __init__(self, clock, thread):
        super().__init__()
        self._clock, self._thread, self._due, self._asleep = clock, thread, math.inf, threading.Event()

    def wait_for(self, predicate, timeout):
        # Some time must pass, or a push that rounding leaves unfinished would never end.
        self._due = self._clock.now() + max(timeout, 1e-6)
        while not predicate() and self._clock.now() < self._due:
            self._asleep.set()
            self.wait()

    def settle(self):
        """Let the thread do what is due. Returns when it next has something to do."""
        with self:
            self._asleep.clear()
            self.notify()
        while self._thread.is_alive():
            if self._asleep.wait(1 / FPS):
                return self._due
        return math.inf


def pace_streams(clock, taken):
    receive, admit = Stream._capture, FrameGate.admit

    def capture(stream):
        for picture in receive(stream):
            if picture:
                clock.next_frame()
                taken.clear()
                yield picture
                taken.wait(1 / FPS)

    def sift_or_tell(*arguments, **options):
        if not (shot := admit(*arguments, **options)):
            taken.set()
        return shot

    Stream._capture, Stream._captured_at, FrameGate.admit = capture, lambda _: clock.now(), sift_or_tell


def pace_the_simulated_room(clock, taken):
    from edge.head.worker import HeadWorker
    from edge.service.feed import Feed

    offer, start = Feed._offer, HeadWorker.start

    def offer_and_wait(feed, frame, listener):
        taken.clear()
        offer(feed, frame, listener)
        while not (taken.wait(1 / FPS) or feed._stopping.is_set()):
            pass

    def wait_until(feed, t):
        if feed._epoch is None:
            feed._epoch = clock.now() - t
        clock.run_to(feed._epoch + t)
        return not feed._stopping.is_set()

    def start_by_the_clock(worker):
        clock.alarm = worker._changed = Alarm(clock, worker._thread)
        start(worker)

    Feed._offer, Feed._wait_until, HeadWorker.start = offer_and_wait, wait_until, start_by_the_clock


def speed_up():
    from edge.head import worker
    from edge.outputs import contract as outputs
    from edge.service import daemon, feed, situation, status

    simulated = "--source=simulated" in sys.argv
    clock = SteppedClock() if simulated else Clock()
    taken, process = threading.Event(), daemon.Daemon._analyse

    def process_and_tell(self):
        process(self)
        taken.set()

    daemon.Daemon._analyse = process_and_tell
    (pace_the_simulated_room if simulated else pace_streams)(clock, taken)
    # Sockets keep the real time, since the broker does.
    for module in daemon, feed, outputs, situation, status, worker:
        module.time = SimpleNamespace(**vars(time) | {"monotonic": clock.now})


if __name__ == "__main__":
    speed_up()
    main()
