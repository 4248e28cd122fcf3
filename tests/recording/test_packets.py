"""Clips from a camera's own packets: copied where that is allowed, and otherwise encoded on demand."""

import sys
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import islice

import av
import numpy as np
import pytest

from edge.capture import open_source
from edge.capture.gate import FrameGate
from edge.capture.tap import Tap
from edge.frame import Frame
from edge.occupancy.events import Event
from edge.outputs.contract import Moment
from edge.outputs.recording import encoder, segmenter
from edge.outputs.recording.transcoder import Transcoder
from edge.pantilt.view import View
from edge.pipeline.pipeline import Pipeline
from edge.settings.load import load_settings
from tests.support.cameras import MjpegCamera, RtspCamera
from tests.support.studio import Studio

LEFT = "privacy.bed.polygon=[[0, 0], [0.5, 0], [0.5, 1], [0, 1]]"
FIXED = "privacy.bed.anchor=picture"
PLAIN = {"preset": "ultrafast", "g": "20"}
B_FRAMES = {"preset": "fast", "g": "20", "x264-params": "b-adapt=0:scenecut=0"}
OPEN_GROUPS = B_FRAMES | {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"}
"""Only the first key frame is one that a browser can start at."""


def picture(number, size=(96, 64)):
    """Its level tells its number, and a patch on the left is brighter."""
    bgr = np.full((size[1], size[0], 3), 40 + number % 50 * 3, np.uint8)
    bgr[: size[1] // 2, : size[0] // 4] = 250
    return bgr


def numbers(pictures):
    levels = [
        (each.to_ndarray()[each.height - 9 : each.height, -9:].mean() - 16) * 255 / 219 for each in pictures
    ]
    return [round((level - 40) / 3) for level in levels]


def footage(path, count=50, codec="libx264", options=PLAIN, pixels="yuv420p", size=(96, 64), aspect=None):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 10, options)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = *size, pixels
        context.sample_aspect_ratio = aspect or Fraction(1)
        for number in range(count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture(number, size), "bgr24")))
        container.mux(stream.encode(None))
    return path


@cache
def quiet():
    return Pipeline(load_settings(None, [])).process(Frame(picture(0)[..., 0], None, None, 0))


class Shoot(Studio):
    """Records a source of which four frames in five are passed over."""

    def __init__(self, folder, url, *given, **caps):
        super().__init__(folder / "clips", **caps)
        self._given = f"source.url={url}", "source.timeout_s=30", "recording.before_s=0", *given
        self.use()
        self.report = quiet()
        self.source = open_source(self.settings.source)
        self.source.tap, self.t = Tap(), -1
        gate = FrameGate(
            self.settings.detector.max_fps, lambda t: self.segmenter.watching or t > self.t + 0.45
        )
        self._frames = self.source.frames(gate)

    def use(self, *more):
        self.settings = load_settings(None, [*self._given, *more])
        self.segmenter.use(self.settings)

    def run(self, until=np.inf):
        for frame in self._frames:
            self.t = frame.t
            self.film([Moment(frame.at(frame.t), self.report, self.settings)], self.source.tap)
            if frame.t >= until - 0.01:
                break
        return self

    def alert(self):
        return self.segmenter.alert(Event("tamper", "on", self.t))

    def saved(self):
        return self.pictures(self.save())


def same_pixels(pictures, path, first=0):
    with av.open(path) as container:
        originals = list(islice(container.decode(video=0), first, first + len(pictures)))
    return all(
        np.array_equal(a.to_ndarray(), b.to_ndarray()) for a, b in zip(pictures, originals, strict=True)
    )


@pytest.fixture
def no_encoding(monkeypatch):
    monkeypatch.setattr(encoder, "_open", lambda *_: pytest.fail("something was encoded"))
    return monkeypatch


@pytest.mark.parametrize("options", [PLAIN, B_FRAMES], ids=["plain", "B-frames"])
@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "avi", "h264"])
def test_h264_is_copied_with_every_frame_at_its_time(tmp_path, no_encoding, suffix, options):
    path = footage(tmp_path / f"in.{suffix}", options=options, size=(704, 64))
    shoot = Shoot(tmp_path, path, "detector.max_fps=30").run()
    with open_source(shoot.settings.source) as source:
        times = [frame.t for frame in source]
    pictures = shoot.saved()
    assert [each.time for each in pictures] == pytest.approx(times, abs=0.002)
    assert same_pixels(pictures, path)
    assert not shoot.segmenter.watching


@pytest.mark.parametrize(("options", "first"), [(PLAIN, 40), (B_FRAMES, 40), (OPEN_GROUPS, 0)])
def test_a_copied_clip_runs_from_the_key_frame_before_its_cause_to_its_end(
    tmp_path, no_encoding, options, first
):
    path = footage(tmp_path / "in.mkv", 120, options=options)
    shoot = Shoot(tmp_path, path, "recording.after_s=3").run(4.5)
    name = shoot.alert()
    pictures = shoot.run().pictures(name)
    assert same_pixels(pictures, path, first)
    assert 8 <= first / 10 + pictures[-1].time <= 8.6
    assert shoot.library.clips[name].seconds == pytest.approx(pictures[-1].time, abs=0.35)


