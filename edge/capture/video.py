"""Video files."""

import logging
from collections.abc import Generator
from contextlib import closing
from functools import partial
from pathlib import Path

import av
from av.container import InputContainer

from edge.capture.decoding import SIZE_LIMIT, Converter, Packet, open_input, video_stream
from edge.capture.reader import USUAL_FPS, Reader
from edge.capture.source import LazyFrames, Recording
from edge.capture.timing import Timekeeper
from edge.frame import Frame
from edge.settings.source import Source as SourceSettings

log = logging.getLogger(__name__)

_WARN_EVERY_S = 60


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
        self._converter.follow(stream)
        return stream

    def _play(self) -> LazyFrames:
        t, keeper = None, Timekeeper(1 / (self.fps or USUAL_FPS))
        quiet_until = 0.0
        with closing(self._readers()) as readers:
            for reader in readers:
                for item in reader:
                    t = keeper.time(reader.seconds(item.pts), reader.seconds(item.dts))
                    if reader.damaged and t > quiet_until:
                        quiet_until = t + _WARN_EVERY_S
                        log.warning("%s: passed over damaged video before %.1f s", self.name, t)
                    reader.damaged = False
                    if self.tap:
                        self.tap.offer(item)
                    yield t, partial(self._decode, reader, item)
        if t is None:
            raise self._error("holds no frame that can be decoded")
        # An independent picture may not have been decoded yet, and the last tells whether the file is whole.
        if not self._make(partial(self._decode, reader, item), t):
            reader.broken, t = True, reader.decoded_until
        if reader.broken:
            raise self._error(f"breaks off at {t:.1f} s: the rest is missing or damaged")

    def _readers(self) -> Generator[Reader, None, None]:
        with self._open() as container:
            stream = self._stream(container)
            if self.tap:
                self.tap.follow(stream)
            reader = Reader(container, stream, threads=self._threads, tap=self.tap)
            yield reader
        # Threads tell of damage late, and at the end PyAV hides it and drops the pictures behind it.
        if self._threads and (after := reader.stopped_after) is not None:
            with self._open() as container:
                yield Reader(container, self._stream(container), after=after)

    def _decode(self, reader: Reader, item: "av.VideoFrame | Packet", t: float) -> Frame | None:
        pictures = [item] if isinstance(item, av.VideoFrame) else reader.decode(item)
        if not pictures:
            return None
        reader.decoded_until = max(reader.decoded_until, t)
        return self._converter.frame(pictures[-1], t)


def _rate(stream: av.VideoStream) -> float:
    # Where few pictures have a stamp, FFmpeg's guess is the rate of the stamps.
    agreed = stream.average_rate if stream.average_rate == stream.codec_context.framerate else None
    return float(agreed or stream.guessed_rate or stream.average_rate or USUAL_FPS)
