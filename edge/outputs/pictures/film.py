"""Writes pictures to an H.264 video, each at its own time."""

from fractions import Fraction
from pathlib import Path

import av

from edge.frame import Bytes

_TICK = Fraction(1, 1000)


class Film:
    def __init__(self, path: Path, width: int, height: int, fps: float) -> None:
        """Pictures of any size are scaled to this one, made even as players need. `fps` is nominal."""
        self._container = av.open(f"file:{path}", "w")
        rate = Fraction(fps).limit_denominator(1001)
        stream = self._container.add_stream("h264", rate, {"preset": "veryfast", "crf": "21"})
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height = width + width % 2, height + height % 2
        encoder.pix_fmt, encoder.time_base = "yuv420p", _TICK
        self._stream = stream
        self._ticks = -1

    def add(self, picture: Bytes, t: float) -> None:
        frame = av.VideoFrame.from_ndarray(picture, "bgr24")
        self._ticks = max(self._ticks + 1, round(t / _TICK))
        frame.pts, frame.time_base = self._ticks, _TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            self._container.mux(self._stream.encode(None))
