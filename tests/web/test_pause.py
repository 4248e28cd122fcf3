"""While pictures are paused, none is shown, sent or recorded, and detection goes on."""

import pytest

from edge.capture.simulated import MIDDLE, Person, Scene
from edge.errors import InputError
from edge.pipeline.pipeline import Pipeline
from edge.service.changes import CHANGES_FILE
from edge.settings.load import load_settings, read_layers
from edge.settings.remote import Stack
from edge.settings.schema import Settings
from tests.mqtt.test_output import online
from tests.support.broker import Broker
from tests.support.page import next_part, serving
from tests.support.stage import Stage
from tests.support.waiting import until
from tests.web.test_privacy import video

EVERYTHING = "recording.enabled=true", "mqtt.snapshots=true", "occupancy.clear_after_s=0"
PAUSE = "config/set/pictures.paused"


def test_a_pause_stops_every_picture_and_empties_the_minute(tmp_path):
    stage = Stage()
    with Broker(tmp_path) as broker, serving(stage, tmp_path, *EVERYTHING, broker=broker) as site:
        listener = online(broker)
        stage.enter()
        until(lambda: listener.history("snapshot"))
        (alert,) = listener.events(event_type="occupancy_on")
        assert alert["clip_url"] == f"{site.url}?clip={alert['clip']}"
        paths = [f"/api/clips/{alert['clip']}.{suffix}" for suffix in ("mp4", "jpg", "zip")]
        paths += [f"/api/events/{alert['id']}.jpg", "/still.jpg"]
        until(lambda: {site.get(path).status for path in paths} == {200})

        assert listener.ask(PAUSE, "ON")["ok"]
        assert [site.get(path).status for path in paths] == [403, 403, 403, 404, 503]
        news, pictures = site.live("camera", "background", "mask", "panorama")
        assert news["paused"] and not pictures
        with site.stream() as stream, stream.makefile("rb") as parts:
            assert next_part(parts)[:160].max() < 16
        assert "paused" in listener.ask("command/snapshot")["error"]
        assert "paused" in site.ask("POST", "/api/clips").json["error"]
        stage.vanish()
        site.witness.wait_occupancy(False)
        stage.enter()
        unseen = until(lambda: listener.events(event_type="occupancy_on")[1:])[0]
        assert "clip" not in unseen

        before = stage.taken
        assert listener.ask(PAUSE, "OFF")["ok"]
        site.witness.wait_frames(20)
        assert {site.get(path).status for path in paths} == {200}
        assert site.get(f"/api/events/{unseen['id']}.jpg").status == 404
        assert [clip["name"] for clip in site.get("/api/clips").json["clips"]] == [alert["clip"]]
        assert len(listener.history("snapshot")) == 1
        name = site.ask("POST", "/api/clips").json["name"]
        assert len(video(site.get(f"/api/clips/{name}.mp4").body)) <= stage.taken - before + 1


def test_a_pause_outlasts_a_reset_a_restart_and_a_damaged_file(tmp_path):
    with serving(Stage(), tmp_path) as site:
        site.configure({"pictures": {"paused": True}})
        assert site.ask("POST", "/api/commands/reset_tuning").status == 200
    (tmp_path / CHANGES_FILE).write_text("{")
    with serving(Stage(), tmp_path) as site:
        assert site.get("/still.jpg").json["error"] == "pictures are paused"
        site.configure({"pictures": {"paused": False}})
        site.witness.control.call(lambda _: None).result()  # The loop has finished its frame.
        assert site.get("/still.jpg").status == 200
    with serving(Stage(), tmp_path) as site:
        assert site.get("/still.jpg").status == 200


def test_the_background_does_not_show_who_kept_still_during_a_pause():
    def red(pipeline):
        return (pipeline.background()[2] > 200).sum()

    person, shown = Person(at=-20, colour=(30, 30, 230)).walk(MIDDLE), {}
    occupied, empty = Scene(person, width=160, height=120), Scene(width=160, height=120)
    for paused in (False, True):
        pipeline = Pipeline(load_settings(None, [f"pictures.paused={str(paused).lower()}"]))
        for index in range(20):
            pipeline.process(occupied.frame(index / 10))
        pipeline.configure(Settings())
        restarted = Pipeline(Settings())
        restarted.recall(pipeline.remember(), 0)
        for each in pipeline, restarted:
            each.process(empty.frame(2))
            assert (each.background()[0] > 0).mean() > 0.7
        shown[paused] = red(pipeline), red(restarted)
    assert min(shown[False]) > 200 and max(shown[True]) < 20


def test_the_switch_cannot_lift_the_files_pause(tmp_path):
    (file := tmp_path / "config.toml").write_text("[pictures]\npaused = true\n")
    stack = Stack.local(read_layers(file, []))
    for word in (False, "off", 0):
        with pytest.raises(InputError, match="own file"):
            stack.patched({"pictures": {"paused": word}})
    for patch in ({"pictures": None}, {"pictures": {"paused": None}}):
        assert stack.patched(patch).settings.pictures.paused
    lifted = Stack.local(read_layers(None, [])).patched({"pictures": {"paused": False}})
    assert stack.restored(lifted.records()).settings.pictures.paused
