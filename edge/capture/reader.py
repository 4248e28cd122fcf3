"""Decodes all of a file that can be decoded, and notes what could not."""

import os
from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer

from edge.capture.decoding import INDEPENDENT, Packet
from edge.capture.tap import Tap

USUAL_FPS = 25
_DECLARE_THEIR_LENGTH = {"mov", "matroska", "avi", "flv"}
_LENGTH_SLACK_S = 1
_SYNC_BYTE = 0x47
_LAST_SYNCS = ((188, 376), (188, 380), (204, 408))
"""How far before the end the last two stand: in plain MPEG-TS, a camcorder's, and one with parity."""
_THREADS = min((os.cpu_count() or 1) + 4, 16)
"""Each decodes one picture ahead, so spare ones keep the cores busy while a frame is analysed."""


class Reader:
    def __init__(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        *,
        threads: bool = False,
        after: int | None = None,
        tap: Tap | None = None,
    ) -> None:
        """`after` is the stamp of a picture that has been read already."""
        self.damaged = False
        """Set whenever a packet is refused."""
        self.broken = False
        """After the last picture: whether the file should have had more."""
        self.decoded_until = 0.0
        self._after, self._tap = after, tap
        self._last_sent = self._last_got = after
        self._container = container
        self._stream = stream
        # As integers, since arithmetic on a Fraction for every picture is slow.
        tick = stream.time_base
        self._tick = (tick.numerator, tick.denominator) if tick else (0, 1)
        self._decoder = stream.codec_context
        self._independent = self._decoder.name in INDEPENDENT
        self._decoder.thread_type = "AUTO"
        self._decoder.thread_count = _THREADS if threads and not self._independent else 1

    @property
    def stopped_after(self) -> int | None:
        """The stamp of the last picture, if the end is in doubt."""
        sent, got = self._last_sent, self._last_got
        short = got is not None and sent is not None and got < sent
        return got if (short or self.broken) and not self._independent else None

    def seconds(self, stamp: int | None) -> float | None:
        return None if stamp is None else stamp * self._tick[0] / self._tick[1]

    def __iter__(self) -> Iterator["av.VideoFrame | Packet"]:
        """Independent pictures come undecoded, once one has shown that the decoder can read them."""
        last_packets: dict[int, Packet] = {}
        video = self._stream.index
        refused, lazy = 0, False
        try:
            if self._after is not None:
                self._container.seek(self._after, stream=self._stream)
            # Sound counts too, since it may rightly outlast the video.
            for packet in self._container.demux():
                if packet.size:
                    last_packets[packet.stream_index] = packet
                    if packet.stream_index == video and lazy:
                        yield packet
                    elif packet.stream_index == video:
                        pictures = self.decode(packet)
                        lazy = self._independent and bool(pictures)
                        refused = refused + 1 if pictures is None else 0
                        yield from pictures or ()
        except av.FFmpegError:
            self.broken = True
        pictures = [] if lazy else self.decode(None)
        yield from pictures or ()
        self.broken |= bool(refused) or pictures is None or self._ends_early(list(last_packets.values()))

    def decode(self, packet: "Packet | None") -> list[av.VideoFrame] | None:
        if packet is not None and packet.pts is not None:
            self._last_sent = max(packet.pts, self._last_sent or packet.pts)
        try:
            pictures = self._tap.decode(self._decoder, packet) if self._tap else self._decoder.decode(packet)
        except av.FFmpegError:
            self.damaged = True
            return None
        if self._after is not None:
            pictures = [picture for picture in pictures if (picture.pts or 0) > self._after]
        self._last_got = pictures[-1].pts if pictures else self._last_got
        return pictures

    def _ends_early(self, last_packets: list[Packet]) -> bool:
        if self._container.format.name == "mpegts":
            return not _ends_with_a_packet(self._container.name.removeprefix("file:"))
        if self._container.format.name.split(",")[0] not in _DECLARE_THEIR_LENGTH:
            return False
        if any(packet.is_corrupt for packet in last_packets):
            return True
        ends = [((p.pts or p.dts or 0) + (p.duration or 0)) * p.time_base for p in last_packets]
        # The last frame to be stored is not the last to be shown, and at a low rate that is seconds.
        slack = max(_LENGTH_SLACK_S, 4 / (self._stream.average_rate or USUAL_FPS))
        return bool(max(ends, default=0) + slack < (self._container.duration or 0) / av.time_base)


def _ends_with_a_packet(name: str) -> bool:
    """FFmpeg drops part of a transport packet without a word."""
    with Path(name).open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 512, 0))
        tail = file.read().rjust(512)
    return any(tail[-last] == tail[-before] == _SYNC_BYTE for last, before in _LAST_SYNCS)
