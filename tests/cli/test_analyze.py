import json
import shutil
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from edge.capture.simulated import MIDDLE, Person, Scene, Turn
from edge.errors import InputError
from edge.occupancy.events import Rejection, Report
from edge.pantilt.view import View
from edge.replay.timeline import Timeline
from tests.support.command import invoke
from tests.support.daemon import Running
from tests.support.videos import chart, write_picture, write_video

SCENE = Scene(Person(at=1).walk(MIDDLE).leave(), seconds=12, width=400, height=300, fps=20)
QUICK = "--set", "occupancy.clear_after_s=1"
PRIVATE = "--set", "privacy.window.polygon=[[0.7, 0.1], [1, 0.1], [1, 0.5], [0.7, 0.5]]"


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clip") / "a visit.mkv", SCENE, SCENE.fps)


def occupancy(output):
    lines = [json.loads(line) for line in output.splitlines()]
    assert [line["t"] for line in lines] == sorted(line["t"] for line in lines)
    return [(line["zone"], line["state"], line["t"]) for line in lines if line["type"] == "occupancy"]


def test_json_tells_of_the_visit_and_is_the_same_each_time(clip):
    output = invoke("analyze", clip, "--json", *QUICK)
    (zone, state, on), (_, last_state, off) = occupancy(output)
    ((first_seen, last_seen),) = SCENE.visits()
    assert (zone, state, last_state) == ("all", "on", "off")
    assert first_seen < on < last_seen < off
    assert invoke("analyze", clip, "--json", *QUICK, "--set", "source.loop=true") == output


def test_the_timeline_is_readable_and_the_stored_state_untouched(clip, tmp_path):
    corner = "zones.corner.polygon=[[0.9, 0], [1, 0], [1, 0.1]]"
    output = invoke("analyze", clip, *QUICK, "--set", corner, "--set", f"state.directory={tmp_path}/state")
    assert "  all     occupancy on  " in output
    assert "all     once, 0:0" in output
    assert "corner  never" in output
    assert not (tmp_path / "state").exists()


def test_rejections_are_told_as_spells():
    def tell(as_json, rejections=False):
        timeline = Timeline([], as_json=as_json, rejections=rejections)
        lines = []
        for t in (1, 1.5, 3, 9):
            rejected = (Rejection(t, "too small", (0.2, 0.4, 0.4, 0.5)),)
            lines += timeline.add(Report(t, (), {}, False, False, "ok", View(), (), rejected))
        return [*lines, *timeline.summary()]

    assert not tell(True)
    assert [(line["type"], line["t"]) for line in map(json.loads, tell(True, rejections=True))] == [
        ("rejection", 1),
        ("rejection", 9),
    ]
    assert tell(False)[-3:] == [
        "  too small: 2 times",
        "    0:01.0 to 0:03.0 (at 0.30, 0.45)",
        "    0:09.0 (at 0.30, 0.45)",
    ]


def test_masks_cover_every_frame_at_the_inputs_size(clip, tmp_path):
    invoke("analyze", clip, "--masks", tmp_path / "new" / "masks")
    files = sorted((tmp_path / "new" / "masks").iterdir())
    assert [file.name for file in files] == [f"bin{number:06d}.png" for number in range(1, 241)]
    mask, truth = cv2.imread(str(files[80]), cv2.IMREAD_UNCHANGED), SCENE.mask(4)
    assert np.unique(mask).tolist() == [0, 255]
    assert (mask & truth).sum() / (mask | truth).sum() > 0.5


@pytest.mark.parametrize(
    ("names", "numbers"),
    [
        (["in000950.jpg", "in000951.jpg", "in000960.jpg"], [950, 951, 960]),
        (["cam1_frame0.png", "cam1_frame2.png", "cam1_frame10.png"], [0, 2, 10]),
        (["12-00-30.png", "12-01-00.png", "12-01-30.png"], [1, 2, 3]),
        (["a.png", "b.png"], [1, 2]),
    ],
)
def test_a_folders_masks_are_named_after_its_frames(tmp_path, names, numbers):
    for name in names:
        write_picture(tmp_path / "in" / name, chart(65, 47))
    invoke("analyze", tmp_path / "in", "--fps", 2, "--masks", tmp_path / "out", "--poses", tmp_path / "p.csv")
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == [f"bin{n:06d}.png" for n in numbers]
    assert (tmp_path / "p.csv").read_text().splitlines()[:3] == [
        "t,yaw_deg,pitch_deg",
        "0.000,0.000,0.000",
        "0.500,0.000,0.000",
    ]


