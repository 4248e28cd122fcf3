import struct
import wave
from contextlib import nullcontext
from itertools import islice

import av
import numpy as np
import pytest

from edge.capture import SourceError, open_source
from edge.capture.gate import FrameGate
from edge.capture.timing import Timekeeper
from edge.errors import InputError
from edge.settings.source import Source
from tests.support.videos import chart, quarters, write_picture, write_video, zero_packets


def read(path, **settings):
    with open_source(Source(url=str(path), **settings)) as source:
        return list(source)


def times(frames):
    return [frame.t for frame in frames]


def noise(count):
    return np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "size"),
    [
        ("limited.mp4", "libx264", "yuv420p", (64, 48)),
        ("full.mp4", "libx264", "yuvj420p", (64, 48)),
        ("portrait, café 12:30 100%d.mp4", "libx264", "yuv420p", (50, 330)),
        ("ten-bit.mkv", "ffv1", "yuv420p10le", (64, 48)),
        ("422.avi", "mjpeg", "yuvj422p", (64, 48)),
        ("odd.mkv", "ffv1", "yuv420p", (65, 47)),
        ("packed.nut", "rawvideo", "yuyv422", (64, 48)),
        ("semiplanar.nut", "rawvideo", "nv12", (64, 48)),
        ("screen.mov", "png", "rgb24", (65, 47)),
    ],
)
def test_ordinary_files_give_the_same_picture(tmp_path, name, codec, pixels, size):
    frames = read(write_video(tmp_path / name, [chart(*size)] * 3, codec=codec, pixels=pixels))
    assert times(frames) == pytest.approx([0, 0.1, 0.2])
    assert frames[2].y.shape == size[::-1]
    assert frames[2].y.dtype == np.uint8
    assert abs(quarters(frames[2]) - quarters(chart())).max() <= 6


@pytest.mark.parametrize("pixels", ["gray", "gray16le"])
def test_grey_video_has_no_colour_planes(tmp_path, pixels):
    (frame,) = read(write_video(tmp_path / "grey.mkv", [chart()], codec="ffv1", pixels=pixels))
    assert frame.u is None
    assert abs(quarters(frame)[:2] - [[255], [0]]).max() <= 2


def test_planes_are_the_decoders_own_levels(tmp_path):
    (frame,) = read(write_video(tmp_path / "a.mkv", [chart()], codec="ffv1"))
    assert frame.y[0, [0, -1]].tolist() == pytest.approx([235, 16], abs=1)
    assert (frame.full_range, frame.u.shape) == (False, (24, 32))


def test_a_phones_rotation_is_applied(tmp_path):
    path = write_video(tmp_path / "phone.mp4", [chart()] * 2)
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = struct.pack(">5i", 0, 1 << 16, 0, -(1 << 16), 0)
    path.write_bytes(data)
    for frame in read(path):
        assert frame.y.shape == (64, 48)
        assert abs(quarters(frame) - quarters(np.rot90(chart(), -1))).max() <= 6


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"rotate": 90}, np.rot90(chart(), -1)),
        ({"rotate": 180}, np.rot90(chart(), 2)),
        ({"rotate": 270, "flip_horizontal": True}, np.rot90(chart())[:, ::-1]),
        ({"flip_vertical": True}, chart()[::-1]),
    ],
)
def test_turns_and_flips(tmp_path, settings, expected):
    (frame,) = read(write_video(tmp_path / "a.mp4", [chart()]), **settings)
    assert frame.y.shape == expected.shape[:2]
    assert abs(quarters(frame) - quarters(expected)).max() <= 6


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_variable_frame_rate_keeps_its_times(tmp_path, suffix):
    stamps = [5, 5.04, 5.5, 25, 25.1]
    frames = read(write_video(tmp_path / f"a{suffix}", [chart()] * 5, times=stamps))
    assert times(frames) == pytest.approx([0, 0.04, 0.5, 20, 20.1])


def test_time_runs_on_where_size_and_timestamps_break(tmp_path):
    parts = [write_video(tmp_path / f"{side}.ts", [chart(side, side)] * 5) for side in (64, 96)]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = read(tmp_path / "joined.ts")
    assert [len(frame.y) for frame in frames] == [64] * 5 + [96] * 5
    assert times(frames) == pytest.approx(np.arange(10) / 10)


@pytest.mark.parametrize("suffix", [".avi", ".asf", ".mpg"])
def test_reordered_pictures_keep_their_times_where_the_file_has_few_stamps(tmp_path, suffix):
    pictures = [np.roll(chart(), number, axis=1) for number in range(200)]
    found = times(read(write_video(tmp_path / f"a{suffix}", pictures, 25, preset="veryfast")))
    assert found == sorted(set(found))
    assert found[8:] == pytest.approx(np.arange(8, 200) / 25)


