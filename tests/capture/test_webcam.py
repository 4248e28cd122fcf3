"""There is no camera here, so the kernel's answers and the device's frames are stood in for."""

import errno
import fcntl
import os
import struct
from pathlib import Path

import av
import pytest

from edge.capture import SourceError, open_source, webcam
from edge.settings.source import Source
from tests.support.videos import chart, quarters, write_video

CAPTURE, METADATA, CODEC, PER_NODE = 0x1, 0x800000, 0x4000, 0x80000000


def test_only_nodes_that_give_pictures_are_found(tmp_path, monkeypatch):
    nodes = {
        "video0": (b"unicam", CAPTURE),
        "video1": (b"uvcvideo", METADATA),
        "video2": (b"uvcvideo", CAPTURE),
        "video10": (b"uvcvideo", CAPTURE),
        "video11": (b"bcm2835-codec", CODEC),
    }
    for name, (driver, abilities) in nodes.items():
        whole = PER_NODE | CAPTURE | abilities
        (tmp_path / name).write_bytes(
            struct.pack("16s32s32s6I", driver, b"", b"", 0, whole, abilities, 0, 0, 0)
        )
    monkeypatch.setattr(fcntl, "ioctl", lambda descriptor, _, buffer: os.read(descriptor, len(buffer)))
    assert [node.name for node in webcam.find_webcams(tmp_path)] == ["video2", "video10"]


def test_a_file_that_is_no_device_is_not_found(tmp_path):
    (tmp_path / "video0").touch()
    assert webcam.find_webcams(tmp_path) == []


def test_auto_takes_the_first_camera_and_asks_for_the_size_and_rate(tmp_path, monkeypatch):
    film = write_video(tmp_path / "a.nut", [chart()] * 3, codec="rawvideo", pixels="yuyv422")
    asked, real_open = [], av.open
    monkeypatch.setattr(webcam, "find_webcams", lambda: [Path("/dev/video2"), Path("/dev/video4")])
    monkeypatch.setattr(av, "open", lambda name, **how: asked.append((name, how)) or real_open(film))
    with open_source(Source(width=320, height=240, fps=7.5)) as source:
        assert abs(quarters(next(iter(source))) - quarters(chart())).max() <= 6
    ((name, how),) = asked
    assert name == source.name == "/dev/video2"
    assert (how["format"], how["options"]) == ("v4l2", {"video_size": "320x240", "framerate": "15/2"})


def test_no_camera_is_a_fault_that_may_pass(monkeypatch):
    monkeypatch.setattr(webcam, "find_webcams", list)
    with open_source(Source()) as source, pytest.raises(SourceError, match="found no camera"):
        list(source)


@pytest.mark.parametrize(
    ("device", "cause"), [("/dev/video987", "plugged in"), ("/dev/null", "not a camera")]
)
def test_a_wrong_device_is_named(device, cause):
    with open_source(Source(url=device)) as source, pytest.raises(SourceError, match=f"{device}: .*{cause}"):
        list(source)


@pytest.mark.parametrize(
    ("number", "cause"), [(errno.EBUSY, "another program"), (errno.EACCES, "group `video`")]
)
def test_a_camera_that_cannot_be_had_says_why(monkeypatch, number, cause):
    monkeypatch.setattr(av, "open", lambda *_, **__: av.error.err_check(-number))
    with open_source(Source(url="/dev/video0")) as source, pytest.raises(SourceError, match=cause):
        list(source)
