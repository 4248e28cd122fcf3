"""Video files."""

import logging
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer

from edge.capture.decoding import INDEPENDENT, SIZE_LIMIT, Converter, Packet, open_input, video_stream
from edge.capture.source import Recording, Shots
from edge.capture.timing import Timekeeper
from edge.frame import Frame
from edge.settings.source import Source as SourceSettings

log = logging.getLogger(__name__)

_USUAL_FPS = 25
_DECLARE_THEIR_LENGTH = {"mov", "matroska", "avi", "flv"}
_LENGTH_SLACK_S = 1
_WARN_EVERY_S = 60
_THREADS = min((os.cpu_count() or 1) + 4, 16)
"""Each decodes one picture ahead, so spare ones keep the cores busy while a frame is analysed."""


class VideoFile(Recording):
    path: Path

    def __init__(self, path: Path, settings: SourceSettings, *, threads: bool = False) -> None:
        """`threads` decodes on every core: sooner done, at some cost in CPU time."""
        super().__init__(str(path), settings)
        self.path = path
        self._threads = threads
        self._converter = Converter()
        with self._open() as container:
            stream = self._stream(container)
            self.fps = _rate(stream)
            self.duration_s = container.duration / av.time_base if container.duration else None
            if (codec := stream.codec_context).width:
                self._check_size(codec.height, codec.width)

    def _open(self) -> InputContainer:
        try:
            if not self.path.stat().st_size:
                raise self._error("the file is empty")
            # The prefix keeps a name such as "12:30.mp4" from being read as a protocol.
            return open_input(f"file:{self.path}", dict(SIZE_LIMIT))
        except (FileNotFoundError, PermissionError) as error:
            raise self._error(f"cannot be read: {error.strerror}") from None
        except (OSError, av.FFmpegError):
            raise self._error(
                "is not a video, or was damaged or cut short before it could be played"
            ) from None

    def _stream(self, container: InputContainer) -> av.VideoStream:
        stream = video_stream(container)
        if stream is None:
            raise self._error("holds no video that can be decoded")
        return stream

    def _play(self) -> Shots:
        t, keeper = None, Timekeeper(1 / (self.fps or _USUAL_FPS))
        quiet_until = 0.0
        with self._open() as container:
            reader = _Reader(container, self._stream(container), self._threads)
            for item in reader:
                t = keeper.time(reader.seconds(item.pts), reader.seconds(item.dts))
                if reader.damaged and t > quiet_until:
                    quiet_until = t + _WARN_EVERY_S
                    log.warning("%s: passed over damaged video before %.1f s", self.name, t)
                reader.damaged = False
                yield t, partial(self._develop, reader, item)
        if t is None:
            raise self._error("holds no frame that can be decoded")
        # An independent picture may not have been decoded yet, and the last tells whether the file is whole.
        if not self._make(partial(self._develop, reader, item), t):
            reader.broken, t = True, reader.decoded_until
        if reader.broken:
            raise self._error(f"breaks off at {t:.1f} s: the rest is missing or damaged")

    def _develop(self, reader: "_Reader", item: "av.VideoFrame | Packet", t: float) -> Frame | None:
        pictures = [item] if isinstance(item, av.VideoFrame) else reader.decode(item)
        if not pictures:
            return None
        reader.decoded_until = max(reader.decoded_until, t)
        return self._converter.frame(pictures[-1], t)


def _rate(stream: av.VideoStream) -> float:
    # Where few pictures have a stamp, FFmpeg's guess is the rate of the stamps.
    agreed = stream.average_rate if stream.average_rate == stream.codec_context.framerate else None
    return float(agreed or stream.guessed_rate or stream.average_rate or _USUAL_FPS)


class _Reader:
    """Decodes all that can be decoded, and notes what could not."""

    def __init__(self, container: InputContainer, stream: av.VideoStream, threads: bool) -> None:
        self.damaged = False
        """Set whenever a packet is refused."""
        self.broken = False
        """After the last picture: whether the file should have had more."""
        self.decoded_until = 0.0
        self._container = container
        self._stream = stream
        # As integers, since arithmetic on a Fraction for every picture is slow.
        tick = stream.time_base
        self._tick = (tick.numerator, tick.denominator) if tick else (0, 1)
        self._decoder = stream.codec_context
        self._independent = self._decoder.name in INDEPENDENT
        self._decoder.thread_type = "AUTO"
        self._decoder.thread_count = _THREADS if threads and not self._independent else 1

    def seconds(self, stamp: int | None) -> float | None:
        return None if stamp is None else stamp * self._tick[0] / self._tick[1]

    def __iter__(self) -> Iterator["av.VideoFrame | Packet"]:
        """Independent pictures come undecoded, once one has shown that the decoder can read them."""
        last_packets: dict[int, Packet] = {}
        video = self._stream.index
        refused, lazy = 0, False
        try:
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
        try:
            return self._decoder.decode(packet)
        except av.FFmpegError:
            self.damaged = True
            return None

    def _ends_early(self, last_packets: list[Packet]) -> bool:
        if self._container.format.name.split(",")[0] not in _DECLARE_THEIR_LENGTH:
            return False
        if any(packet.is_corrupt for packet in last_packets):
            return True
        ends = [((p.pts or p.dts or 0) + (p.duration or 0)) * p.time_base for p in last_packets]
        # The last frame to be stored is not the last to be shown, and at a low rate that is seconds.
        slack = max(_LENGTH_SLACK_S, 4 / (self._stream.average_rate or _USUAL_FPS))
        return bool(max(ends, default=0) + slack < (self._container.duration or 0) / av.time_base)