def test_coarse_and_jittery_stamps_do_not_stretch_time():
    for stamps in ([n // 10 for n in range(101)], [n / 10 - 0.15 * (n % 4 == 3) for n in range(101)]):
        keeper = Timekeeper(0.1)
        assert [keeper.time(stamp, None) for stamp in stamps] == pytest.approx(np.arange(101) / 10)


def test_a_bare_stream_without_timestamps_plays_at_its_rate(tmp_path):
    assert times(read(write_video(tmp_path / "a.h264", [chart()] * 4))) == pytest.approx([0, 0.1, 0.2, 0.3])


def test_a_loop_runs_on_in_time_except_in_a_replay(tmp_path):
    settings = Source(url=str(write_video(tmp_path / "a.mp4", [chart()] * 3)), loop=True)
    assert times(islice(open_source(settings), 8)) == pytest.approx(np.arange(8) / 10)
    assert len(list(open_source(settings, replay=True))) == 3


def test_only_wanted_frames_are_made_and_close_ends_them(tmp_path):
    source = open_source(Source(url=str(write_video(tmp_path / "a.mp4", [chart()] * 9))))
    frames = source.frames(FrameGate(wanted=lambda t: t > 0.45))
    assert next(frames).t == 0.5
    source.close()
    assert list(frames) == []


@pytest.mark.parametrize("replay", [False, True])
@pytest.mark.parametrize(
    ("name", "codec", "muxer"),
    [
        ("a.mp4", "libx264", {"movflags": "faststart"}),
        ("a.mkv", "libx264", None),
        ("a.avi", "mpeg4", None),
        ("a.ts", "libx264", None),
        ("a.m2ts", "libx264", None),
    ],
)
def test_a_file_cut_in_half_gives_its_frames_and_says_where_it_broke(tmp_path, name, codec, muxer, replay):
    path = write_video(tmp_path / name, noise(60), codec=codec, muxer=muxer)
    assert len(read(path)) == 60
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 | 1])
    frames = []
    with pytest.raises(SourceError) as caught:
        frames.extend(open_source(Source(url=str(path)), replay=replay))
    assert 10 < len(frames) < 40
    assert f"{name}: breaks off at {frames[-1].t:.1f} s" in str(caught.value)


def test_damage_in_the_middle_is_passed_over_with_one_warning(tmp_path, caplog):
    path = write_video(tmp_path / "a.mov", noise(30), codec="mjpeg", pixels="yuvj420p")
    zero_packets(path, [10, 12, 14])
    frames = read(path)
    assert (len(frames), frames[-1].t) == (27, 2.9)
    assert [record.message for record in caplog.records] == [
        f"{path}: passed over damaged video before 1.1 s"
    ]


@pytest.mark.parametrize("damaged", [[24], [26], [28], [29], [27, 28, 29]])
def test_damage_near_the_end_means_the_same_on_every_core_as_on_one(tmp_path, damaged):
    path = write_video(tmp_path / "a.mp4", noise(30), codec="mpeg4")
    zero_packets(path, damaged)
    frames = []
    with pytest.raises(SourceError, match="breaks off") if 29 in damaged else nullcontext():
        frames.extend(open_source(Source(url=str(path)), replay=True))
    assert len(frames) == 30 - len(damaged)


def test_sound_may_outlast_the_video(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        video, sound = (
            container.add_stream("ffv1", 10),
            container.add_stream("pcm_s16le", 8000, layout="mono"),
        )
        video.codec_context.width, video.codec_context.height = 64, 48
        container.mux(video.encode(av.VideoFrame.from_ndarray(chart(), "bgr24")))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 40000), np.int16), layout="mono")
        silence.sample_rate, silence.pts = 8000, 0
        container.mux(sound.encode(silence))
    assert len(read(tmp_path / "a.mkv")) == 1


def _sound(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(8000))


def _unfinished(path):
    path.write_bytes(write_video(path, noise(10)).read_bytes()[:9000])


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("missing.mp4", lambda path: None, "No such file"),
        ("empty.mp4", lambda path: path.touch(), "empty"),
        ("text.mp4", lambda path: path.write_text("no film\n" * 500), "not a video"),
        ("notes.txt", lambda path: path.write_text("no film\n" * 500), "no video|not a video"),
        ("sound.wav", _sound, "no video"),
        ("unfinished.mp4", _unfinished, "cut short"),
        ("still.jpg", lambda path: write_picture(path, chart()), "single picture"),
        ("tiny.mp4", lambda path: write_video(path, [chart(8, 8)]), "8x8"),
        ("wide.mkv", lambda path: write_video(path, [chart(8200, 16)], codec="ffv1"), "8200x16"),
        ("huge.y4m", lambda path: path.write_text("YUV4MPEG2 W12000 H12000 F10:1\nFRAME\n"), "8192"),
    ],
)
def test_what_is_no_video_is_refused_by_name_on_opening(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=f"{name}: .*({cause})"):
        open_source(Source(url=str(tmp_path / name)))
