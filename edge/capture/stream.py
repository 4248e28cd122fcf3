"""Network cameras: RTSP, HTTP MJPEG and whatever else FFmpeg can receive."""

import time
from abc import abstractmethod
from collections.abc import Generator, Iterator
from functools import partial

import av
from av.container import InputContainer

from edge.capture.address import camera_address
from edge.capture.backlog import DecodeBacklog
from edge.capture.decoding import (
    INDEPENDENT,
    SIZE_LIMIT,
    Converter,
    Packet,
    open_input,
    packet_of,
    video_stream,
)
from edge.capture.live import LiveSource
from edge.frame import Decode, Frame
from edge.settings.source import Source as SourceSettings

_CAUSES: dict[type[Exception], str] = {
    av.error.HTTPUnauthorizedError: "the camera refused the user name or password",
    av.error.HTTPForbiddenError: "the camera does not allow this user to watch",
    av.error.HTTPNotFoundError: "the camera has no stream at this path",
    av.error.InvalidDataError: "what it sends is not video",
    av.error.EOFError: "the stream ended",
}


class DecodedSource(LiveSource):
    """A live source that FFmpeg reads."""

    def __init__(self, name: str, settings: SourceSettings) -> None:
        super().__init__(name, settings)
        self._converter = Converter()
        self._last_heard = 0.0
        self._damaged_since: float | None = None

    @abstractmethod
    def _connect(self) -> InputContainer: ...

    def _capture(self) -> Generator[Decode | None, None, None]:
        self._last_heard = time.monotonic()
        try:
            with self._connect() as container:
                yield from self._receive(container)
        except av.FFmpegError as error:
            # FFmpeg's own text quotes the address, password and all, so it is not chained.
            raise self._error(self._cause(error)) from None

    def _cause(self, error: av.FFmpegError) -> str:
        # FFmpeg reports a timeout as whichever error the interrupted read led to.
        if time.monotonic() - self._last_heard >= self._settings.timeout_s:
            return f"no answer for {self._settings.timeout_s:g} s"
        return _CAUSES.get(type(error), str(error.strerror))

    def _receive(self, container: InputContainer) -> Generator[Decode | None, None, None]:
        stream = video_stream(container)
        if stream is None:
            raise self._error("it sends no video that can be decoded")
        decoder = stream.codec_context
        decoder.thread_count = 1
        independent = decoder.name in INDEPENDENT
        last_stamp, backlog, tick_s = None, DecodeBacklog(), float(stream.time_base or 0)
        packets = container.demux(stream)
        # A file or playlist on a web server arrives as fast as the network can carry it.
        if container.format.name == "hls" or (container.duration and container.format.name != "rtsp"):
            packets = self._paced(packets)
        for packet in packets:
            self._last_heard = time.monotonic()
            # A camera that repeats one timestamp is frozen, and must time out.
            frozen = packet.pts is not None and packet.pts == last_stamp
            last_stamp = packet.pts
            if independent and packet.size and not frozen:
                self._check_damage()
                # A device's packet points into the driver's memory, which closing takes away.
                yield partial(self._decode_late, decoder, packet_of(bytes(packet)))
            elif independent:
                yield None
            elif backlog.admits(packet.dts and packet.dts * tick_s, key=packet.is_keyframe):
                pictures = _decode(decoder, packet)
                backlog.spend(time.monotonic() - self._last_heard)
                yield partial(self._converter.frame, pictures[-1]) if pictures and not frozen else None
            else:
                self.dropped += 1
                yield None

    def _paced(self, packets: Iterator[Packet]) -> Iterator[Packet]:
        epoch = None
        for packet in packets:
            if packet.dts is not None:
                t = float(packet.dts * packet.time_base)
                epoch = time.monotonic() - t if epoch is None else epoch
                self._pause(epoch + t - time.monotonic())
            yield packet

    def _decode_late(self, decoder: av.VideoCodecContext, packet: Packet, t: float) -> Frame | None:
        """Decode in the reader's thread, so that skipped frames cost nothing."""
        if pictures := _decode(decoder, packet):
            self._damaged_since = None
            return self._converter.frame(pictures[-1], t)
        self._damaged_since = self._damaged_since or time.monotonic()
        return None

    def _check_damage(self) -> None:
        since = self._damaged_since
        if since and time.monotonic() - since > self._settings.timeout_s:
            raise self._error(f"only damaged pictures for {self._settings.timeout_s:g} s")


class Stream(DecodedSource):
    def __init__(self, settings: SourceSettings) -> None:
        self._url = camera_address(settings)
        super().__init__(settings.url, settings)

    def _connect(self) -> InputContainer:
        options = {
            **SIZE_LIMIT,
            "rtsp_transport": self._settings.rtsp_transport,
            "allowed_media_types": "video",
            # FFmpeg would study the stream for 5 s, to learn a frame rate that is of no use here.
            "analyzeduration": "1000000",
            "fpsprobesize": "0",
        }
        return open_input(self._url, options, self._settings.timeout_s)


def _decode(decoder: av.VideoCodecContext, packet: Packet) -> list[av.VideoFrame]:
    """Networks damage packets now and then, and the next key frame mends that."""
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        return []
