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
from edge.outputs.recording.mp4 import TICKS_PER_S, part_ends
from edge.pantilt.view import View

KEPT_S = 60
FRAGMENT_S = 2
"""The most that a power cut can take from a clip."""
MAX_FRAMES = 1 << 30
"""x264 counts frames in a signed 32-bit integer, so a buffer is replaced before that overflows."""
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
    """For pictures of one size, with an even number of rows and columns."""

    def __init__(self, rows: int, columns: int, fps: float) -> None:
        self._shape = rows, columns
        self.header = b""
        self.fragments: deque[Fragment] = deque()
        self.running = True
        self._sink = _Sink()
        self._container = av.open(self._sink, "w", "mp4", container_options=_MUXER)
        # Left to the garbage collector, PyAV 14 frees the sink first, writes to it, and crashes.
        weakref.finalize(self, self._container.close)
        stream = self._container.add_stream("h264", Fraction(fps).limit_denominator(1001), dict(_ENCODER))
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = columns, rows, "yuv420p", _TICK
        self._stream = stream
        self._period_s = 1 / fps
        self._ticks, self._frames = -1, 0
        self._starts: deque[tuple[float, View]] = deque()

    def add(self, picture: Bytes, t: float, view: View, *, cut: bool = False) -> list[Fragment]:
        """Returns the fragments that this completes. `cut` completes one with all the pictures before."""
        planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")  # type: ignore[arg-type]
        self._ticks = max(self._ticks + 1, round(t * TICKS_PER_S))
        self._frames += 1
        frame.pts, frame.time_base = self._ticks, _TICK
        now = self._ticks / TICKS_PER_S
        if cut or not self._starts or now - self._starts[-1][0] >= FRAGMENT_S:
            frame.pict_type = PictureType.I
            self._starts.append((now, view))
        self._container.mux(self._stream.encode(frame))
        return self._collect()

    def stop(self) -> list[Fragment]:
        """Complete the last fragment. What the buffer holds can still be cut into clips."""
        self.running = False
        with self._container:
            self._container.mux(self._stream.encode(None))
        return self._collect()

    def takes(self, picture: Bytes) -> bool:
        return self.running and self._shape == picture.shape[:2] and self._frames < MAX_FRAMES

    @property
    def open_since(self) -> float:
        """When the fragment that is not complete yet began."""
        return self._starts[0][0]

    def since(self, t: float) -> list[Fragment]:
        return [fragment for fragment in self.fragments if fragment.end > t]

    def _collect(self) -> list[Fragment]:
        parts, new = self._sink.take_parts(), []
        if parts and not self.header:
            self.header = parts.pop(0)
        for data in parts:
            start, view = self._starts.popleft()
            end = self._starts[0][0] if self._starts else self._ticks / TICKS_PER_S + self._period_s
            new.append(Fragment(data, start, end, view))
        self.fragments += new
        while self.fragments and self.fragments[0].end <= self.fragments[-1].end - KEPT_S:
            self.fragments.popleft()
        return new
