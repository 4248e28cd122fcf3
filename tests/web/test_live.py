"""The stream, health and metrics, and what viewers cost."""

from contextlib import ExitStack

import pytest

from edge.outputs.web import live
from edge.outputs.web.studio import MAX_VIEWERS
from tests.support.page import decode, next_part, serving
from tests.support.stage import Stage
from tests.support.waiting import until


@pytest.fixture
def stage():
    return Stage()


@pytest.fixture
def site(stage, tmp_path):
    with serving(stage, tmp_path) as site:
        yield site


def test_nothing_is_encoded_for_nobody_and_once_for_everybody(site):
    site.witness.wait_frames(3)
    assert site.metric("live_pictures_total") == 0
    before = len(site.witness.times)
    with ExitStack() as stack:
        streams = [stack.enter_context(stack.enter_context(site.stream()).makefile("rb")) for _ in range(4)]
        shapes = {next_part(stream).shape for _ in range(5) for stream in streams}
    assert shapes == {(240, 320, 3)}
    until(lambda: site.metric("viewers") == 0, "the viewers to be gone")
    encoded = site.metric("live_pictures_total")
    assert 0 < encoded <= len(site.witness.times) - before + 2
    site.witness.wait_frames(3)
    assert site.metric("live_pictures_total") == encoded


def test_a_stalled_viewer_holds_nothing_up_and_is_dropped(site, monkeypatch):
    monkeypatch.setattr(live, "STALLED_S", 0.3)
    monkeypatch.setattr(live, "_SEND_BUFFER", 4096)
    with site.stream() as stalled:
        assert stalled.recv(12).endswith(b"200")
        until(lambda: site.metric("viewers") == 0, "the viewer to be dropped")
        site.witness.wait_frames(2)


def test_the_stream_does_not_stay_on_the_last_picture_of_a_lost_camera(site, stage):
    with site.stream() as caller, caller.makefile("rb") as stream:
        assert next_part(stream).mean() > 50
        stage.plugged_in = False
        until(lambda: next_part(stream).mean() < 5, "a blank picture")
        stage.plugged_in = True
        until(lambda: next_part(stream).mean() > 50, "the room")


def test_nothing_passes_for_live_while_detection_hangs(site, monkeypatch):
    site.witness.flowing.clear()
    site.witness.held.wait()
    monkeypatch.setattr("edge.outputs.web.site.STUCK_S", 0)
    news, pictures = site.live("camera", "mask")
    assert (news["state"]["camera"], news["state"]["zones"], pictures) == ("stuck", {}, {})
    assert site.get("/still.jpg").status == site.get("/health").status == 503
    with site.stream() as caller, caller.makefile("rb") as stream:
        assert next_part(stream).mean() < 5


def test_one_viewer_too_many_is_told_the_limit(site):
    with ExitStack() as stack:
        for _ in range(MAX_VIEWERS):
            assert stack.enter_context(site.stream()).recv(12).endswith(b"200")
        reply = site.get("/stream.mjpg")
    assert reply.status == 503
    assert str(MAX_VIEWERS) in reply.json["error"]


def test_health_metrics_and_the_still_follow_the_room_and_the_camera(site, stage):
    assert site.get("/health").json == {"ok": True, "camera": "ok", "tracking": "ok"}
    stage.enter()
    until(lambda: site.metric('zone_occupied{zone="all"}') == 1, "occupancy")
    until(lambda: b'events_total{type="occupancy",state="on"} 1' in site.get("/metrics").body, "the count")
    news, pictures = site.live("camera", "mask", "background")
    left, top, right, bottom = next(track["box"] for track in news["view"]["tracks"] if track["confirmed"])
    rows, columns = pictures["mask"].shape[:2]
    box = slice(int(top * rows), int(bottom * rows)), slice(int(left * columns), int(right * columns))
    assert pictures["mask"][box][..., 3].mean() > 50 > pictures["mask"][..., 3].mean()
    assert decode(site.get("/still.jpg?overlay=1").body).shape == pictures["camera"].shape

    stage.plugged_in = False
    until(lambda: site.get("/health").status == 503, "the loss")
    assert site.get("/still.jpg").status == 503
    assert site.live("camera", "mask", "panorama")[1] == {}
    site.configure({"occupancy": {"sensitivity": 60}})
