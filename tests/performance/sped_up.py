"""`edgewatch`, with a clock that moves on by one frame as soon as the daemon has taken the last one."""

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


def speed_up():
    from edge.outputs import contract as outputs
    from edge.service import daemon, feed, situation, status

    clock, taken = Clock(), threading.Event()
    receive, process, admit = Stream._capture, daemon.Daemon._analyse, FrameGate.admit

    def capture(stream):
        for picture in receive(stream):
            if picture:
                clock.next_frame()
                taken.clear()
                yield picture
                taken.wait(1 / FPS)

    def process_and_tell(self):
        process(self)
        taken.set()

    def sift_or_tell(self, t, decode, **how):
        if not (shot := admit(self, t, decode, **how)):
            taken.set()
        return shot

    Stream._capture, Stream._captured_at = capture, lambda _: clock.now()
    daemon.Daemon._analyse, FrameGate.admit = process_and_tell, sift_or_tell
    # Sockets keep the real time, since the broker does.
    for module in daemon, feed, outputs, situation, status:
        module.time = SimpleNamespace(**vars(time) | {"monotonic": clock.now})


if __name__ == "__main__":
    speed_up()
    main()