def test_a_render_keeps_time_and_blacks_out_privacy_areas(clip, tmp_path):
    invoke("analyze", clip, "--render", tmp_path / "out.mp4", *PRIVATE)
    with av.open(tmp_path / "out.mp4") as container:
        frames = [(frame.time, frame.to_ndarray(format="gray")) for frame in container.decode()]
    assert frames[-1][0] == pytest.approx(11.9, abs=0.1)
    assert all(picture.shape == (300, 400) and picture[35:145, 285:].max() < 12 for _, picture in frames)
    assert frames[0][1][35:145, :270].mean() > 100


def test_poses_and_panorama_follow_a_pan(tmp_path):
    clip = write_video(tmp_path / "pan.mp4", Scene(Turn(0.5, yaw_deg=30), seconds=4, tilt_deg=0))
    invoke("analyze", clip, "--poses", tmp_path / "p.csv", "--panorama", tmp_path / "p.png")
    assert np.loadtxt(tmp_path / "p.csv", delimiter=",", skiprows=1)[-1] == pytest.approx([3.9, 30, 0], abs=1)
    rows, columns, _ = cv2.imread(str(tmp_path / "p.png")).shape
    assert columns > 1.5 * rows


def test_a_panorama_blacks_out_privacy_areas(tmp_path):
    picture = np.full((240, 320, 3), 120, np.uint8)
    picture[30:115, 230:] = 0, 0, 255
    invoke(
        "analyze", write_video(tmp_path / "a.mp4", [picture] * 20), "--panorama", tmp_path / "p.png", *PRIVATE
    )
    blue, _, red = cv2.split(cv2.imread(str(tmp_path / "p.png")))
    assert cv2.absdiff(red, blue).max() < 20
    assert np.median(red) == pytest.approx(120, abs=5)


def test_a_file_that_breaks_halfway_keeps_what_was_found(clip, tmp_path):
    broken = tmp_path / "broken.mkv"
    broken.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    with Running(tmp_path, "analyze", broken, "--json", "--render", tmp_path / "out.mp4") as command:
        assert command.wait() == 2
    assert occupancy(command.out)[0][:2] == ("all", "on")
    assert "broken.mkv: breaks off at " in command.log
    with av.open(tmp_path / "out.mp4") as container:
        assert len(list(container.decode())) > 30


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.mkv --render a.mkv", "also an input"),
        ("a.mkv --poses link.csv", "also an input"),
        ("a.mkv --config a.toml --poses a.toml", "also an input"),
        ("frames --masks frames/../frames", "also an input"),
        ("frames --panorama frames/1.png", "among the input's frames"),
        ("frames --panorama frames/new/../1.png", "among the input's frames"),
        ("a.mkv --poses b.mp4 --render b.mp4", "output of --"),
        ("a.mkv --render b.txt", "must end in"),
        ("a.mkv --masks a.toml", "not a folder"),
        ("a.mkv --poses a.toml/p.csv", "not a folder"),
        ("a.mkv --poses frames", "is a folder"),
        ("missing.mp4 --poses a.toml", "No such file"),
        ("frames --fps 0", "source.fps"),
        ("frames --fps nan", "source.fps"),
        ("frames --set source.rotate=45", "source.rotate"),
        ("rtsp://127.0.0.1:1/", "is live"),
    ],
)
def test_a_refusal_changes_no_file(clip, tmp_path, monkeypatch, arguments, cause):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, "a.mkv")
    Path("link.csv").symlink_to("a.mkv")
    Path("a.toml").write_text("[source]\n")
    write_picture(Path("frames/1.png"), chart())
    before = files()
    with pytest.raises(InputError, match=cause):
        invoke("analyze", *arguments.split())
    assert files() == before


def test_a_full_disk_is_named(clip):
    with pytest.raises(InputError, match="/dev/full: cannot be written: No space"):
        invoke("analyze", clip, "--poses", "/dev/full")


def test_no_file_that_is_written_changes_a_decision(tmp_path):
    scene = Scene(Person(at=1.03).walk(MIDDLE).leave(), seconds=9, width=160, height=120, fps=15)
    given = write_video(tmp_path / "visit.mkv", scene, scene.fps), "--json", *QUICK
    plain = invoke("analyze", *given)
    assert occupancy(plain)
    for option, name in {"--render": "out.mp4", "--poses": "poses.csv", "--masks": "masks"}.items():
        assert invoke("analyze", *given, option, tmp_path / name) == plain, option
