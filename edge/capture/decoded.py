"""Live sources that FFmpeg reads."""

import time
from abc import abstractmethod
from collections.abc import Generator, Iterator
from functools import partial

import av
from av.container import InputContainer

from edge.capture.backlog import DecodeBacklog
from edge.capture.clock import StreamClock
from edge.capture.decoding import (
    INDEPENDENT,
    Converter,
    Packet,
    packet_of,
    video_stream,
)
from edge.capture.history import History
from edge.capture.live import LiveSource
from edge.capture.source import SourceError
from edge.capture.tap import Tap
from edge.frame import Decode, Frame
from edge.settings.source import Source as SourceSettings

KEY_FRAME_S = 60
"""Smart codecs send a key frame only this seldom while nothing moves."""
_LONGEST_HOLD_S, _LONGEST_BATCH_S = 0.5, 0.01
"""How long packets may wait to be decoded together, and how long decoding them may then take."""
_ON_TIME = 0.25
_NO_TIMESTAMPS = 0x80  # AVFMT_NOTIMESTAMPS: FFmpeg makes some up.
_CAUSES: dict[type[Exception], str] = {
    av.error.HTTPNotFoundError: "the camera has no stream at this path",
    av.error.InvalidDataError: "what it sends is not video",
    av.error.EOFError: "the stream ended",
}

Pictures = Iterator[tuple[int | None, Decode | None]]
"""For each packet, the stamp of the picture that it completes and the means to make it, if there is one."""


