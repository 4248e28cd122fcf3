"""The board's encoder, for which x264 stands in with the habits that FFmpeg's V4L2 wrapper has on a Pi."""

import av
import numpy as np
import pytest

from edge.capture.decoding import packet_of
from edge.capture.h264 import parameter_sets
from edge.outputs.recording import encoder
from edge.outputs.recording.encoder import HARDWARE, SOFTWARE, Encoder
from tests.support.videos import chart, quarters


class Board:
    """Answers a frame late, and sends its parameter sets once, apart. It takes rows to be 64 pixels apart."""

    def __init__(self, x264):
        self._x264, self._late, self._introduced = x264, [], False

    def encode(self, frame):
        if frame and frame.width % 64:
            planes = frame.to_ndarray()
            planes[:] = np.resize(np.pad(planes, ((0, 0), (0, -frame.width % 64))), planes.shape)
            frame.planes[0].update(np.resize(planes, frame.planes[0].buffer_size))
        ready, self._late = (
            self._late,
            [each for one in self._x264.encode(frame) for each in self._parts(one)],
        )
        return ready if frame else ready + self._late

    def _parts(self, packet):
        data = bytes(packet)
        if not self._introduced:
            self._introduced = True
            yield packet_of(parameter_sets(data))
        bare = packet_of(data[data.index(b"\0\0\1\x65") :] if packet.is_keyframe else data)
        bare.pts, bare.is_keyframe = packet.pts, packet.is_keyframe
        yield bare


@pytest.fixture
def board(monkeypatch):
    real = encoder._open
    monkeypatch.setattr(
        encoder,
        "_open",
        lambda name, *rest: Board(real(SOFTWARE, *rest)) if name == HARDWARE else real(name, *rest),
    )
    encoder._best_codec.cache_clear()
    yield
    encoder._best_codec.cache_clear()


def test_pyav_has_the_wrapper():
    assert av.Codec(HARDWARE, "w").is_encoder


@pytest.mark.parametrize(("columns", "codec"), [(128, HARDWARE), (100, SOFTWARE)])
def test_the_hardware_is_used_where_it_works_and_any_key_frame_can_begin_a_clip(board, columns, codec):
    assert encoder._best_codec(48, columns) == codec
    picture, coder = chart(columns), Encoder(48, columns, 10)
    coded = [each for t in range(100, 106) for each in coder.encode(picture, t)] + coder.close()
    assert [(each.t, each.key) for each in coded] == [(t, t % 2 == 0) for t in range(100, 106)]
    decoder = av.CodecContext.create("h264", "r")
    (seen,) = decoder.decode(packet_of(coded[4].data)) + decoder.decode(None)
    assert abs(quarters(seen.to_ndarray(format="bgr24")) - quarters(picture)).max() < 12
