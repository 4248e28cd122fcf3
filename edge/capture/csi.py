"""Cameras on a ribbon cable: which one is attached, and what the Pi's and the Jetson's have in common."""

import re
from contextlib import suppress
from pathlib import Path

from edge.capture.source import Source
from edge.frame import Bytes, Frame
from edge.settings.source import MIN_SIDE
from edge.settings.source import Source as SourceSettings

CSI_URL = re.compile(r"(picamera|jetson)(?::([0-9]{1,2}))?")
_RECEIVERS = {"unicam": "picamera", "rp1-cfe": "picamera", "vi-output": "jetson"}
"""The kernel makes a video node of such a name only once a sensor has answered on the cable."""
NODES = Path("/sys/class/video4linux")


def find_csi_camera(nodes: Path | None = None) -> str | None:
    """The source that reads the attached camera. This asks the kernel, since importing picamera2 is slow."""
    for node in sorted((nodes or NODES).glob("video*/name")):
        with suppress(OSError):
            name = node.read_text(errors="replace")
            if found := [url for receiver, url in _RECEIVERS.items() if name.startswith(receiver)]:
                return found[0]
    return None


def open_csi(url: re.Match[str], settings: SourceSettings) -> Source:
    number = int(url[2] or 0)
    if url[1] == "picamera":
        from edge.capture.picamera import PiCamera

        return PiCamera(url[0], number, settings)
    from edge.capture.jetson import JetsonCamera

    return JetsonCamera(url[0], number, settings)


def scaled(sensor: tuple[int, int], width: int, step: int = 2) -> tuple[int, int]:
    """The width, in whole steps, and the even height at which the sensor's whole view fits undistorted."""
    width = max(min(width, sensor[0]) // step * step, MIN_SIDE)
    return width, max(round(width * sensor[1] / sensor[0] / 2) * 2, MIN_SIDE)


def i420(data: Bytes, size: tuple[int, int], stride: int, t: float, *, full_range: bool) -> Frame:
    """A frame that shares the memory of planar 4:2:0 data. Rows of U and V have half the stride of Y's."""
    width, height = size
    luma = height * stride
    y = data[:luma].reshape(height, stride)[:, :width]
    u, v = data[luma : luma * 3 // 2].reshape(2, height // 2, stride // 2)[:, :, : width // 2]
    return Frame(y, u, v, t, full_range)
