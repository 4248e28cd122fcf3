"""The last minute of video, in memory. Each frame is encoded once, however many clips it ends up in."""

import io
import weakref
from collections import deque
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import av
import cv2
from av.video.frame import PictureType

from edge.frame import Bytes
from edge.outputs.recording.mp4 import TICKS_PER_S, is_header, part_ends
from edge.pantilt.view import View

KEPT_S = 60
FRAGMENT_S = 2
"""The most that a power cut can take from a clip."""
MAX_FRAMES = 1 << 30
"""x264 counts frames in a signed 32-bit integer, so an encoder is replaced before that overflows."""
_TICK = Fraction(1, TICKS_PER_S)
_MUXER = {
    "movflags": "frag_keyframe+empty_moov+default_base_moof+skip_trailer",
    "video_track_timescale": str(TICKS_PER_S),
    "flush_packets": "1",
}
# Key frames come only when asked for. The cap on the rate keeps a minute under 16 MB, however noisy.
_ENCODER = {
    "preset": "ultrafast",
    "tune": "zerolatency",
    "crf": "25",
    "forced-idr": "1",
    "x264-params": "keyint=infinite:scenecut=0:threads=1:vbv-maxrate=2000:vbv-bufsize=2000",
}


class Fragment(NamedTuple):
    data: bytes
    start: float
    end: float
    """In the frames' own time."""
    view: View
    """Where the camera pointed at the start."""


class _Sink:
    """A file that cannot seek, so that the muxer never goes back."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def write(self, data: bytes) -> int:
        self._buffer += data
        return len(data)

    def take_parts(self) -> list[bytes]:
        ends = [0, *part_ends(io.BytesIO(self._buffer))]
        parts = [bytes(self._buffer[start:end]) for start, end in pairwise(ends)]
        del self._buffer[: ends[-1]]
        return parts


class PreRollBuffer:
    """For pictures of one size, with an even number of rows and columns.

    Each encoder that it starts has the same parameters, so one header serves the fragments of all.
    """

    def __init__(self, rows: int, columns: int, fps: float) -> None:
        self.shape, self._fps = (rows, columns), fps
        self.header = b""
        self.fragments: deque[Fragment] = deque()
        self._encoder: _Encoder | None = None
        self._ticks = -1
        self._starts: deque[tuple[float, View]] = deque()

    @property
    def running(self) -> bool:
        return self._encoder is not None

    def add(self, picture: Bytes, t: float, view: View, *, cut: bool = False) -> list[Fragment]:
        """Returns the fragments that this completes. `cut` completes one with all the pictures before."""
        earlier = self.stop() if self._encoder and self._encoder.frames >= MAX_FRAMES else []
        encoder = self._encoder = self._encoder or _Encoder(*self.shape, self._fps)
        self._ticks = max(self._ticks + 1, round(t * TICKS_PER_S))
        now = self._ticks / TICKS_PER_S
        key = cut or not self._starts or now - self._starts[-1][0] >= FRAGMENT_S
        if key:
            self._starts.append((now, view))
        return earlier + self._collect(encoder.encode(picture, self._ticks, key))

    def stop(self) -> list[Fragment]:
        """Complete the last fragment. What the buffer holds stays, and a later picture adds to it."""
        encoder, self._encoder = self._encoder, None
        return self._collect(encoder.close()) if encoder else []

    @property
    def open_since(self) -> float:
        """When the fragment that is not complete yet began."""
        return self._starts[0][0]

    def since(self, t: float) -> list[Fragment]:
        return [fragment for fragment in self.fragments if fragment.end > t]

    def _collect(self, parts: list[bytes]) -> list[Fragment]:
        new = []
        for data in parts:
            if is_header(data):
                self.header = data
                continue
            start, view = self._starts.popleft()
            end = self._starts[0][0] if self._starts else self._ticks / TICKS_PER_S + 1 / self._fps
            new.append(Fragment(data, start, end, view))
        self.fragments += new
        while self.fragments and self.fragments[0].end <= self.fragments[-1].end - KEPT_S:
            self.fragments.popleft()
        return new


class _Encoder:
    """Each method returns the parts of the MP4 file that it completed."""

    def __init__(self, rows: int, columns: int, fps: float) -> None:
        self.frames = 0
        self._sink = _Sink()
        self._container = av.open(self._sink, "w", "mp4", container_options=_MUXER)
        # Left to the garbage collector, PyAV 14 frees the sink first, writes to it, and crashes.
        weakref.finalize(self, self._container.close)
        stream = self._container.add_stream("h264", Fraction(fps).limit_denominator(1001), dict(_ENCODER))
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = columns, rows, "yuv420p", _TICK
        self._stream = stream

    def encode(self, picture: Bytes, ticks: int, key: bool) -> list[bytes]:
        planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")  # type: ignore[arg-type]
        frame.pts, frame.time_base = ticks, _TICK
        if key:
            frame.pict_type = PictureType.I
        self.frames += 1
        self._container.mux(self._stream.encode(frame))
        return self._sink.take_parts()

    def close(self) -> list[bytes]:
        with self._container:
            self._container.mux(self._stream.encode(None))
        return self._sink.take_parts()
