"""Whatever happens to the state folder, a privacy area stays on its ground, or no picture leaves."""

import errno
import json
import shutil
from contextlib import contextmanager

import pytest

from edge.outputs.contract import Output
from edge.outputs.pictures import make_picture
from edge.pipeline.pipeline import Pipeline
from edge.service import changes, recall
from edge.service.ledger import Ledger
from tests.support.following import PANE
from tests.support.secret import PRIVATE, facing, shows_window
from tests.support.stage import Stage, watching
from tests.support.waiting import PATIENCE_S, until

IN_THE_FILE = f"privacy.pane.polygon={PANE}"
SHOWN, WITHHELD = ("ok", True), ("check_zones", False)


class Head(Stage):
    def __init__(self, yaw_deg):
        super().__init__()
        self._frame = facing(yaw_deg)

    def frame(self):
        return self._frame


class Viewer(Output):
    watching = True

    def __init__(self):
        self.pictures = []

    def frame(self, moment):
        self.pictures.append(make_picture(*moment, layers=()))


@contextmanager
def run(folder, yaw_deg, *settings):
    with watching(
        Head(yaw_deg), folder, "mqtt.snapshots=true", *settings, outputs=[viewer := Viewer()]
    ) as witness:
        witness.wait_frames(1)
        witness.pictures = viewer.pictures
        yield witness


def outcome(folder, yaw_deg, *settings):
    """`tracking` after a start, and whether pictures leave. None of them may show the window."""
    with run(folder, yaw_deg, *settings) as witness:
        assert not any(shows_window(picture) for picture in witness.pictures if picture is not None)
        return witness.now.tracking, witness.pictures[-1] is not None


def draw(witness):
    return witness.control.configure(PRIVATE, privacy=True).result(PATIENCE_S)


@pytest.fixture(params=["on the page", "in the file"])
def begin(request, tmp_path):
    """Runs a daemon at home with the area, and gives the settings for the next one."""

    def first_run():
        settings = [IN_THE_FILE] if request.param == "in the file" else []
        with run(tmp_path, 0, *settings) as witness:
            assert settings or isinstance(draw(witness), str)
            assert witness.pictures[-1] is not None
        return settings

    return first_run


@pytest.fixture
def disk(monkeypatch):
    """The largest file of changes that fits is `disk["room"]` bytes."""
    write, disk = changes.write_atomically, {"room": 1 << 30}

    def write_some(path, fill):
        def checked(file):
            if fill(file) > disk["room"]:
                raise OSError(errno.ENOSPC, "No space left on device")

        write(path, checked)

    monkeypatch.setattr(changes, "write_atomically", write_some)
    return disk


def unwritable_memory(folder):
    (folder / "memory.npz.part").mkdir()


@pytest.mark.parametrize("fate", ["never written", "damaged", "another view's"])
def test_an_area_finds_its_ground_without_the_memory(tmp_path, begin, fate):
    if fate == "never written":
        unwritable_memory(tmp_path)
    settings = begin()
    if fate == "damaged":
        (tmp_path / "memory.npz").write_bytes(b"\0" * 100)
    elif fate == "another view's":
        with run(tmp_path / "other", 20):
            pass
        shutil.copy(tmp_path / "other/memory.npz", tmp_path)
    assert outcome(tmp_path, 20, *settings) == SHOWN


def test_with_room_for_the_areas_alone_a_restart_needs_confirming(tmp_path, begin, disk):
    unwritable_memory(tmp_path)
    disk["room"] = 1000
    settings = begin()
    assert outcome(tmp_path, 20, *settings) == outcome(tmp_path, 20, *settings) == WITHHELD
    disk["room"] = 1 << 30
    with run(tmp_path, 0, *settings) as witness:
        witness.control.command("confirm_zones").result(PATIENCE_S)
        until(lambda: witness.now.tracking == "ok")
    assert outcome(tmp_path, 20, *settings) == SHOWN


