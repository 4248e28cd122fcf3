import json
import threading

import pytest

from edge.errors import InputError
from edge.outputs.contract import Output
from edge.pipeline.pipeline import Pipeline
from edge.service import control, daemon
from tests.background.test_learned import network
from tests.support.stage import Stage, watching
from tests.support.waiting import PATIENCE_S, until

SIGMA_DELTA = {"detector": {"method": "sigma-delta"}}


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(daemon, "TICK_S", 0.05)
    monkeypatch.setattr(daemon, "FIRST_STATUS_S", 0.05)
    monkeypatch.setattr(daemon, "STATUS_S", 0.1)


def test_a_held_up_loop_stops_ticking_and_then_skips_to_the_newest_frame(tmp_path):
    stage = Stage()
    with watching(stage, tmp_path) as witness:
        witness.flowing.clear()
        until(witness.held.is_set)
        ticks, seen, taken = witness.ticks, len(witness.times), stage.taken
        until(lambda: stage.taken > taken + 6)
        assert witness.ticks == ticks
        witness.flowing.set()
        until(lambda: len(witness.times) > seen)
        assert witness.times[seen] - witness.times[seen - 1] > 0.4
        until(
            lambda: any(status["skipped_frames"] and not status["keeping_up"] for status in witness.statuses)
        )


def test_without_a_camera_it_ticks_takes_changes_and_lets_occupancy_expire(tmp_path):
    stage = Stage()
    with watching(stage, tmp_path) as witness:
        stage.enter()
        witness.wait_occupancy(True)
        stage.plugged_in = False
        until(lambda: witness.now.camera == "lost")
        ticks = witness.ticks
        until(lambda: witness.ticks > ticks + 3)
        assert (witness.now.zones["all"].occupancy, witness.now.zones["all"].available) == (True, False)
        assert witness.control.configure({"occupancy": {"out_of_view_s": 0}}).result(PATIENCE_S) == ""
        witness.wait_occupancy(False)
        stage.plugged_in = True
        witness.wait_frames(2)
    assert [event.state for event in witness.events if event.type == "camera"] == ["lost", "ok"]
    assert witness.times == sorted(witness.times)
    for kind in ("occupancy", "motion"):
        told = [event.state for event in witness.events if event.type == kind]
        assert told == (["on", "off"] * len(told))[: max(2, len(told))], "each change has one event"
        assert (told[-1] == "on") == getattr(witness.now.zones["all"], kind)


def test_a_broken_output_does_not_stop_detection(tmp_path, caplog):
    class Broken(Output):
        def frame(self, moment):
            raise RuntimeError("broken")

    with watching(Stage(), tmp_path, outputs=[Broken()]) as witness:
        witness.wait_frames(2)
    assert "Broken.frame failed" in caplog.text


def test_the_old_method_runs_while_the_new_one_compiles(tmp_path, monkeypatch):
    compiled, warm_up = threading.Event(), control.warm_up
    with watching(Stage(), tmp_path, "detector.method=vibe-reduced") as witness:
        monkeypatch.setattr(control, "warm_up", lambda new: compiled.wait(PATIENCE_S) and warm_up(new))
        answer = witness.control.configure(SIGMA_DELTA)
        witness.wait_frames(3)
        assert not answer.done()
        assert not (tmp_path / "remote.json").exists()
        compiled.set()
        answer.result(PATIENCE_S)
        assert witness.control.settings.detector.method == "sigma-delta"
        assert "sigma-delta" in (tmp_path / "remote.json").read_text()


def test_new_areas_are_rehearsed_only_while_no_frame_can_try_them(tmp_path, monkeypatch):
    stage, rehearsed = Stage(), []
    with watching(stage, tmp_path) as witness:
        monkeypatch.setattr(control, "warm_up", lambda new: rehearsed.append(list(new.zones)))
        area = {"polygon": [[0, 0], [1, 0], [1, 1]]}
        witness.control.configure({"zones": {"a": area}}).result(PATIENCE_S)
        stage.plugged_in = False
        until(lambda: witness.now.camera == "lost")
        witness.control.configure({"zones": {"b": area}}).result(PATIENCE_S)
    assert rehearsed == [["a", "b"]]


def test_a_change_that_breaks_the_pipeline_is_undone_and_never_stored(tmp_path, monkeypatch):
    configure, process, zones = Pipeline.configure, Pipeline.process, {}

    def fail_with_zones(pipeline, frame):
        assert not zones["now"], "cannot cope"
        return process(pipeline, frame)

    zones["now"] = {}
    monkeypatch.setattr(daemon, "TICK_S", PATIENCE_S)
    monkeypatch.setattr(
        Pipeline, "configure", lambda self, new: zones.update(now=new.zones) or configure(self, new)
    )
    monkeypatch.setattr(Pipeline, "process", fail_with_zones)
    with watching(Stage(), tmp_path) as witness:
        with pytest.raises(InputError, match=r"zones\.door: does not work"):
            witness.control.configure({"zones": {"door": {"polygon": [[0, 0], [1, 0], [1, 1]]}}}).result(
                PATIENCE_S
            )
        witness.wait_frames(2)
        assert not witness.control.settings.zones
    assert not (tmp_path / "remote.json").exists()


def test_a_stored_method_that_no_longer_loads_causes_no_boot_loop(tmp_path, monkeypatch):
    def refuse_sigma_delta(settings):
        assert settings.detector.method != "sigma-delta"

    record = {"key": ["detector", "method"], "value": "sigma-delta", "was": None}
    (tmp_path / "remote.json").write_text(json.dumps({"format": 1, "changes": [record]}))
    monkeypatch.setattr(control, "warm_up", refuse_sigma_delta)
    with watching(Stage(), tmp_path) as witness:
        assert witness.control.settings.detector.method != "sigma-delta"
    assert "sigma-delta" not in (tmp_path / "remote.json").read_text()


def test_a_change_is_stored_once_the_disk_allows(tmp_path, monkeypatch):
    monkeypatch.setattr(daemon, "RETRY_STORING_S", 0.05)
    folder = tmp_path / "state"
    folder.touch()
    with watching(Stage(), folder) as witness:
        assert "not stored" in witness.control.configure({"occupancy": {"sensitivity": 7}}).result(PATIENCE_S)
        assert witness.control.settings.occupancy.sensitivity == 7
        folder.unlink()
        until((folder / "remote.json").exists)


def test_with_detection_off_no_zone_is_available_and_the_log_says_why(tmp_path, caplog):
    door = "zones.door.polygon=[[0, 0], [1, 0], [1, 1]]"
    with watching(Stage(), tmp_path, "detector.enabled=false", door) as witness:
        assert {name: zone.available for name, zone in witness.now.zones.items()} == {
            "all": False,
            "door": False,
        }
        assert "Detection is off" in caplog.text
        witness.control.configure({"detector": {"enabled": True}}).result(PATIENCE_S)
        until(lambda: all(zone.available for zone in witness.now.zones.values()))


@pytest.mark.parametrize("plugged_in", [True, False])
def test_changes_are_taken_after_the_file_of_a_learned_method_is_removed(tmp_path, plugged_in):
    stage, model = Stage(), network(tmp_path, "convnet")
    stage.plugged_in = plugged_in
    with watching(stage, tmp_path, "detector.method=convnet", f"detector.options.model={model}") as witness:
        model.unlink()
        control = witness.control
        control.configure({"pictures": {"paused": True}}).result()
        control.configure({"privacy": {"bed": {"polygon": [[0, 0], [1, 0], [1, 1]]}}}, privacy=True).result()
        assert control.settings.pictures.paused and list(control.settings.privacy) == ["bed"]
