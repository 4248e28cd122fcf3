import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.runtime.redact import redact, shown
from tests.support.command import invoke

ADDRESSES = {
    "rtsp://admin:hunter2@cam:554/stream1": "rtsp://admin:***@cam:554/stream1",
    "mqtt://me@home.org:p@ss#rd x@broker": "mqtt://me@home.org:***@broker",
    "mqtt://:hunter2@broker": "mqtt://:***@broker",
    "rtsp://admin:a b://c@10.0.0.2": "rtsp://admin:***@10.0.0.2",
    "rtsp://admin:1234/5@cam": "rtsp://admin:***",
    "https://hunter2@cam/video": "https://***@cam/video",
    "admin:hunter2@cam/stream": "admin:***@cam/stream",
    "rtsp:/admin:hunter2@cam": "rtsp:/admin:***@cam",
    "http://cam/video.cgi?user=admin&pw=hunter2": "http://cam/video.cgi?***",
    "http://cam/video?channel=1&accessToken=hunter2": "http://cam/video?channel=1&***",
    "http://cam/video?pwd=hunter two": "http://cam/video?***",
    "http://cam:80/video?pwd=p@hunter2": "http://cam:***",
    "10.0.0.2/video?pw=hunter2": "10.0.0.2/video?***",
    "rtsp://cam/user=a_password=hunter2_channel=1": "rtsp://cam/***",
    "rtsps://10.0.0.2:7441/hunter2?enableSrtp": "rtsps://10.0.0.2:7441/***",
    "rtmp://cam/live/123456": "rtmp://cam/live/***",
    "rtsp://admin:hunter2192.168.1.20:554/stream": "rtsp://admin:***",
    "rtsp://admin:12345/192.168.1.20/stream": "rtsp://admin:***",
    "rtsp://admin:p@hunter2192.168.1.20/stream": "rtsp://admin:***@***",
    "rtsp://adminhunter2192.168.1.20/stream": "rtsp://***",
}


@pytest.mark.parametrize(("address", "expected"), ADDRESSES.items())
def test_only_what_is_harmless_is_shown(address, expected):
    assert shown(address) == expected
    assert redact(f"cannot open '{address}'") == f"cannot open '{expected}'"
    assert redact(f"{expected}: it refused") == f"{expected}: it refused"


@pytest.mark.parametrize(
    "source",
    [
        "rtsp://cam:554/cam/realmonitor?channel=1&subtype=1",
        "rtsp://[fe80::1]:10554/Streaming/Channels/102",
        "rtsp://porch.local/h264Preview_01_sub",
        "mqtt://broker:1884",
        "picamera:1",
        "12:30.mp4",
        "/home/me@home/take=2/12:30.mp4",
    ],
)
def test_a_source_without_a_secret_is_shown_whole(source):
    assert shown(source) == source
    assert redact(f"{source}: it is empty") == f"{source}: it is empty"


@pytest.mark.parametrize(
    "text",
    [
        '{"broker": "mqtt://broker:1883", "user": "me@home.org"}',
        "The page is at https://home.example.org/porch/",
        "a camera's address begins with rtsp:// or http://",
    ],
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text


def test_each_address_in_a_text_is_found():
    assert redact("'rtsp://a:b@c' and http://d:e@f failed") == "'rtsp://a:***@c' and http://d:***@f failed"
    assert redact("rtsp://a:***@c: no a:b@c\nnext") == "rtsp://a:***@c: no a:***@c\nnext"
    assert "hunter2" not in redact("a:***@c " * 5000 + "a:hunter2@c")


TYPED = st.text("a1:/@#?%&= '\"é", max_size=8)
FORMS = [
    "rtsp://admin:{}@cam:554/stream",
    "rtsp://admin:{}192.168.1.20/stream",
    "http://cam:8080/video?user=me&anything={}",
    "http://admin:pw@192.168.1.20/video/key={}&size=2",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TYPED, TYPED)
def test_no_typed_password_survives(before, after):
    password = f"a{before}XYZ{after}"
    for form in FORMS:
        # With the last @ forgotten, nothing could tell what follows an earlier one from a host.
        address = form.format(password.replace("@", "") if "{}192" in form else password)
        assert "XYZ" not in shown(address) + redact(f"cannot open {address}: refused")


@pytest.mark.parametrize("address", [*ADDRESSES, "admin:hunter2cam/stream", "10.0.0.2/hunter2"])
def test_config_shows_no_password(address):
    assert "hunter" not in invoke("config", "--config", "/dev/null", "--set", f"source.url={address}")
