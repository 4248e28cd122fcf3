import time

from edge.capture import open_source
from edge.capture.backlog import DecodeBacklog
from edge.capture.decoded import _decode
from edge.settings.source import Source
from tests.support.cameras import RtspCamera
from tests.support.waiting import PATIENCE_S

FPS, GROUP = 25, 50


def play(cost_s, stamp=lambda number: number / FPS):
    """A minute of video. Returns the numbers of the decoded packets, and the greatest lag."""
    backlog, now, decoded, lag_s = DecodeBacklog(), 0, [], 0
    for number in range(60 * FPS):
        now = max(now, number / FPS)
        if backlog.admits(stamp(number), key=number % GROUP == 0):
            backlog.spend(cost_s(number))
            now += cost_s(number)
            decoded.append(number)
            lag_s = max(lag_s, now - number / FPS)
    return decoded, lag_s


def test_a_slow_decoder_drops_the_ends_of_groups_and_does_not_lag():
    decoded, lag_s = play(lambda _: 0.06)
    assert lag_s < 1.2
    assert len(decoded) * 0.06 > 40, "the decoder should be at work for most of the minute"
    assert all(number % GROUP == 0 or number - 1 in decoded for number in decoded)


def test_a_stall_or_odd_stamps_drop_nothing():
    assert len(play(lambda number: 3 if number == 110 else 0.01)[0]) == 60 * FPS
    for stamp in (lambda _: None, lambda _: 5, lambda n: n / FPS / 2, lambda n: n % 70 / FPS):
        assert len(play(lambda _: 0.01, stamp)[0]) == 60 * FPS


def test_a_stream_counts_what_it_drops_and_goes_on(monkeypatch):
    monkeypatch.setattr("edge.capture.decoded._decode", lambda *job: time.sleep(3 / FPS) or _decode(*job))
    deadline = time.monotonic() + PATIENCE_S
    with RtspCamera(fps=FPS) as camera, open_source(Source(url=camera.url, timeout_s=30)) as source:
        assert next(source.dropped for _ in source if source.dropped or time.monotonic() > deadline)
