"""Cameras and networks that do not go by the book."""

import time
from itertools import islice

import av
import cv2
import numpy as np
import pytest

from edge.capture import SourceError, decoded, freeze, open_source
from edge.capture.clock import StreamClock
from edge.capture.history import History
from edge.capture.source import LoginError
from edge.errors import InputError
from edge.settings.source import Source
from tests.support.cameras import MjpegCamera, RtspCamera, SnapshotCamera
from tests.support.videos import chart, quarters

GRAIN = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)


def watch(url, history=None, timeout_s=30, **settings):
    return open_source(Source(url=url, timeout_s=timeout_s, **settings), history=history)


def first_frame(url, **how):
    with watch(url, **how) as source:
        return next(iter(source))


def test_a_reader_too_slow_for_a_burst_skips_and_it_is_counted():
    with RtspCamera(fps=50) as camera:
        camera.burst = 25
        with watch(camera.url) as source:
            times = [time.sleep(0.1) or frame.t for frame in islice(source, 10)]
    assert times[-1] > 0.5
    assert source.dropped >= times[-1] * 50 - 12


def clock_times(stamps, arrivals):
    clock = StreamClock()
    return np.array([clock.advance(*pair) or clock.t for pair in zip(stamps, arrivals, strict=True)])


EVEN = 1000 + np.arange(600) / 10
BURSTS = 1002 + np.arange(600) // 20 * 2 + np.arange(600) % 20 / 1000


def test_bursts_without_stamps_are_spread_out():
    steps = np.diff(clock_times([None] * 600, BURSTS))[100:]
    assert steps.min() > 0.07 and steps.max() < 0.6
    assert clock_times([None] * 600, EVEN) == pytest.approx(EVEN)


@pytest.mark.parametrize("stamps", [EVEN / 2, EVEN * 3, EVEN % 7, EVEN + 500 * (EVEN > 1030), -EVEN])
def test_a_camera_with_a_wrong_clock_is_timed_by_ours(stamps):
    times = clock_times(stamps, EVEN)
    assert np.diff(times)[200:] == pytest.approx(0.1)
    assert abs(times - EVEN).max() < 5.01


@pytest.mark.parametrize("held", [0, 1, 4])
def test_a_gap_keeps_its_length_though_pictures_from_before_it_arrive_after_it(held):
    stamps = EVEN + 3 * (np.arange(600) >= 50)
    arrivals = stamps.copy()
    arrivals[50 - held : 50] = stamps[50]
    assert clock_times(stamps, arrivals) == pytest.approx(stamps)


@pytest.mark.parametrize("ending", ["", ".jpg", ".cgi?size=100%25d"])
def test_a_camera_with_one_jpeg_for_each_request_is_polled(ending):
    with SnapshotCamera() as camera, watch(camera.url + ending, fps=20) as source:
        frames = iter(source)
        assert abs(quarters(next(frames)) - quarters(chart())).max() <= 8
        camera.busy, camera.picture = 2, np.zeros_like(chart())
        last = next(frame for frame in islice(frames, 50) if not camera.busy and frame.y.max() < 8)
        assert camera.sent < 20 * last.t + 5
        camera.password = "changed"
        with pytest.raises(LoginError):
            list(frames)


@pytest.mark.parametrize(("kind", "ending"), [(".jpg", ""), (".jpg", ".jpg"), (".png", "")])
def test_a_picture_that_ends_with_its_connection_is_polled_too(kind, ending):
    class Bare(SnapshotCamera):
        def _answer(self, client):
            client.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + cv2.imencode(kind, self.picture)[1].tobytes())

    with Bare() as camera, watch(camera.url + ending, fps=50) as source:
        assert len(list(islice(source, 5))) == 5


def test_a_camera_that_is_polled_more_seldom_than_the_timeout_is_not_lost():
    with SnapshotCamera() as camera, watch(camera.url, timeout_s=2, fps=0.4) as source:
        frames = iter(source)
        next(frames)
        camera.busy = 1
        assert next(frames).t > 2


def test_a_polled_camera_that_goes_away_is_lost():
    with SnapshotCamera() as camera, watch(camera.url, timeout_s=1) as source:
        frames = iter(source)
        next(frames)
        camera.drop()
        with pytest.raises(SourceError):
            list(frames)


@pytest.mark.parametrize("answer", ["udp", "461 Unsupported Transport"])
def test_a_camera_that_declines_tcp_is_taken_over_udp(answer):
    with RtspCamera() as camera:
        camera.tcp = answer
        assert abs(quarters(first_frame(camera.url)) - quarters(chart())).max() <= 8


@pytest.mark.parametrize("kind", [RtspCamera, MjpegCamera])
@pytest.mark.parametrize(
    "digests", [["MD5"], ["SHA-256"], ["SHA-256", "MD5"], ["MD5", "SHA-256"], ["SHA-384"]]
)
def test_a_digest_that_ffmpeg_cannot_make_is_not_called_a_wrong_password(kind, digests):
    with kind() as camera:
        camera.digests = digests
        if digests[-1] == "MD5" or (digests[-1] == "SHA-256" and int(av.__version__.split(".")[0]) >= 19):
            assert first_frame(camera.url).t == 0
            with pytest.raises(LoginError, match="refused the user name or password"):
                first_frame(camera.url_with("wrong"))
        else:
            with pytest.raises(SourceError, match=f"asks for a {digests[-1]} digest"):
                first_frame(camera.url)


@pytest.mark.parametrize("kind", [MjpegCamera, SnapshotCamera])
def test_the_same_detailed_jpeg_means_a_frozen_camera_until_it_changes(kind, monkeypatch):
    monkeypatch.setattr(freeze, "FROZEN_S", 0)
    history = History()
    with kind() as camera:
        camera.picture = GRAIN
        with watch(camera.url, history, 1) as source, pytest.raises(SourceError, match="has frozen"):
            list(islice(source, 300))
        with pytest.raises(SourceError, match="has frozen"):
            first_frame(camera.url, history=history)
        camera.picture = GRAIN[::-1]
        assert first_frame(camera.url, history=history).t == 0


def test_a_blank_picture_may_repeat(monkeypatch):
    monkeypatch.setattr(freeze, "FROZEN_S", 0)
    with MjpegCamera() as camera:
        camera.picture = np.zeros_like(GRAIN)
        camera.picture[:8, :24] = GRAIN[:8, :24]  # The camera's name, on a black night.
        with watch(camera.url, timeout_s=1) as source:
            assert any(frame.t > 1.5 for frame in source)


def test_a_distant_key_frame_is_waited_for_but_not_for_ever(monkeypatch):
    with RtspCamera() as camera:
        camera.first_key_frame = 100
        assert abs(quarters(first_frame(camera.url, timeout_s=1)) - quarters(chart())).max() <= 8
        monkeypatch.setattr(decoded, "KEY_FRAME_S", 0)
        with pytest.raises(SourceError, match="no key frame for 1 s"):
            first_frame(camera.url, timeout_s=1)


def test_a_space_in_an_address_is_escaped():
    with RtspCamera() as camera:
        assert first_frame(f"{camera.url}?pwd=two words").t == 0


def test_srt_which_the_wheels_lack_is_not_offered():
    with pytest.raises(InputError, match=r"must begin with one of .*udp$"):
        watch("srt://127.0.0.1:9000")