def test_a_video_that_starts_again_is_one_clip(tmp_path, no_encoding):
    shoot = Shoot(tmp_path, footage(tmp_path / "in.mp4", options=B_FRAMES), "source.loop=true").run(12)
    pictures = shoot.saved()
    assert numbers(pictures[:115]) == [number % 50 for number in range(115)]
    assert np.diff([each.time for each in pictures[:115]]) == pytest.approx(0.1, abs=0.002)


@pytest.mark.parametrize("given", [[], ["source.flip_vertical=true"]])
def test_pixels_that_are_not_square_keep_their_shape(tmp_path, given):
    shoot = Shoot(tmp_path, footage(tmp_path / "in.mp4", aspect=Fraction(3, 2)), *given).run()
    with open_source(
        load_settings(None, [f"source.url={shoot.library.path(shoot.save(), '.mp4')}"]).source
    ) as clip:
        assert next(iter(clip)).shape == (64, 144)


@pytest.mark.parametrize(
    ("codec", "options", "pixels"),
    [
        ("libx265", {"x265-params": "log-level=none:keyint=20"}, "yuv420p"),
        ("mpeg4", {"bf": "2", "qmax": "2"}, "yuv420p"),
        ("libx264", PLAIN, "yuv444p"),
    ],
)
def test_what_browsers_cannot_play_is_encoded_only_for_a_clip(tmp_path, no_encoding, codec, options, pixels):
    shoot = Shoot(tmp_path, footage(tmp_path / "in.mkv", 50, codec, options, pixels)).run()
    no_encoding.undo()
    pictures = shoot.saved()
    assert numbers(pictures) == pytest.approx(list(range(50)), abs=1)
    assert [each.time for each in pictures] == pytest.approx(np.arange(50) / 10, abs=0.002)
    assert pictures[0].format.name == "yuv420p"


@pytest.mark.parametrize("kind", [RtspCamera, MjpegCamera])
def test_a_live_camera_is_recorded_with_the_frames_that_were_passed_over(tmp_path, kind, no_encoding):
    with kind() as camera:
        camera.picture = picture
        shoot = Shoot(tmp_path, camera.url, "detector.max_fps=60")
        with shoot.source:
            shoot.run(1.5)
    no_encoding.undo()
    seen = numbers(shoot.saved())
    assert len(seen) > 10
    assert np.diff(seen[5:]) % 50 == pytest.approx(1, abs=1)


def test_a_turned_camera_gives_an_upright_clip_at_the_rate_that_is_analysed(tmp_path):
    shoot = Shoot(tmp_path, footage(tmp_path / "in.mkv"), "source.rotate=90", "detector.max_fps=5").run()
    pictures = shoot.saved()
    assert len(pictures) == pytest.approx(25, abs=1)
    bgr = pictures[0].to_ndarray(format="bgr24")
    assert bgr.shape[:2] == (96, 64) and bgr[:20, 40:].min() > 230


def hides_the_left(pictures):
    return bool(pictures) and all(each.to_ndarray(format="bgr24")[:, :44].max() < 12 for each in pictures)


@pytest.mark.parametrize(("given", "count"), [([LEFT, FIXED], 50), ([LEFT], 11)])
def test_a_privacy_area_is_black_and_no_frame_is_shown_whose_pose_matters_unchecked(tmp_path, given, count):
    pictures = Shoot(tmp_path, footage(tmp_path / "in.mkv", options=B_FRAMES), *given).run().saved()
    assert hides_the_left(pictures) and len(pictures) == count


def test_a_clip_under_an_area_that_follows_the_scene_asks_for_every_frame(tmp_path):
    shoot = Shoot(tmp_path, footage(tmp_path / "in.mkv", 90), LEFT, "recording.after_s=2").run(1)
    name = shoot.alert()
    pictures = shoot.run().pictures(name)
    assert hides_the_left(pictures) and numbers(pictures)[:20] == list(range(15, 35))
    assert not shoot.segmenter.watching


@pytest.mark.parametrize("options", [PLAIN, B_FRAMES, PLAIN | {"g": "600"}])
@pytest.mark.parametrize("at", [1.5, 2, 2.5])
def test_nothing_unmasked_is_recorded_once_an_area_is_added(tmp_path, options, at):
    shoot = Shoot(tmp_path, footage(tmp_path / "in.mkv", options=options)).run(1)
    earlier = shoot.alert()
    shoot.run(at).use(LEFT, FIXED)
    later = shoot.alert()
    assert hides_the_left(shoot.run().saved()) and hides_the_left(shoot.pictures(later))
    assert max(numbers(shoot.pictures(earlier))) <= 10 * at
    assert not shoot.library.clips[earlier].covered