class DecodedSource(LiveSource):
    _lossless = False
    """Whether packets wait until they are read, as over TCP."""

    def __init__(self, name: str, settings: SourceSettings, history: History) -> None:
        super().__init__(name, settings)
        self._history = history
        self._converter = Converter()
        self._clock = StreamClock()
        self._packets = 0
        self._last_heard = self._tick_s = 0.0
        self._stamped = False
        self._damaged_since: float | None = None

    @abstractmethod
    def _connect(self) -> InputContainer: ...

    def _capture(self) -> Generator[Decode | None, None, None]:
        try:
            yield from self._session()
        except av.FFmpegError as error:
            # FFmpeg's own text quotes the address, password and all, so it is not chained.
            raise self._failure_of(error) from None

    def _captured_at(self) -> float:
        return self._clock.t

    @property
    def _timed_out(self) -> bool:
        """FFmpeg reports a timeout as whichever error the interrupted read led to."""
        return time.monotonic() - self._last_heard >= self._settings.timeout_s

    def _failure_of(self, error: av.FFmpegError) -> SourceError:
        if self._timed_out:
            return self._error(f"no answer for {self._settings.timeout_s:g} s")
        return self._error(_CAUSES.get(type(error), str(error.strerror)))

    def _session(self) -> Generator[Decode | None, None, None]:
        """One connection, until the camera ends it."""
        self._last_heard = time.monotonic()
        with self._connect() as container:
            stream = video_stream(container)
            if stream is None:
                raise self._error("it sends no video that can be decoded")
            self._converter.follow(stream)
            if self.tap:
                self.tap.follow(stream)
            decoder = stream.codec_context
            decoder.thread_count = 1
            self._ready_made = decoder.name not in INDEPENDENT
            read = self._dependent if self._ready_made else self._independent
            tick_s = self._tick_s = float(stream.time_base or 0)
            stamped = self._stamped = bool(tick_s) and not container.format.flags & _NO_TIMESTAMPS
            last_stamp = None
            for stamp, decode in read(decoder, self._receive(container, stream)):
                # A camera that repeats one timestamp is frozen, and must time out.
                if decode and (stamp is None or stamp != last_stamp):
                    self._clock.advance(
                        stamp * tick_s if stamped and stamp is not None else None, self._last_heard
                    )
                    last_stamp = stamp
                    yield decode
                else:
                    yield None

    def _receive(self, container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
        packets = container.demux(stream)
        # A file or playlist on a web server arrives as fast as the network can carry it.
        if container.format.name == "hls" or (container.duration and container.format.name != "rtsp"):
            packets = self._paced(packets)
        for packet in packets:
            self._last_heard = time.monotonic()
            self._packets += bool(packet.size)
            yield packet

    def _independent(self, decoder: av.VideoCodecContext, packets: Iterator[Packet]) -> Pictures:
        for packet in packets:
            if not packet.size:
                continue
            self._check_damage()
            # A device's packet points into the driver's memory, which closing takes away.
            data = bytes(packet)
            decode = partial(self._decode_late, decoder, packet_of(data))
            if self._history.freeze.frozen(data, partial(self._make, decode, 0), self._settings.timeout_s):
                raise self._error("the picture has frozen: the camera keeps sending the very same one")
            if self.tap:
                self.tap.offer(packet)
            yield packet.pts, decode

    def _dependent(self, decoder: av.VideoCodecContext, packets: Iterator[Packet]) -> Pictures:
        backlog, began, pictured = DecodeBacklog(), time.monotonic(), False
        for packet in self._bunched(packets, backlog):
            pictures, stamp = [], packet.dts
            if backlog.admits(stamp and stamp * self._tick_s, key=packet.is_keyframe):
                started = time.monotonic()
                pictures = _decode(decoder, packet, self.tap)
                backlog.spend(time.monotonic() - started)
            else:
                self.dropped += 1
            pictured |= bool(pictures)
            self.joining = not pictured
            if self.joining:
                self._await_key_frame(began)
            if pictures:
                if self.tap:
                    self.tap.offer(pictures[-1])
                yield pictures[-1].pts, partial(self._converter.frame, pictures[-1])
            else:
                yield None, None

    def _bunched(self, packets: Iterator[Packet], backlog: DecodeBacklog) -> Iterator[Packet]:
        """Holds packets back until a picture is wanted. A decoder that has just run is much the quicker."""
        held: list[Packet] = []
        since: int | None = None
        heard = 0.0
        for packet in packets:
            held.append(packet)
            stamp = packet.dts
            if since is not None and stamp is not None:
                ahead_s = (stamp - since) * self._tick_s
                if self._may_hold(len(held), ahead_s, backlog.usual_s):
                    self._alive_at = self._last_heard
                    if len(held) == 1 and self._lossless:
                        self._doze(ahead_s, self._last_heard - heard, backlog.usual_s)
                    continue
            yield from held
            held.clear()
            since, heard = stamp if self._stamped and packet.pts is not None else None, self._last_heard
        yield from held

    def _may_hold(self, count: int, ahead_s: float, decoding_s: float) -> bool:
        return (
            count * decoding_s < _LONGEST_BATCH_S and 0 < ahead_s < _LONGEST_HOLD_S and self._resting(ahead_s)
        )

    def _doze(self, step_s: float, waited_s: float, decoding_s: float) -> None:
        """Sleep until the next wanted packet is due, rather than wake for each one before it.

        That is known only if this packet came on time, `step_s` after the last. One of a burst does not.
        """
        if abs(waited_s - step_s) < _ON_TIME * step_s:
            count = 2
            while self._may_hold(count, count * step_s, decoding_s):
                count += 1
            time.sleep((count - 1) * step_s)
            self._alive_at = self._last_heard = time.monotonic()

    def _await_key_frame(self, since: float) -> None:
        patience_s = KEY_FRAME_S + self._settings.timeout_s
        if self._last_heard - since > patience_s:
            raise self._error(f"video arrives, but no key frame for {patience_s:g} s")
        self._alive_at = self._last_heard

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


def _decode(decoder: av.VideoCodecContext, packet: Packet, tap: Tap | None = None) -> list[av.VideoFrame]:
    """Networks damage packets now and then, and the next key frame mends that."""
    try:
        return tap.decode(decoder, packet) if tap else decoder.decode(packet)
    except av.FFmpegError:
        return []
