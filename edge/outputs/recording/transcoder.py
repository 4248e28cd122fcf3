"""Makes a clip's video from packets that cannot be copied: decodes, turns, blacks out, and encodes anew."""

import av
import cv2
import numpy as np

from edge.capture.decoding import SIZE_LIMIT, Converter, packet_of
from edge.capture.source import orient
from edge.capture.tap import Coded, Coding
from edge.frame import Bytes
from edge.outputs.contract import Moment
from edge.outputs.pictures.convert import to_bgr
from edge.outputs.recording.encoder import Encoder
from edge.outputs.recording.picture import clip_picture
from edge.outputs.recording.preroll import Held

_MOST_IN_DECODER = 40


class Transcoder:
    def __init__(self, start: float) -> None:
        """Pictures from before `start` are only decoded."""
        self._start, self._t = start, -np.inf
        self._decoding: tuple[Coding, av.VideoCodecContext, Converter] | None = None
        self._encoder: Encoder | None = None
        self._sent: dict[int, Held] = {}
        self._number = 0

    def add(self, held: Held) -> list[Coded]:
        earlier, coding = [], held.coded.coding
        assert coding
        if not self._decoding or self._decoding[0] != coding:
            earlier = self._decode(None)
            decoder = av.CodecContext.create(coding.codec, "r")
            assert isinstance(decoder, av.VideoCodecContext)
            decoder.extradata, decoder.options = coding.extradata or None, dict(SIZE_LIMIT)
            decoder.thread_count = 1
            self._decoding = coding, decoder, Converter(decoder)
        return earlier + self._decode(held)

    def close(self) -> list[Coded]:
        return self._decode(None) + (self._encoder.close() if self._encoder else [])

    def _decode(self, held: Held | None) -> list[Coded]:
        if not self._decoding:
            return []
        _, decoder, converter = self._decoding
        packet = held and packet_of(held.coded.data)
        if held and packet is not None:
            packet.pts = self._number = self._number + 1
            self._sent[self._number] = held
            self._sent.pop(self._number - _MOST_IN_DECODER, None)
        try:
            pictures = decoder.decode(packet)
        except av.FFmpegError:
            return []  # It was damaged on its way from the camera.
        coded = []
        for picture in pictures:
            if (shown := self._sent.get(picture.pts or 0)) and self._shows(shown):
                frame, self._t = converter.frame(picture, shown.coded.t), shown.coded.t
                if shown.own:
                    coded += self._encode(to_bgr(frame), shown)
                else:
                    moment = Moment(orient(frame, shown.settings.source), shown.report, shown.settings)
                    coded += self._encode(clip_picture(moment), shown)
        return coded

    def _shows(self, held: Held) -> bool:
        return held.coded.due and not held.hidden and held.coded.t >= self._start and held.coded.t > self._t

    def _encode(self, picture: Bytes, held: Held) -> list[Coded]:
        fps = held.settings.detector.max_fps
        encoder = self._encoder = self._encoder or Encoder(picture.shape[0], picture.shape[1], fps)
        if picture.shape[:2] != encoder.shape:
            picture = np.asarray(cv2.resize(picture, encoder.shape[::-1]), np.uint8)
        return encoder.encode(picture, held.coded.t)
