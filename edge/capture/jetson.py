"""Jetson CSI cameras, through Argus and GStreamer.

pip's OpenCV has no GStreamer, so `gst-launch-1.0` runs as a child and writes raw frames to a pipe. The
board's own hardware scales them. A stall in Argus then cannot hang this process.
"""

import fcntl
import os
import re
import select
import signal
import subprocess
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from io import FileIO

import numpy as np

from edge.capture.csi import i420, scaled
from edge.capture.live import LiveSource
from edge.capture.source import CAMERA_FPS
from edge.frame import Bytes, Decode
from edge.settings.source import Source as SourceSettings

LAUNCHER = "gst-launch-1.0"
_UNPADDED = 8
"""GStreamer pads each row, of U and V too, to four bytes."""
_POLL_S, _FAREWELL_S = 0.1, 1.0
_PIPE_BYTES = 1 << 20
_MODE = re.compile(r"GST_ARGUS: (\d+) x (\d+) FR = (\d+(?:[.]\d+)?)")
_CAUSES = {
    "No cameras available": "found no camera; check the cable, and choose the module with jetson-io.py",
    "Invalid camera device": "there is no camera of that number",
    "Failed to create CaptureSession": "another program is using the camera; "
    "if none is, run `sudo systemctl restart nvargus-daemon`",
    "Failed to create CameraProvider": "Argus does not answer; run `sudo systemctl restart nvargus-daemon`",
    'no element "nv': "NVIDIA's GStreamer plugins are missing; run `sudo apt install nvidia-l4t-gstreamer`",
}


class JetsonCamera(LiveSource):
    _ready_made = True

    def __init__(self, name: str, number: int, settings: SourceSettings) -> None:
        super().__init__(name, settings)
        # Mode 0 is the largest. Left to itself, Argus picks a mode that crops more.
        self._sensor = ["nvarguscamerasrc", f"sensor-id={number}", "sensor-mode=0"]
        self._said: deque[bytes] = deque(maxlen=64)

    def _capture(self) -> Generator[Decode | None, None, None]:
        # systemd sends this to the children too, and it would kill one in mid-capture, which can leave
        # Argus stuck. They inherit this thread's mask; the daemon takes the signal on its other threads.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        sensor, fastest = self._first_mode()
        size = scaled(sensor, self._settings.width, _UNPADDED)
        with self._launch(self._elements(sensor, fastest, size)) as (frames, talk):
            while self._fill(data := np.empty(size[0] * size[1] * 3 // 2, np.uint8), frames, talk):
                yield partial(i420, data, size, size[0], full_range=False)
        raise self._error(self._cause())

    def _first_mode(self) -> tuple[tuple[int, int], int]:
        """Its size and highest frame rate. Argus tells of its modes only as it starts to capture."""
        one_frame = [
            *self._sensor,
            "num-buffers=1",
            "!",
            f"video/x-raw(memory:NVMM),framerate={CAMERA_FPS}/1",
        ]
        with self._launch([*one_frame, "!", "fakesink"], pipe=False) as (_, talk):
            while not self._closed and self._listen(talk, _POLL_S):
                pass
        if not (mode := _MODE.search(self._text())):
            raise self._error(self._cause())
        self._said.clear()
        return (int(mode[1]), int(mode[2])), round(float(mode[3]))

    def _elements(self, sensor: tuple[int, int], fastest: int, size: tuple[int, int]) -> list[str]:
        settings, source = self._settings, list(self._sensor)
        if settings.exposure_ev:
            source.append(f"exposurecompensation={settings.exposure_ev}")
        if settings.exposure_ms:
            nanoseconds = round(settings.exposure_ms * 1e6)
            source.append(f"exposuretimerange={nanoseconds} {nanoseconds}")
        if settings.gain:
            source.append(f"gainrange={settings.gain:g} {settings.gain:g}")
        # Sensors do not go much below this rate; the frames that nobody wants cost little.
        rate = round(min(max(settings.fps or CAMERA_FPS, 2), fastest))
        return [
            *source,
            "!",
            f"video/x-raw(memory:NVMM),format=NV12,width={sensor[0]},height={sensor[1]},framerate={rate}/1",
            *("!", "nvvidconv", "!"),
            f"video/x-raw,format=I420,width={size[0]},height={size[1]}",
        ]

    @contextmanager
    def _launch(self, elements: Sequence[str], *, pipe: bool = True) -> Iterator[tuple[FileIO, int]]:
        """Yield the frames' pipe and that of the messages. Argus prints to stdout, so frames go apart."""
        reading, writing = os.pipe()
        with FileIO(reading) as frames:
            with suppress(OSError):
                fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            sink = ["!", "fdsink", f"fd={writing}", "sync=false"] if pipe else []
            try:
                child = subprocess.Popen(
                    [LAUNCHER, "--no-fault", *elements, *sink],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    pass_fds=[writing],
                    restore_signals=False,  # So a closed pipe is an error that it cleans up after.
                    env=os.environ | {"LC_ALL": "C"},
                )
            except FileNotFoundError:
                raise self._error(
                    f"{LAUNCHER} is missing; run `sudo apt install gstreamer1.0-tools`"
                ) from None
            finally:
                os.close(writing)
            with child:
                assert child.stdout
                try:
                    yield frames, child.stdout.fileno()
                finally:
                    frames.close()
                    self._dismiss(child)

    def _dismiss(self, child: "subprocess.Popen[bytes]") -> None:
        """Ask first, since a client that is killed can leave Argus stuck."""
        child.send_signal(signal.SIGINT)
        try:
            self._said.append(child.communicate(timeout=_FAREWELL_S)[0])
        except subprocess.TimeoutExpired:
            child.kill()

    def _fill(self, data: Bytes, frames: FileIO, talk: int) -> bool:
        """Read one whole frame, unless the child or the source ends first."""
        space = data.data
        while space and not self._closed:
            readable = select.select([frames.fileno(), talk], [], [], _POLL_S)[0]
            if talk in readable and not self._listen(talk, 0):
                return False
            if frames.fileno() in readable:
                if not (count := frames.readinto(space)):
                    return False
                space = space[count:]
        return not space

    def _listen(self, talk: int, timeout_s: float) -> bool:
        """Keep the child's latest words. False once it has no more."""
        if not select.select([talk], [], [], timeout_s)[0]:
            return True
        self._said.append(os.read(talk, 1 << 14))
        return bool(self._said[-1])

    def _text(self) -> str:
        return b"".join(self._said).decode(errors="replace")

    def _cause(self) -> str:
        text = self._text()
        known = (cause for words, cause in _CAUSES.items() if words in text)
        errors = (line.strip() for line in text.splitlines() if "error" in line.lower())
        return next(known, None) or next(errors, "GStreamer ended")
