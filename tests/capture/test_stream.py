import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice
from unittest import mock

import numpy as np
import pytest

from edge.capture import SourceError, open_source
from edge.capture.address import camera_address
from edge.capture.gate import FrameGate
from edge.errors import InputError
from edge.runtime.redact import redact
from edge.settings.source import Source
from tests.support.cameras import MjpegCamera, RtspCamera
from tests.support.videos import chart, quarters, write_video
from tests.support.waiting import until

PATIENT_S = 30


@pytest.fixture(params=[RtspCamera, MjpegCamera])
def camera(request):
    with request.param() as camera:
        yield camera


def watch(url, timeout_s=PATIENT_S):
    return open_source(Source(url=url, timeout_s=timeout_s))


def failure(frames, camera):
    """Read until the source fails, and return its message."""
    deadline = time.monotonic() + PATIENT_S
    with pytest.raises(SourceError) as caught:
        for _ in frames:
            assert time.monotonic() < deadline
    assert camera.password not in "".join(traceback.format_exception(caught.value))
    assert f"127.0.0.1:{camera.port}" in str(caught.value)
    return str(caught.value)


def test_frames_arrive_in_colour_with_rising_times(camera):
    with watch(camera.url) as source:
        frames = list(islice(source, 5))
    assert source.live
    assert camera.password not in source.name
    assert frames[0].t == 0
    assert (np.diff([frame.t for frame in frames]) > 0).all()
    assert abs(quarters(frames[-1]) - quarters(chart())).max() <= 8


def test_packets_that_wait_to_be_decoded_together_lose_no_picture():
    frames, gate = [], FrameGate(wanted=lambda t: not frames or t > frames[-1].t + 0.18)
    with RtspCamera() as camera, watch(camera.url) as source:
        camera.picture = lambda number: np.full((48, 64, 3), 4 * number % 256, np.uint8)
        source.pump(gate, lambda frame: frames.append(frame) if len(frames) < 8 else source.close())
    assert [len(frame.passed) for frame in frames[2:]] == [4] * 6
    levels = [each.y.mean() for frame in frames[2:] for each in (*frame.look_back(), frame)]
    assert np.diff(levels) == pytest.approx(3.4, abs=1.5)


@pytest.mark.parametrize(
    ("waited_s", "decoding_s", "slept_s"),
    [(0.1, 0.001, 0.3), (0.1, 0.004, 0.2), (0.0, 0.001, 0), (0.4, 0.001, 0)],
    ids=["on time", "slow to decode", "in a burst", "late"],
)
def test_it_sleeps_until_a_wanted_packet_only_when_it_knows_when_that_comes(waited_s, decoding_s, slept_s):
    source = watch("rtsp://127.0.0.1/video")
    source._t, source._gate = 0, FrameGate(wanted=lambda t: t > 0.35)
    with mock.patch("edge.capture.decoded.time") as clock:
        source._doze(0.1, waited_s, decoding_s)
    assert sum(call.args[0] for call in clock.sleep.call_args_list) == pytest.approx(slept_s)


def test_a_slow_reader_gets_the_newest_frame(camera):
    with watch(camera.url) as source:
        frames = iter(source)
        next(frames)
        until(lambda: camera.sent > 12)
        camera.picture = np.zeros_like(chart())
        changed = camera.sent
        until(lambda: camera.sent > changed + 12)
        assert quarters(next(frames)).max() < 8


def test_a_file_on_a_web_server_plays_in_real_time(tmp_path):
    write_video(tmp_path / "a.mkv", [chart()] * 600)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        with watch(f"http://127.0.0.1:{server.server_port}/a.mkv") as source:
            assert any(frame.t > 0.8 for frame in source)
        server.shutdown()


def test_the_size_may_change_midway(camera):
    with watch(camera.url) as source:
        frames = iter(source)
        assert next(frames).y.shape == (48, 64)
        camera.picture = chart(96, 80)
        assert any(frame.y.shape == (80, 96) for frame in islice(frames, 200))


@pytest.mark.parametrize("fault", ["stall", "garble"])
def test_a_camera_that_stops_sending_pictures_times_out_and_can_return(camera, fault):
    with watch(camera.url, timeout_s=1) as source:
        frames = iter(source)
        next(frames)
        getattr(camera, fault)()
        assert "for 1 s" in failure(frames, camera)
    until(lambda: not camera.clients)
    camera.resume()
    with watch(camera.url) as source:
        assert next(iter(source)).y.shape == (48, 64)


