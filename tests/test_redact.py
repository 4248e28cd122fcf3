import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.runtime.redact import redact


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("rtsp://admin:hunter2@cam:554/a", "rtsp://admin:***@cam:554/a"),
        ("mqtt://me@home.org:p@ss/w#rd x@broker", "mqtt://me@home.org:***@broker"),
        ("mqtt://:hunter2@broker", "mqtt://:***@broker"),
        ("rtsp://admin:a b://c@cam", "rtsp://admin:***@cam"),
        ("rtsp://admin:1234/5@cam", "rtsp://admin:***@cam"),
        ("failed: 'rtsp://a:b@c' and http://d:e@f", "failed: 'rtsp://a:***@c' and http://d:***@f"),
        ("admin:hunter2@cam/stream: No such file", "admin:***@cam/stream: No such file"),
        ("rtsp:/admin:hunter2@cam", "rtsp:/admin:***@cam"),
        ("http://cam/video.cgi?user=a&pwd=hunter2&size=2", "http://cam/video.cgi?user=a&pwd=***&size=2"),
        ("rtsp://cam/user=a_password=hunter2_channel=1", "rtsp://cam/user=a_password=***"),
    ],
)
def test_passwords_are_hidden(text, expected):
    assert redact(text) == expected
    assert redact(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://cam:554/stream?channel=1",
        "mqtt://me@broker:1883",
        '{"broker": "mqtt://broker:1883", "user": "me@home.org"}',
        "/home/me/12:30.mp4: the file is empty",
    ],
)
def test_other_text_is_left_alone(text):
    assert redact(text) == text


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("a1:/@#?%&= '\"é", max_size=8), st.text("a1:/@#?%&= '\"é", max_size=8))
def test_no_typed_password_survives(before, after):
    assert "XYZ" not in redact(f"cannot open rtsp://admin:{before}XYZ{after}@cam:554/stream: refused")
