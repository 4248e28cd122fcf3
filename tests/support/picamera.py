"""A stand-in for picamera2 and libcamera, which need a board. `install` puts it in their place.

It keeps the habits that matter: padded rows, few buffers that are written over as soon as they come back,
a crop unless a sensor mode is named, and a close that waits behind an unfinished capture.
tests/capture/test_picamera.py compares its signatures with the real package's.
"""

import os
import sys
import threading
import time
from concurrent import futures
from dataclasses import dataclass, field
from types import SimpleNamespace

import cv2
import numpy as np

PADDING = 0xEE


def _mode(size, crop, fps, bit_depth=10):
    return {"size": size, "crop_limits": crop, "fps": fps, "bit_depth": bit_depth}


IMX708 = [
    _mode((1536, 864), (768, 432, 3072, 1728), 120.13),
    _mode((2304, 1296), (0, 0, 4608, 2592), 56.03),
    _mode((4608, 2592), (0, 0, 4608, 2592), 14.35),
]
IMX219 = [
    _mode(size, crop, fps, depth)
    for depth in (8, 10)
    for size, crop, fps in [
        ((640, 480), (1000, 752, 1280, 960), 206.65),
        ((1640, 1232), (0, 0, 3280, 2464), 41.85),
        ((1920, 1080), (680, 692, 1920, 1080), 47.57),
        ((3280, 2464), (0, 0, 3280, 2464), 21.19),
    ]
]
IMX477 = [
    _mode((1332, 990), (696, 528, 2664, 1980), 120.05),
    _mode((2028, 1080), (0, 440, 4056, 2160), 50.03, 12),
    _mode((2028, 1520), (0, 0, 4056, 3040), 40.01, 12),
    _mode((4056, 3040), (0, 0, 4056, 3040), 10.0, 12),
]
FOCUS = {"AfMode": (0, 2, 0), "LensPosition": (0.0, 32.0, 1.0)}
CONTROLS = {
    "FrameDurationLimits": (17849, 112075593, None),
    "ExposureValue": (-8.0, 8.0, 0.0),
    "ExposureTime": (13, 112015443, None),
    "AnalogueGain": (1.0, 16.0, None),
}


@dataclass
class Rig:
    """The hardware, for a test to arrange and to look at afterwards."""

    modes: list = field(default_factory=lambda: IMX708)
    ids: tuple = ("/base/soc/i2c0mux/i2c@1/imx708@1a",)
    offered: dict = field(default_factory=lambda: CONTROLS | FOCUS)
    alignment: int = 128
    can_flip: bool = True
    busy: bool = False
    heap_barred: bool = False
    stall_after: float = float("inf")
    period_s: float = 0.005
    cameras: list = field(default_factory=list)


def scene(size, number=0):
    """Y, U and V of a view that no flip or turn leaves the same. U tells the frame's number."""
    corners = np.array([[20, 90], [160, 230]], np.uint8)
    half = size[0] // 2, size[1] // 2
    y, v = (cv2.resize(corners, shape, interpolation=cv2.INTER_NEAREST) for shape in (size, half))
    return y, np.full_like(v, number % 200), v


@dataclass
class Transform:
    hflip: bool = False
    vflip: bool = False


class CompletedRequest:
    def __init__(self, camera, buffers, number):
        self.camera, self.buffers, self.number = camera, buffers, number

    def get_metadata(self):
        return {
            "SensorTimestamp": 5_000_000_000
            + self.number * self.camera.controls["FrameDurationLimits"][0] * 1000
        }

    def release(self):
        assert self.camera.is_open, "released after closing"
        buffers, self.buffers = self.buffers, None
        for buffer in buffers.values():
            buffer[:] = bytes(len(buffer))
        self.camera.free.append(buffers)


class MappedArray:
    def __init__(self, request, stream, reshape=True, write=True):
        assert not reshape and not write
        self._buffer = request.buffers[stream]

    def __enter__(self):
        return self

    def __exit__(self, exc_type, exc_value, exc_traceback):
        self._buffer = None

    @property
    def array(self):
        return np.frombuffer(self._buffer, np.uint8)