def test_with_no_room_at_all_a_restart_needs_confirming(tmp_path, begin, disk):
    unwritable_memory(tmp_path)
    disk["room"] = 0
    settings = begin()
    disk["room"] = 1 << 30
    assert outcome(tmp_path, 20, *settings) == outcome(tmp_path, 20, *settings) == WITHHELD


def test_an_area_drawn_on_a_full_disk_is_stored_at_the_stop(tmp_path, disk):
    with run(tmp_path, 0) as witness:
        disk["room"] = 0
        assert "not stored" in draw(witness)
        disk["room"] = 1 << 30
    assert outcome(tmp_path, 20) == SHOWN


def test_where_nothing_can_be_stored_no_first_picture_passes_for_home(tmp_path):
    (tmp_path / "state").touch()
    assert outcome(tmp_path / "state", 20, IN_THE_FILE) == WITHHELD


@pytest.mark.parametrize("left", [[], ["memory.npz.unconfirmed"]])
def test_areas_of_an_older_release_without_their_home_view_need_confirming(tmp_path, left):
    record = {"key": ["privacy", "pane", "polygon"], "value": PANE, "was": None}
    (tmp_path / "remote.json").write_text(json.dumps({"format": 1, "changes": [] if left else [record]}))
    for name in left:
        (tmp_path / name).touch()
    assert outcome(tmp_path, 20, IN_THE_FILE) == outcome(tmp_path, 20, IN_THE_FILE) == WITHHELD


def test_the_stored_ground_does_not_hold_the_window(tmp_path, begin):
    begin()
    memory = recall.landmarks_of(changes.read_changes(tmp_path).grounds["camera"])
    assert not memory["mosaic.lumas"][:, 45:108, 132:204].any()
    assert memory["mosaic.colours"][:, 0].max() < 190


@pytest.fixture
def failing(monkeypatch):
    """Makes each frame fail for which `failing["when"](pipeline)` is true."""
    process, failing = Pipeline.process, {"when": lambda _: False}

    def fail(pipeline, frame):
        if frame.y.shape == facing(0).y.shape and failing["when"](pipeline):
            raise RuntimeError("cannot cope")
        return process(pipeline, frame)

    monkeypatch.setattr(Pipeline, "process", fail)
    return failing


def test_a_failure_that_is_not_the_memorys_leaves_it_alone(tmp_path, failing):
    outcome(tmp_path, 0, IN_THE_FILE)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    failing["when"] = lambda _: True
    with pytest.raises(RuntimeError, match="cannot cope"), run(tmp_path, 0, IN_THE_FILE):
        pass
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
    once = [True]
    failing["when"] = lambda _: once and once.pop()
    assert outcome(tmp_path, 20, IN_THE_FILE) == SHOWN
    assert {path.name for path in tmp_path.iterdir()} == set(before)


def test_a_memory_with_which_alone_detection_fails_is_set_aside(tmp_path, failing, monkeypatch):
    outcome(tmp_path, 0, IN_THE_FILE)
    recall_, spoilt = Pipeline.recall, []

    def note(pipeline, memory, elapsed_s):
        spoilt.extend([pipeline] * ("occupants" in memory))
        recall_(pipeline, memory, elapsed_s)

    monkeypatch.setattr(Pipeline, "recall", note)
    failing["when"] = spoilt.__contains__
    with run(tmp_path, 20, IN_THE_FILE) as witness:
        assert not (tmp_path / "memory.npz.damaged").exists()
        monkeypatch.setattr(recall, "TRIAL_S", 0)
        until((tmp_path / "memory.npz.damaged").exists)
        assert not shows_window(witness.pictures[-1])


def test_an_area_drawn_on_a_replay_is_not_laid_on_the_cameras_view(tmp_path):
    assert outcome(tmp_path, 0, IN_THE_FILE) == SHOWN
    replay = Ledger(tmp_path, None, False, None)
    replay.ground = changes.Ground(home=1)
    replay.note_records([{"key": ["privacy", "other", "polygon"], "value": PANE, "was": None}])
    replay.close()
    assert outcome(tmp_path, 0, IN_THE_FILE) == WITHHELD
