"""From pictures to H.264: with the board's encoder if it has one, as a Pi before the 5 does, or with x264."""

import logging
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np
from av.video.frame import PictureType

from edge.capture.decoding import packet_of
from edge.capture.h264 import AnnexB
from edge.capture.tap import Coded, Coding
from edge.frame import Bytes
from edge.outputs.recording.mp4 import TICK, TICKS_PER_S

log = logging.getLogger(__name__)
HARDWARE, SOFTWARE = "h264_v4l2m2m", "libx264"
KEY_FRAME_S = 2
_OPTIONS = {
    HARDWARE: {"b": "1000000", "g": "60", "num_output_buffers": "6"},
    # Key frames come only when asked for. The cap on the rate keeps a minute under 16 MB, however noisy.
    SOFTWARE: {
        "preset": "ultrafast",
        "tune": "zerolatency",
        "crf": "25",
        "forced-idr": "1",
        "x264-params": "keyint=infinite:scenecut=0:threads=1:vbv-maxrate=2000:vbv-bufsize=2000",
    },
}
_TRIAL_FRAMES, _TRIAL_ERROR = 3, 8


class Encoder:
    """For BGR pictures of one size, with an even number of rows and columns."""

    def __init__(self, rows: int, columns: int, fps: float, codec: str | None = None) -> None:
        self.shape, self.frames = (rows, columns), 0
        self._coding = Coding("h264", shape=self.shape, playable=True)
        self._codec = _open(codec or _best_codec(rows, columns), rows, columns, fps)
        # A Pi's encoder sends its parameter sets once, as a packet of their own.
        self._annex_b = AnnexB()
        self._start = self._key_at = 0.0
        self._ticks = -1

    def encode(self, picture: Bytes, t: float) -> list[Coded]:
        planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")  # type: ignore[arg-type]
        self._start = self._start if self.frames else t
        self._ticks = max(self._ticks + 1, round((t - self._start) * TICKS_PER_S))
        frame.pts, frame.time_base = self._ticks, TICK
        if not self.frames or t - self._key_at >= KEY_FRAME_S:
            frame.pict_type, self._key_at = PictureType.I, t
        self.frames += 1
        return self._coded(frame)

    def close(self) -> list[Coded]:
        """The pictures that it still held."""
        return self._coded(None)

    def _coded(self, frame: av.VideoFrame | None) -> list[Coded]:
        coded = []
        for packet in self._codec.encode(frame):
            if data := self._annex_b.rewrite(bytes(packet), key=packet.is_keyframe):
                t = self._start + (packet.pts or 0) / TICKS_PER_S
                coded.append(Coded(data, packet.is_keyframe, self._coding, t, t, whole=True, due=True))
        return coded


def _open(name: str, rows: int, columns: int, fps: float) -> av.VideoCodecContext:
    codec = av.CodecContext.create(name, "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.width, codec.height, codec.pix_fmt, codec.time_base = columns, rows, "yuv420p", TICK
    codec.framerate, codec.options = Fraction(fps).limit_denominator(1001), dict(_OPTIONS[name])
    codec.open()
    return codec


@cache
def _best_codec(rows: int, columns: int) -> str:
    """The hardware is tried on a chart, since at some sizes it scrambles the rows without a word."""
    corners = np.array([[[200, 60, 60], [60, 200, 60]], [[60, 60, 200], [220, 220, 220]]], np.uint8)
    chart = np.asarray(cv2.resize(corners, (columns, rows)), np.uint8)
    try:
        encoder, decoder = Encoder(rows, columns, 10, HARDWARE), av.CodecContext.create("h264", "r")
        coded = [each for t in range(_TRIAL_FRAMES) for each in encoder.encode(chart, t)] + encoder.close()
        pictures = [picture for each in coded for picture in decoder.decode(packet_of(each.data))]
        pictures += decoder.decode(None)
    except (av.FFmpegError, ValueError):
        return SOFTWARE
    timed = [each.t for each in coded] == list(range(_TRIAL_FRAMES)) and coded[0].key
    seen = pictures[-1].to_ndarray(format="bgr24") if pictures else chart[:0]
    if timed and seen.shape == chart.shape and cv2.absdiff(seen, chart).mean() < _TRIAL_ERROR:
        log.info("Clips are encoded by the board's hardware")
        return HARDWARE
    log.info("The board's encoder spoils pictures of %dx%d, so clips are encoded in software", columns, rows)
    return SOFTWARE