class Picamera2:
    rig = Rig()

    def __init__(self, camera_num=0):
        self.notifyme_r, self.notifyme_w = os.pipe()
        os.close(self.notifyme_r)
        self.is_open = False
        if self.rig.busy or any(other.is_open and other.number == camera_num for other in self.rig.cameras):
            cause = RuntimeError("Failed to acquire camera: Device or resource busy")
            raise RuntimeError("Camera __init__ sequence did not complete.") from cause
        self.is_open, self.number, self.started, self.controls = True, camera_num, False, {}
        self.frames, self.jobs, self.free = 0, [], []
        self.rig.cameras.append(self)
        if self.rig.heap_barred:
            raise PermissionError(13, "Permission denied", "/dev/dma_heap/vidbuf_cached")
        self.allocator = object()

    @staticmethod
    def global_camera_info():
        return [{"Id": name, "Num": number} for number, name in enumerate(Picamera2.rig.ids)]

    @property
    def sensor_modes(self):
        assert not self.started, "reading the modes reconfigures the camera"
        return self.rig.modes

    @property
    def camera_controls(self):
        return self.rig.offered

    def create_preview_configuration(
        self, main=None, lores=None, raw=None, transform=None, colour_space=None, buffer_count=4, sensor=None
    ):
        return {name: value for name, value in locals().items() if name != "self"}

    def configure(self, camera_config=None):
        self.config = config = camera_config
        self.streams = {name: config[name] for name in ("main", "lores") if config[name]}
        for stream in self.streams.values():
            width, height = stream["size"]
            assert stream["format"] == "YUV420" and not width % 2 and not height % 2
            assert width <= config["main"]["size"][0] and height <= config["main"]["size"][1]
            stream["stride"] = -(-width // self.rig.alignment) * self.rig.alignment
            stream["framesize"] = stream["stride"] * height * 3 // 2
        if not self.rig.can_flip:
            config["transform"] = Transform()
        self.buffers = [
            {name: bytearray(stream["framesize"]) for name, stream in self.streams.items()}
            for _ in range(config["buffer_count"])
        ]
        self.free = list(self.buffers)

    def camera_configuration(self):
        return self.config

    def set_controls(self, controls):
        for name in controls.keys() - self.rig.offered.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        self.controls |= controls

    def start(self):
        self.started = True

    def capture_request(self, wait=None):
        assert wait is False and self.started
        self.jobs.append(object())
        return self.jobs[-1]

    def wait(self, job, timeout=None):
        if self.frames >= self.rig.stall_after or not self.free:
            threading.Event().wait(timeout)
            raise futures.TimeoutError
        time.sleep(self.rig.period_s)
        self.jobs.remove(job)
        self.frames += 1
        buffers = self.free.pop(0)
        for name, stream in self.streams.items():
            buffers[name][:] = self._expose(stream)
        return CompletedRequest(self, buffers, self.frames)

    def cancel_all_and_flush(self):
        self.jobs.clear()

    def close(self):
        if self.jobs:
            threading.Event().wait()
        os.close(self.notifyme_w)
        self.is_open = False
        del self.allocator

    def _expose(self, stream):
        transform, data = self.config["transform"], b""
        for plane, stride in zip(scene(stream["size"], self.frames), (1, 2, 2), strict=True):
            plane = plane[:: -1 if transform.vflip else 1, :: -1 if transform.hflip else 1]
            padding = stream["stride"] // stride - plane.shape[1]
            data += np.pad(plane, ((0, 0), (0, padding)), constant_values=PADDING).tobytes()
        return data


def install(modules=sys.modules, **hardware):
    Picamera2.rig = Rig(**hardware)
    modules["picamera2"] = SimpleNamespace(Picamera2=Picamera2, MappedArray=MappedArray)
    modules["libcamera"] = SimpleNamespace(
        Transform=Transform, ColorSpace=SimpleNamespace(Sycc=lambda: "sYCC")
    )
    return Picamera2.rig
