"""Fragmented MP4: a header, then pairs of `moof` and `mdat` boxes, each pair playable after the header."""

import io
import struct
import weakref
from collections.abc import Iterator
from fractions import Fraction
from typing import BinaryIO

import av

from edge.capture.decoding import packet_of
from edge.capture.tap import Coded

TICKS_PER_S = 1000
TICK = Fraction(1, TICKS_PER_S)
FRAGMENT_S = 2
_BOX = struct.Struct(">I4s")
_OPTIONS = {
    "movflags": "empty_moov+default_base_moof+skip_trailer",
    "frag_duration": str(FRAGMENT_S * 1_000_000),
    "video_track_timescale": str(TICKS_PER_S),
    "flush_packets": "1",
}


def part_ends(file: BinaryIO) -> Iterator[int]:
    """Where the header and each whole fragment end."""
    length, position = file.seek(0, io.SEEK_END), 0
    while position + _BOX.size <= length:
        file.seek(position)
        size, kind = _BOX.unpack(file.read(_BOX.size))
        position += size
        if size < _BOX.size or position > length:
            return
        if kind in (b"moov", b"mdat"):
            yield position


def note_length(file: BinaryIO, seconds: float) -> None:
    """Or else Firefox takes what it has loaded for the whole, and will not start further on."""
    header_size = next(part_ends(file))
    file.seek(0)
    # The box's name is followed by a version of 0 and flags, two dates, the ticks a second, and the length.
    if (at := file.read(header_size).find(b"mdhd\0")) >= 0:
        file.seek(at + 20)
        file.write(min(round(seconds * TICKS_PER_S), 2**31 - 1).to_bytes(4, "big"))


class _Sink:
    """A file that cannot seek, so that the muxer never goes back."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, data: bytes) -> int:
        self.pieces.append(bytes(data))
        return len(data)


class Muxer:
    """Wraps H.264 as it is. Time starts at the key frame that it is made with, which is then to be added."""

    def __init__(self, first: Coded) -> None:
        self._start, self._dts, self._step = first.t, -1, 1
        self._sink = _Sink()
        self._container = av.open(self._sink, "w", "mp4", container_options=_OPTIONS)
        # Left to the garbage collector, PyAV 14 frees the sink first, writes to it, and crashes.
        self.close = weakref.finalize(self, self._container.close)
        with av.open(io.BytesIO(first.data), "r", "h264") as sample:
            self._stream = self._container.add_stream_from_template(sample.streams.video[0], opaque=True)
        self._container.start_encoding()
        self.header = self.take()

    def add(self, coded: Coded) -> None:
        dts = max(self._dts + 1, self._ticks(max(coded.decoded_at, self._start)))
        self._dts, self._step = dts, dts - self._dts
        packet = packet_of(coded.data)
        packet.stream, packet.time_base, packet.is_keyframe = self._stream, TICK, coded.key
        packet.pts, packet.dts, packet.duration = max(dts, self._ticks(coded.t)), dts, self._step
        self._container.mux_one(packet)

    def take(self) -> bytes:
        """The fragments that are complete. After `close`, the last one is."""
        pieces, self._sink.pieces = self._sink.pieces, []
        return b"".join(pieces)

    def _ticks(self, t: float) -> int:
        return round((t - self._start) * TICKS_PER_S)
