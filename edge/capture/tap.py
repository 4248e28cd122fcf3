"""Keeps a source's compressed packets for whoever records, on the same clock as its frames.

A stream's own stamps may be missing, shuffled or start again. So a packet gets the time that its picture got.
"""

import math
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import av

from edge.capture.decoding import INDEPENDENT, Packet, overruling_aspect
from edge.capture.h264 import AnnexB, is_idr

_KEPT = {"h264", "hevc", "mpeg4", "mjpeg"}
"""What cameras send. Their decoders need nothing from the container but the extradata."""
_PLAYED_PROFILES = {"Baseline", "Constrained Baseline", "Main", "High"}
_PLAYED_FORMATS = {"yuv420p", "yuvj420p"}
_MOST_REORDERED = 20
"""A picture may wait behind 16 B-frames, and a few more in the decoder."""
_MOST_UNTAKEN = 600


@dataclass(frozen=True)
class Coding:
    codec: str
    extradata: bytes = b""
    shape: tuple[int, int] = (0, 0)
    playable: bool = False
    """Whether it is H.264 of a kind that browsers play."""


@dataclass(slots=True)
class Coded:
    """One compressed picture. It does not change once it has been taken from the tap."""

    data: bytes
    key: bool
    coding: Coding | None = None
    t: float = math.nan
    decoded_at: float = -math.inf
    """The time of the picture that came out as this went in. With B-frames that is earlier than `t`."""
    whole: bool = False
    """Whether it gave a picture, and an undamaged one."""
    due: bool = False
    """Whether it was within the limit on the frame rate."""


class Tap:
    """For each picture, the source calls `decode` if need be, `offer` and `time`. Another thread may `take`.

    What the container turns or stretches is not kept, since the packets alone would give other pictures.
    """

    def __init__(self) -> None:
        self.clock: Callable[[float], float] = lambda t: t
        """From the source's time to the frames'."""
        self._ready: deque[Coded] = deque()
        self._pending: dict[int, tuple[Coded, int | None]] = {}
        """By number, in the order of decoding, each with its own stamp."""
        self._number, self._t = 0, 0.0
        self._made: dict[int, Coded] = {}
        self._offered: Coded | None = None
        self._stream: Coding | None = None
        self._coding: Coding | None = None
        self._annex_b: AnnexB | None = None

    def take(self, until: float) -> list[Coded]:
        """The packets up to this time, in the order of decoding. After a gap, a key frame comes first."""
        taken = []
        while self._ready and self._ready[0].t <= until:
            taken.append(self._ready.popleft())
        return taken

    def follow(self, stream: av.VideoStream) -> None:
        self._release(keep=0)
        decoder = stream.codec_context
        name, extradata = decoder.name, bytes(decoder.extradata or b"")
        stretched = overruling_aspect(stream) not in (0, float(decoder.sample_aspect_ratio or 1))
        self._annex_b = AnnexB(extradata) if name == "h264" else None
        kept = name in _KEPT and not stretched
        self._stream = Coding(name, b"" if self._annex_b else extradata) if kept else None
        self._coding = self._offered = None

    def decode(self, decoder: av.VideoCodecContext, packet: "Packet | None") -> list[av.VideoFrame]:
        """As `decoder.decode`. A number goes through in place of the stamp, to tell whose each picture is."""
        if not self._stream or self._stream.codec in INDEPENDENT:
            return decoder.decode(packet)
        self._release(keep=_MOST_REORDERED if decoder.has_b_frames else 0)
        if packet is None or not packet.size:
            return self._restamped(decoder, decoder.decode(packet))
        data, key, stamp = bytes(packet), packet.is_keyframe, packet.pts
        if self._annex_b:
            data = self._annex_b.rewrite(data, key=key)
            key = key and is_idr(data)
        self._hold(Coded(data, key), stamp)
        packet.pts = self._number
        try:
            return self._restamped(decoder, decoder.decode(packet))
        finally:
            packet.pts = stamp

    def offer(self, item: "av.VideoFrame | Packet") -> None:
        """Name the picture that the next `time` is about: decoded, or else one that needs no other."""
        if isinstance(item, av.VideoFrame):
            self._offered = self._made.get(id(item))
            if item.rotation:
                self._stream = self._coding = None
        elif self._stream:
            self._release(keep=0)
            self._offered = Coded(bytes(item), True, self._stream, whole=True)
            self._hold(self._offered, None)

    def time(self, t: float, *, due: bool) -> None:
        offered, self._offered = self._offered, None
        if offered and self._pending:
            offered.t = self._t = self.clock(t)
            offered.due = due
            with suppress(KeyError):
                latest = self._pending[self._number][0]
                latest.decoded_at = self._t if latest.decoded_at == -math.inf else latest.decoded_at
            self._release()

    def _hold(self, coded: Coded, stamp: int | None) -> None:
        self._number += 1
        self._pending[self._number] = coded, stamp

    def _restamped(self, decoder: av.VideoCodecContext, pictures: list[av.VideoFrame]) -> list[av.VideoFrame]:
        self._made = {}
        for picture in pictures:
            coded, picture.pts = self._pending.get(picture.pts or 0, (None, None))
            if coded:
                self._made[id(picture)], coded.whole = coded, not picture.is_corrupt
                coded.coding = self._describe(decoder, picture) if coded.key else None
        return pictures

    def _describe(self, decoder: av.VideoCodecContext, picture: av.VideoFrame) -> Coding:
        assert self._stream
        playable = decoder.profile in _PLAYED_PROFILES and picture.format.name in _PLAYED_FORMATS
        shape = picture.height, picture.width
        return Coding(self._stream.codec, self._stream.extradata, shape, playable and bool(self._annex_b))

    def _release(self, keep: float = math.inf) -> None:
        """Pass on those that have their time. Of those that have none, only `keep` may still get one."""
        while self._pending:
            number = next(iter(self._pending))
            coded = self._pending[number][0]
            if math.isnan(coded.t):
                if len(self._pending) <= keep:
                    return
                coded.t = self._t
            del self._pending[number]
            self._pass_on(coded)

    def _pass_on(self, coded: Coded) -> None:
        if not self._stream or len(self._ready) >= _MOST_UNTAKEN:
            self._coding = None
            return
        coding = coded.coding = self._coding = coded.coding or self._coding
        if coding and coded.data and (coded.due or coding.codec not in INDEPENDENT):
            self._ready.append(coded)