def test_a_frozen_timestamp_is_a_fault_but_an_unchanging_picture_is_not():
    with RtspCamera() as camera, watch(camera.url, timeout_s=1) as source:
        frames = iter(source)
        assert any(frame.t > 1.2 for frame in frames)
        camera.freeze()
        assert "for 1 s" in failure(frames, camera)


def test_a_camera_that_drops_is_reported_and_can_return(camera):
    with watch(camera.url) as source:
        frames = iter(source)
        next(frames)
        camera.drop()
        assert "for 30 s" not in failure(frames, camera)
    with watch(camera.url) as source:
        assert "refused" in failure(source, camera)
    camera.start()
    with watch(camera.url) as source:
        assert next(iter(source)).t == 0


def test_a_server_that_never_answers_times_out(camera):
    camera.stall()
    with watch(camera.url, timeout_s=0.3) as source:
        assert " s" in failure(source, camera)


@pytest.mark.parametrize("connected", [False, True])
def test_another_thread_can_close_a_stalled_source(camera, connected):
    with watch(camera.url, timeout_s=600) as source, ThreadPoolExecutor() as pool:
        frames = iter(source)
        if connected:
            next(frames)
        camera.stall()
        reading = pool.submit(list, frames)
        until(lambda: camera.clients)
        source.close()
        assert isinstance(reading.result(PATIENT_S), list)


def test_closing_leaves_no_thread_or_connection(camera):
    before = set(threading.enumerate())
    with watch(camera.url) as source:
        frames = iter(source)
        next(frames)
    until(lambda: not camera.clients and set(threading.enumerate()) <= before)
    assert list(frames) == []


def test_a_wrong_password_or_path_is_named(camera):
    with watch(camera.url_with("wrong-pw")) as source:
        message = failure(source, camera)
    assert "user name or password" in message
    assert "wrong-pw" not in message
    with watch(camera.url.replace("/video", "/other")) as source:
        assert "no stream at this path" in failure(source, camera)


@pytest.mark.parametrize("password", ["p@ss/w#rd?", "a+b c:d", "100%", "pä$$"])
def test_a_password_works_as_typed_and_escaped(camera, password):
    camera.password = password
    for url in camera.url, camera.url_with(password):
        with watch(url) as source:
            assert next(iter(source)).t == 0
        assert source.name == camera.url_with("***")


@pytest.mark.parametrize(
    "url",
    [
        "rstp://a:hidden@127.0.0.1/",
        "rtsp://a:hidden@",
        "http://a:hidden@127.0.0.1:99999",
        "rtsp://127.0.0.1:0/",
    ],
)
def test_an_impossible_address_is_refused_at_once(url):
    with pytest.raises(InputError, match="address") as caught:
        watch(url)
    assert "hidden" not in str(caught.value)
    assert redact(str(caught.value)) == str(caught.value), "the log and the terminal show all of it"


def test_the_password_may_be_in_a_file_or_a_systemd_credential(camera, tmp_path, monkeypatch):
    camera.password = "p@ss/%41 w#rd"
    (file := tmp_path / "source-password").write_text(f"{camera.password}\r\n")
    bare = camera.url_with("").replace(":@", "@")
    for url in bare, camera.url_with("{password}"), camera.url_with("outdated"):
        with open_source(Source(url=url, password_file=str(file))) as source:
            assert next(iter(source)).t == 0
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    with watch(bare) as source:
        assert next(iter(source)).t == 0


def test_a_password_file_can_fill_a_parameter(tmp_path):
    (file := tmp_path / "password").write_text("a&b c")
    settings = Source(url="http://127.0.0.1:81/video?user=me@home&pw={password}", password_file=str(file))
    assert camera_address(settings) == "http://127.0.0.1:81/video?user=me@home&pw=a%26b%20c"


@pytest.mark.parametrize(
    ("url", "content", "cause"),
    [
        ("rtsp://admin@127.0.0.1/", None, "cannot be read"),
        ("rtsp://admin@127.0.0.1/", "\n", "first line"),
        ("rtsp://127.0.0.1/", "secret", "needs user@"),
    ],
)
def test_a_password_file_that_is_of_no_use_is_refused(tmp_path, url, content, cause):
    if content:
        (tmp_path / "password").write_text(content)
    with pytest.raises(InputError, match=rf"^source\.password_file: .*{cause}"):
        open_source(Source(url=url, password_file=str(tmp_path / "password")))


def test_a_password_without_its_at_sign_is_not_shown():
    with pytest.raises(InputError, match=r"^rtsp://admin:\*\*\*: the address needs a host"):
        open_source(Source(url="rtsp://admin:hunter2/127.0.0.1/stream"))
