"""USB and other V4L2 cameras."""

import errno
import fcntl
import os
import struct
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from edge.capture.decoded import DecodedSource
from edge.capture.history import History
from edge.capture.source import CAMERA_FPS, SourceError
from edge.settings.source import Source as SourceSettings

# From linux/videodev2.h. The fields read are driver, capabilities and device_caps.
_CAPABILITY = struct.Struct("16s32x32x4xII12x")
_VIDIOC_QUERYCAP = 0x80685600
_VIDEO_CAPTURE = 0x1
_DEVICE_CAPS = 0x80000000
_NOT_WEBCAMS = (b"unicam", b"rp1-cfe", b"bcm2835-isp", b"pispbe", b"tegra-video")
"""Drivers whose nodes capture, but give raw sensor data or only serve libcamera or Argus."""
_CAUSES = {
    errno.ENOENT: "no such camera; check that it is plugged in",
    errno.ENODEV: "the camera was unplugged, or this device is not a camera",
    errno.EBUSY: "another program is using the camera",
    errno.EACCES: "permission denied; add this user to the group `video`",
    errno.ENOTTY: "this device is not a camera",
}


def find_webcams(devices: Path = Path("/dev")) -> list[Path]:
    """The V4L2 nodes that give pictures. A webcam also has one for metadata, and a Pi many for codecs."""
    nodes = sorted(devices.glob("video[0-9]*"), key=lambda node: (len(node.name), node.name))
    return [node for node in nodes if _gives_pictures(node)]


def _gives_pictures(node: Path) -> bool:
    try:
        descriptor = os.open(node, os.O_RDWR | os.O_NONBLOCK)
        try:
            answer = fcntl.ioctl(descriptor, _VIDIOC_QUERYCAP, bytes(_CAPABILITY.size))
        finally:
            os.close(descriptor)
    except OSError as error:
        # Opening a forbidden node tells the user more than finding no camera would.
        return error.errno == errno.EACCES
    driver, whole_device, this_node = _CAPABILITY.unpack(answer)
    abilities = this_node if whole_device & _DEVICE_CAPS else whole_device
    return bool(abilities & _VIDEO_CAPTURE) and not driver.startswith(_NOT_WEBCAMS)


class Webcam(DecodedSource):
    def __init__(self, device: Path | None, settings: SourceSettings, history: History) -> None:
        """With no device, take the first camera that is there when capture starts."""
        super().__init__(str(device or "auto"), settings, history)
        self._device = device

    def _connect(self) -> InputContainer:
        device = self._device or next(iter(find_webcams()), None)
        if device is None:
            raise self._error("found no camera; plug one in, or name a stream or file in source.url")
        self.name = str(device)
        # The driver takes the nearest size and rate it has. FFmpeg prefers uncompressed formats,
        # which cost the least to read.
        options = {
            "video_size": f"{self._settings.width}x{self._settings.height}",
            "framerate": str(Fraction(self._settings.fps or CAMERA_FPS).limit_denominator(1001)),
        }
        return av.open(str(device), format="v4l2", options=options, timeout=self._settings.timeout_s)

    def _failure_of(self, error: av.FFmpegError) -> SourceError:
        cause = _CAUSES.get(error.errno or 0)
        return self._error(cause) if cause else super()._failure_of(error)
