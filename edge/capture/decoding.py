"""From FFmpeg's containers and pictures to Frames."""

from typing import Any, TypeAlias

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from edge.capture.source import turn
from edge.frame import Frame
from edge.settings.source import MAX_SIDE

SIZE_LIMIT = {"max_pixels": str(MAX_SIDE**2)}
"""The option that makes a decoder refuse a huge picture before it allocates one."""
INDEPENDENT = {"mjpeg", "rawvideo"}
"""Codecs whose pictures need no other, so that those nobody wants are never decoded."""

_PLANAR = {f"yuv{j}{sampling}p" for j in ("", "j") for sampling in (410, 411, 420, 422, 440, 444)} | {"gray"}
_TEXT_CODECS = {"ansi", "bintext", "xbin", "idf"}
_MOST_SQUEEZED = 3
"""No camera goes further, so a pixel's shape beyond this is a fault in its header."""
_COVER_ART = 0x400  # AV_DISPOSITION_ATTACHED_PIC

Packet: TypeAlias = "av.Packet[Any]"


def packet_of(data: bytes) -> Packet:
    """A copy of the data, with the padding that decoders read into."""
    packet: Packet = av.Packet(len(data))
    packet.update(data)
    return packet


def video_stream(container: InputContainer) -> av.VideoStream | None:
    """The first real video. FFmpeg also offers an album's cover, and a text file drawn as a film."""
    for stream in container.streams.video:
        codec = stream.codec_context
        if codec and codec.name not in _TEXT_CODECS and not stream.disposition.value & _COVER_ART:
            codec.options = dict(SIZE_LIMIT)
            return stream
    return None


def overruling_aspect(stream: av.VideoStream) -> float:
    """The container's word on the pixels' shape, if it differs from the codec's, or else 0."""
    told = stream.sample_aspect_ratio
    return float(told or 0) if told != stream.codec_context.sample_aspect_ratio else 0


class Converter:
    """Turns decoded pictures into Frames. 8-bit planar ones, nearly all, are not even copied."""

    def __init__(self, decoder: av.VideoCodecContext | None = None) -> None:
        self._reformatter = VideoReformatter()
        self._decoder, self._overruling = decoder, 0.0

    def follow(self, stream: av.VideoStream) -> None:
        """Take the pixels' shape from this stream."""
        self._decoder, self._overruling = stream.codec_context, overruling_aspect(stream)

    def frame(self, picture: av.VideoFrame, t: float) -> Frame:
        quarters = round(-picture.rotation / 90)
        name = picture.format.name
        full_range = picture.color_range == ColorRange.JPEG or name.startswith("yuvj")
        if name not in _PLANAR:
            picture, full_range = self._to_planar(picture, full_range)
        elif name == "gray":
            full_range = picture.color_range != ColorRange.MPEG
        y, *colour = (
            np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))
            for plane in picture.planes
        )
        u, v = colour or (None, None)
        return turn(Frame(y, u, v, t, full_range, pixel_aspect=self._pixel_aspect()), quarters)

    def _pixel_aspect(self) -> float:
        aspect = float(self._overruling or (self._decoder and self._decoder.sample_aspect_ratio) or 1)
        return aspect if 1 / _MOST_SQUEEZED <= aspect <= _MOST_SQUEEZED else 1

    def _to_planar(self, picture: av.VideoFrame, full_range: bool) -> tuple[av.VideoFrame, bool]:
        layout, reformat = picture.format, self._reformatter.reformat
        if layout.is_rgb or layout.has_palette:
            target = {"dst_colorspace": Colorspace.ITU601, "dst_color_range": ColorRange.JPEG}
            return reformat(picture, format="yuvj444p", **target), True
        if len(layout.components) < 3:
            return reformat(picture, format="gray", dst_color_range=ColorRange.JPEG), True
        levels = ColorRange.JPEG if full_range else ColorRange.MPEG
        return reformat(picture, format="yuv420p", src_color_range=levels, dst_color_range=levels), full_range


def open_input(address: str, options: dict[str, str], timeout_s: float | None = None) -> InputContainer:
    # Older PyAV refuses a title that is not UTF-8 unless told otherwise. Release 19 dropped the argument.
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
    container: InputContainer = av.open(address, "r", options=options, timeout=timeout_s, **lenient)
    return container
