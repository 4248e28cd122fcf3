"""Raspberry Pi cameras, through picamera2.

The board's image processor makes a small YUV stream for detection and a larger one for pictures. A frame
is a view of the camera's own buffer, which goes back to the camera when nothing refers to it any more.
"""

import logging
import os
import weakref
from collections import deque
from collections.abc import Generator, Iterator
from concurrent import futures
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from edge.capture.csi import i420, scaled
from edge.capture.live import LiveSource
from edge.capture.source import CAMERA_FPS, flip, turn
from edge.frame import MOST_PASSED, Bytes, Decode, Frame
from edge.settings.source import Source as SourceSettings

log = logging.getLogger(__name__)
MOST_LENT = MOST_PASSED + 3
"""Those passed over, the newest and two with the outputs. While this many are out, frames are copies."""
BUFFERS = MOST_LENT + 3
"""The camera needs three to keep running."""
_POLL_S = 0.1
_FULL_VIEW = 0.98
_MANUAL_FOCUS, _CONTINUOUS_FOCUS = 0, 2
INSTALL = "sudo apt install --no-install-recommends python3-picamera2"


class PiCamera(LiveSource):
    _ready_made = True

    def __init__(self, name: str, number: int, settings: SourceSettings) -> None:
        super().__init__(name, settings)
        self._number = number
        self._exposed_at = 0.0
        self._flips_left = False, False

    def _capture(self) -> Generator[Decode | None, None, None]:
        picamera2, libcamera = self._import()
        with self._open(picamera2.Picamera2) as camera:
            streams = self._start(camera, libcamera)
            lender = _Lender(picamera2.MappedArray, streams)
            while request := self._next_request(camera, lender):
                self._exposed_at = request.get_metadata()["SensorTimestamp"] / 1e9
                yield partial(_decode, streams, lender.lend(request))

    def _captured_at(self) -> float:
        return self._exposed_at

    def _import(self) -> tuple[Any, Any]:
        os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:WARN")
        logging.getLogger("picamera2").setLevel(logging.WARNING)
        try:
            import libcamera
            import picamera2
        except ImportError as error:
            raise self._error(
                f"{error}; run `{INSTALL}`, and make any virtual environment with --system-site-packages"
            ) from None
        except ValueError as error:
            raise self._error(f"picamera2 needs the system's own version of numpy ({error})") from None
        return picamera2, libcamera

    @contextmanager
    def _open(self, camera_type: Any) -> Iterator[Any]:
        # libcamera lists webcams too, after the others.
        count = sum("/usb" not in found["Id"] for found in camera_type.global_camera_info())
        if self._number >= count:
            found = f"only {count} camera is attached, and the first is number 0" if count else "no camera"
            raise self._error(f"found {found}; check the cable and `rpicam-hello --list-cameras`")
        # Made in two steps, because picamera2 leaks a pipe each time it fails to open a camera.
        camera = camera_type.__new__(camera_type)
        try:
            camera.__init__(self._number)
            yield camera
        except (RuntimeError, OSError) as error:
            raise self._error(_cause(error)) from None
        finally:
            _close(camera)

    def _start(self, camera: Any, libcamera: Any) -> dict[str, Any]:
        """Return each stream as the camera has made it, smallest first."""
        settings = self._settings
        mode = full_view_mode(camera.sensor_modes, settings.fps or CAMERA_FPS)
        small, large = (scaled(mode["size"], width) for width in (settings.width, settings.snapshot_width))
        sizes = {"lores": small, "main": large} if large > small else {"main": small}
        horizontal, vertical = _sensor_flips(settings)
        camera.configure(
            camera.create_preview_configuration(
                **{name: {"format": "YUV420", "size": size} for name, size in sizes.items()},
                raw=None,
                sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
                transform=libcamera.Transform(hflip=horizontal, vflip=vertical),
                colour_space=libcamera.ColorSpace.Sycc(),
                buffer_count=BUFFERS,
            )
        )
        made = camera.camera_configuration()
        self._flips_left = horizontal != made["transform"].hflip, vertical != made["transform"].vflip
        camera.set_controls(controls(settings, camera.camera_controls))
        camera.start()
        return {name: made[name] for name in sizes}

    def _next_request(self, camera: Any, lender: "_Lender") -> Any:
        """None once the source is closed, which is also how a stall ends."""
        job = camera.capture_request(wait=False)
        while not self._closed:
            lender.collect()
            try:
                return camera.wait(job, timeout=_POLL_S)
            except futures.TimeoutError:
                continue
        return None

    def _orient(self, frame: Frame) -> Frame:
        frame = turn(flip(frame, *self._flips_left), self._settings.rotate // 90 % 2)
        enlarge = frame.enlarge
        return replace(frame, enlarge=lambda: self._orient(enlarge())) if enlarge else frame


class _Lender:
    """Hands out the camera's buffers, and gives each back once its last view is gone.

    Those still out when the camera closes are never given back: their memory goes with their last view.
    """

    def __init__(self, mapped_array: Any, streams: dict[str, Any]) -> None:
        self._mapped_array, self._streams = mapped_array, streams
        self._out: deque[tuple[Any, list[weakref.ref[Bytes]]]] = deque()

    def lend(self, request: Any) -> list[Bytes]:
        self.collect()
        buffers = [self._view(request, name) for name in self._streams]
        if len(self._out) < MOST_LENT:
            self._out.append((request, [weakref.ref(buffer) for buffer in buffers]))
            return buffers
        copies = [buffer.copy() for buffer in buffers]
        request.release()
        return copies

    def collect(self) -> None:
        for _ in range(len(self._out)):
            request, buffers = self._out.popleft()
            if any(buffer() is not None for buffer in buffers):
                self._out.append((request, buffers))
            else:
                request.release()

    def _view(self, request: Any, stream: str) -> Bytes:
        # Through a memoryview, so that numpy makes every slice keep this very array alive.
        with self._mapped_array(request, stream, reshape=False, write=False) as mapped:
            return np.frombuffer(memoryview(mapped.array), np.uint8)


def _close(camera: Any) -> None:
    if getattr(camera, "is_open", False):
        # Or else closing waits behind the request for a frame that may never come.
        camera.cancel_all_and_flush()
        # One that was opened only halfway raises here, after its release. That would hide the cause.
        with suppress(AttributeError, KeyError, RuntimeError, OSError):
            camera.close()
    elif hasattr(camera, "notifyme_w"):
        os.close(camera.notifyme_w)


def _decode(streams: dict[str, Any], buffers: list[Bytes], t: float) -> Frame:
    small, *large = (
        i420(buffer, stream["size"], stream["stride"], t, full_range=True)
        for buffer, stream in zip(buffers, streams.values(), strict=True)
    )
    return replace(small, enlarge=lambda: large[0]) if large else small


def full_view_mode(modes: list[dict[str, Any]], fps: float) -> dict[str, Any]:
    """The cheapest mode that sees the whole sensor. Left to itself, libcamera picks one that crops."""

    def view(mode: dict[str, Any]) -> int:
        return int(mode["crop_limits"][2] * mode["crop_limits"][3])

    whole = [mode for mode in modes if view(mode) >= _FULL_VIEW * max(map(view, modes))]
    # Eight bits would band in the dark.
    return min(whole, key=lambda m: (-min(m["fps"], fps), m["size"], m["bit_depth"] < 10, m["bit_depth"]))


def controls(settings: SourceSettings, offered: dict[str, Any]) -> dict[str, Any]:
    shortest, longest, _ = offered["FrameDurationLimits"]
    period_us = min(max(round(1e6 / (settings.fps or CAMERA_FPS)), shortest), longest)
    wanted: dict[str, tuple[str, Any]] = {}
    if settings.focus_m:
        wanted |= {"AfMode": ("focus_m", _MANUAL_FOCUS), "LensPosition": ("focus_m", 1 / settings.focus_m)}
    elif settings.autofocus:
        wanted["AfMode"] = "autofocus", _CONTINUOUS_FOCUS
    if settings.exposure_ev:
        wanted["ExposureValue"] = "exposure_ev", float(settings.exposure_ev)
    if settings.exposure_ms:
        wanted["ExposureTime"] = "exposure_ms", round(settings.exposure_ms * 1000)
    if settings.gain:
        wanted["AnalogueGain"] = "gain", float(settings.gain)
    for key in sorted({key for name, (key, _) in wanted.items() if name not in offered}):
        log.warning("source.%s is ignored: this camera has no such control", key)
    chosen = {name: value for name, (_, value) in wanted.items() if name in offered}
    return chosen | {"FrameDurationLimits": (period_us, period_us)}


def _sensor_flips(settings: SourceSettings) -> tuple[bool, bool]:
    """The flips, which are free in the sensor, after which at most one quarter turn is left to do."""
    horizontal, vertical = settings.flip_horizontal, settings.flip_vertical
    if settings.rotate % 180:
        horizontal, vertical = vertical, horizontal
    upside_down = settings.rotate >= 180
    return horizontal != upside_down, vertical != upside_down


def _cause(error: Exception) -> str:
    reason = str(error.__cause__ or error)
    if "busy" in reason.lower():
        return "another program is using the camera, such as rpicam-hello or the edgewatch service"
    if "dma" in reason.lower() or "permission" in reason.lower():
        return f"{reason}; add this user to the group `video`"
    if "allocate" in reason.lower():
        return f"{reason}; lower source.snapshot_width"
    return reason
