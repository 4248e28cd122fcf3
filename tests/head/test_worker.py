"""The worker, with the ONVIF driver and a camera on loopback."""

from contextlib import contextmanager

import pytest

from edge.capture.simulated import DrivenHead
from edge.head import worker as module
from edge.head.contract import Aim, Driver, Push
from edge.head.drivers import onvif, opener
from edge.head.worker import HeadWorker
from edge.settings.head import Head
from tests.support.ptz import ptz_camera
from tests.support.waiting import PATIENCE_S, until


@contextmanager
def working(open_driver):
    worker = HeadWorker(open_driver)
    worker.start()
    try:
        until(lambda: worker.link.ready or worker.link.fault)
        yield worker
    finally:
        worker.stop(PATIENCE_S)


@pytest.fixture
def ptz(monkeypatch):
    monkeypatch.setattr(module, "FIRST_PAUSE_S", 0.01)
    with ptz_camera(DrivenHead()) as camera:
        yield camera


def over(url):
    return opener(Head(driver="onvif", url=url))


def test_each_axis_stops_by_itself_and_every_move_has_a_timeout(ptz):
    with working(over(ptz.url)) as worker:
        worker.aim(Aim(Push(0.5, 1.6), Push(-0.25, 0.2)))
        until(lambda: len(ptz.orders) > 1 and not any(ptz.orders[-1][1]))
        moves = ptz.orders[1:-1]
    assert list(dict.fromkeys(efforts for _, efforts, _ in moves)) == [(0.5, -0.25), (0.5, 0)]
    assert len(moves) > 2 and {timeout_s for *_, timeout_s in moves} == {1}


def test_it_sleeps_through_a_push_that_was_renewed():
    moves, wakings = [], []

    class Noting(Driver):
        def move(self, efforts):
            moves.append(efforts)

    class Counted(Aim):
        def efforts(self, elapsed_s):
            wakings.append(elapsed_s)
            return super().efforts(elapsed_s)

    with working(lambda _: Noting()) as worker:
        worker.aim(Aim(Push(1, 600)))
        until(lambda: any(moves[-1]))
        worker.aim(Counted(Push(1, 0.2)))
        until(lambda: not any(moves[-1]))
    assert 0 < len(wakings) < 10


def test_stopping_halts_a_move(ptz):
    with working(over(ptz.url)) as worker:
        worker.aim(Aim(Push(1, 600)))
        until(lambda: any(ptz.orders[-1][1]))
    assert not any(ptz.orders[-1][1])


def test_a_silent_head_is_reported_and_taken_up_again(ptz, monkeypatch):
    monkeypatch.setattr(onvif, "PATIENCE_S", 0.5)
    with working(over(ptz.url)) as worker:
        ptz.awake.clear()
        worker.aim(Aim(Push(1, 600)))
        assert "no answer" in until(lambda: worker.link.fault)
        ptz.awake.set()
        until(lambda: worker.link.ready)


def test_a_refused_login_waits_for_minutes_or_a_reload(ptz):
    with working(over(ptz.url.replace("s3cret-pw", "wrong-pw"))) as worker:
        fault, refusals = worker.link.fault, ptz.refusals
        assert (
            "refused the user name or password" in fault and "5 minutes" in fault and "wrong-pw" not in fault
        )
        worker.aim(Aim(Push(1, 1)))
        with pytest.raises(AssertionError):
            until(lambda: ptz.refusals > refusals, timeout_s=0.5)
        worker.retry()
        until(lambda: "10 minutes" in worker.link.fault)
    assert refusals <= 2 and not ptz.orders


def test_an_idle_head_rests(monkeypatch):
    monkeypatch.setattr(module, "REST_AFTER_S", 0.05)
    calls = []

    class Noting(Driver):
        def move(self, efforts):
            calls.append(efforts)

        def rest(self):
            calls.append("rest")

    with working(lambda _: Noting()) as worker:
        until(lambda: "rest" in calls)
        worker.aim(Aim(Push(1, 0.05)))
        until(lambda: calls.count("rest") == 2)
        assert calls == [(0, 0), "rest", (1, 0), (0, 0), "rest"]