def test_video_from_under_an_area_stays_black_after_the_area_is_removed(tmp_path):
    shoot = Shoot(tmp_path, footage(tmp_path / "in.mkv", options=PLAIN | {"g": "18"}))
    shoot.use(LEFT, FIXED)
    shoot.run(1.5).use()
    pictures = shoot.run().saved()
    assert hides_the_left([each for each in pictures if each.time < 1.95])
    assert not hides_the_left(pictures[-1:])


@pytest.mark.parametrize("group", ["18", "600"])
def test_nothing_from_a_pause_is_recorded_though_its_key_frame_lies_there(tmp_path, group):
    shoot = Shoot(tmp_path, footage(tmp_path / "in.mkv", options=PLAIN | {"g": group})).run(1)
    shoot.use("pictures.paused=true")
    shoot.run(1.5).use()
    seen = numbers(shoot.run().saved())
    assert (seen[0], seen[-1]) == (20, 49)


def test_a_sealed_view_is_not_copied(tmp_path):
    shoot = Shoot(tmp_path, footage(tmp_path / "in.mkv")).run(1)
    shoot.alert()
    shoot.run(2).report = replace(quiet(), view=View(sealed=True))
    shoot.run(3).report = quiet()
    shoot.run().save()
    seen = {number for name in shoot.library.clips for number in numbers(shoot.pictures(name))}
    assert {20, 35} <= seen and not seen & set(range(21, 35))


def test_damage_never_reaches_a_clip_and_the_rest_is_still_recorded(tmp_path):
    with av.open(footage(tmp_path / "whole.mkv")) as whole, av.open(tmp_path / "in.mkv", "w") as damaged:
        stream = damaged.add_stream_from_template(whole.streams.video[0], opaque=True)
        for number, packet in enumerate(islice(whole.demux(), 50)):
            if number == 25:
                packet.update(bytes(packet)[:6] + b"\xff" * (packet.size - 6))
            packet.stream = stream
            damaged.mux(packet)
    shoot = Shoot(tmp_path, tmp_path / "in.mkv").run(1)
    shoot.alert()
    shoot.run().segmenter.pause()
    before, after = map(shoot.pictures, shoot.library.clips)
    assert numbers(before) == list(range(25))
    assert len(after) >= 24 and numbers(after)[-1] == 49


def test_a_stream_that_changes_its_size_goes_on_in_a_new_clip(tmp_path):
    parts = [footage(tmp_path / f"{side}.h264", size=(96, side)).read_bytes() for side in (64, 48)]
    (tmp_path / "in.h264").write_bytes(b"".join(parts))
    shoot = Shoot(tmp_path, tmp_path / "in.h264", "detector.max_fps=30", "recording.after_s=60").run(1)
    shoot.alert()
    shoot.run().save()
    before, after, minute = ([each.height for each in shoot.pictures(name)] for name in shoot.library.clips)
    assert (set(before), after, minute) == ({64}, [48] * 50, [64] * 100)


@pytest.mark.parametrize("cause", ["too large", "no key frame"])
def test_a_minute_is_held_of_a_stream_that_cannot_be_kept(tmp_path, monkeypatch, cause):
    if cause == "too large":
        monkeypatch.setattr(segmenter, "MOST_BYTES", 5000)
    options = PLAIN if cause == "too large" else PLAIN | {"g": "9999"}
    shoot = Shoot(tmp_path, footage(tmp_path / "in.mkv", 1400, options=options)).run()
    assert all(held.own for held in shoot.segmenter._preroll.since(0))
    assert 59 <= shoot.saved()[-1].time <= 63


def test_video_does_not_pile_up_behind_a_disk_that_hangs(tmp_path, monkeypatch):
    monkeypatch.setattr(segmenter, "MOST_OWED_BYTES", 4000)
    shoot, jobs = Shoot(tmp_path, footage(tmp_path / "in.mkv", 300), "recording.after_s=60"), []
    shoot.segmenter._to_disk = jobs.append
    name = shoot.alert()
    shoot.run().segmenter.pause()
    for job in jobs:
        job()
    assert "cannot keep up" in shoot.library.problem
    assert 0 < len(shoot.pictures(name)) < 300


def test_each_fragment_is_stored_as_it_is_made_so_that_a_stop_loses_only_the_rest(tmp_path, monkeypatch):
    shoot, add = Shoot(tmp_path, footage(tmp_path / "in.mkv", 90), LEFT, FIXED).run(), Transcoder.add
    monkeypatch.setattr(
        Transcoder, "add", lambda self, held: add(self, held) if held.coded.t < 7 else sys.exit()
    )
    with pytest.raises(SystemExit):
        shoot.save()
    assert [clip.seconds for clip in Studio(tmp_path / "clips").library.clips.values()] == [pytest.approx(6)]
