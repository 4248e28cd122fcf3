"""A daemon inside the test's own process, watching a camera that the test directs."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from edge.capture import SourceError
from edge.capture.live import LiveSource
from edge.capture.simulated import DOOR, MIDDLE, Person, Scene
from edge.outputs.contract import Output, State
from edge.outputs.mqtt.output import MqttOutput
from edge.service.daemon import Daemon
from edge.service.feed import Feed
from edge.settings.load import read_layers
from edge.settings.remote import Stack
from tests.support.daemon import DEVICE
from tests.support.waiting import PATIENCE_S, until

FPS = 10


def visit():
    """Someone comes in at once, and after a few steps stands wholly still for good."""
    return Scene(Person(at=0.3, place=DOOR).walk(MIDDLE))


class Stage:
    """The simulated room, empty until `enter`. Its script advances only as frames are taken."""

    def __init__(self):
        self.plugged_in = True
        self.taken = 0
        self._scene, self._t, self._playing = visit(), 0.0, False

    def enter(self):
        self._t, self._playing = 0.0, True

    def vanish(self):
        self._t, self._playing = 0.0, False

    def frame(self):
        self.taken += 1
        self._t += self._playing / FPS
        return self._scene.frame(self._t)


class _Camera(LiveSource):
    def __init__(self, stage, settings):
        super().__init__("stage", settings)
        self._stage = stage

    def _capture(self):
        while self._stage.plugged_in:
            yield lambda t: replace(self._stage.frame(), t=t)
            time.sleep(1 / FPS)
        raise SourceError("stage: unplugged")


class Witness(Output):
    """Notes what outputs are told. While `flowing` is clear, it holds the loop up as a hang would."""

    def __init__(self):
        self.now, self.times, self.events, self.ticks, self.statuses = State(), [], [], 0, []
        self.flowing, self.held = threading.Event(), threading.Event()
        self.flowing.set()

    def start(self, control):
        self.control = control

    def state(self, state):
        self.now = state

    def event(self, notice, moment):
        self.events.append(notice.event)

    def frame(self, moment):
        self.times.append(moment.frame.t)
        if not self.flowing.is_set():
            self.held.set()
            self.flowing.wait(PATIENCE_S)

    def status(self, status):
        self.statuses.append(status)

    def tick(self):
        self.ticks += 1

    def wait_frames(self, count):
        wanted = len(self.times) + count
        until(lambda: len(self.times) >= wanted, "frames")

    def wait_occupancy(self, occupied):
        until(lambda: "all" in self.now.zones and self.now.zones["all"].occupancy == occupied, "occupancy")


@contextmanager
def watching(stage, folder, *overrides, broker=None, outputs=()):
    """Run a daemon with its state in `folder`. Gives its Witness, once it knows whether it has a camera."""
    given = [f"device.id={DEVICE}", *([f"mqtt.broker={broker.url}"] if broker else []), *overrides]
    local, witness = Stack.local(read_layers(None, given)), Witness()
    outputs = [*outputs, *([MqttOutput(local.settings)] if broker else []), witness]
    feed = Feed(local.settings.source, partial(_Camera, stage))
    daemon = Daemon(local, feed, outputs, folder, folder / "memory.npz")
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(daemon.run)
        try:
            until(lambda: witness.now.camera or run.done(), "the first frame")
            assert not run.done(), run.result()
            yield witness
        finally:
            witness.flowing.set()
            daemon.stop()
        run.result()
