"""Between a camera on loopback and the daemon's loop."""

import time
from contextlib import contextmanager
from queue import SimpleQueue

import numpy as np
import pytest

from edge.service import daemon, feed
from edge.service.feed import Feed
from edge.settings.source import Source
from tests.support import stage
from tests.support.cameras import RtspCamera
from tests.support.waiting import PATIENCE_S, until


class Loop:
    def __init__(self):
        self.waiting, self.losses = SimpleQueue(), []

    def wants(self, t):
        return True

    def frame_waiting(self):
        self.waiting.put(None)

    def source_lost(self, reason):
        self.losses.append(reason)


@contextmanager
def feeding(url):
    fed, loop = Feed(Source(url=url, timeout_s=30)), Loop()
    fed.limit(10)
    fed.start(loop)
    try:
        yield fed, loop
    finally:
        fed.stop()


def test_a_loop_that_is_fast_enough_gets_all_of_a_burst():
    times = []
    with RtspCamera(fps=5) as camera:
        camera.burst = 10
        with feeding(camera.url) as (fed, loop):
            while len(times) < 20:
                loop.waiting.get(timeout=PATIENCE_S)
                times.append(fed.take()[0].t)
                time.sleep(0.02)
            assert fed.skipped == 0
            assert fed.now() >= times[-1]
    assert np.diff(times) == pytest.approx(0.2, abs=0.001)


def test_a_refused_login_is_tried_again_only_when_asked(monkeypatch):
    monkeypatch.setattr(feed, "FIRST_PAUSE_S", 0.01)
    with RtspCamera() as camera, feeding(camera.url_with("other")) as (fed, loop):
        until(lambda: loop.losses)
        time.sleep(0.5)
        assert sum("authorization" in request for request in camera.requests) == 1
        camera.password = "other"
        fed.retry()
        loop.waiting.get(timeout=PATIENCE_S)
    assert len(loop.losses) == 1


def test_a_camera_is_not_lost_while_its_first_key_frame_is_awaited(tmp_path, monkeypatch):
    monkeypatch.setattr(daemon, "OPENING_S", 1)
    monkeypatch.setattr(daemon, "TICK_S", 0.05)
    monkeypatch.setattr(stage, "Feed", lambda settings, _opener: Feed(settings))
    with RtspCamera() as camera:
        camera.first_key_frame = 125
        with stage.watching(None, tmp_path, f"source.url={camera.url}", "source.timeout_s=2") as witness:
            assert witness.now.camera == "ok"
