"""No picture of any kind shows a privacy area, whenever that was drawn."""

import io
import zipfile

import av
import cv2
import numpy as np

from edge.capture.simulated import Scene, Turn
from tests.support.page import Directed, decode, next_part, serving
from tests.support.waiting import until

# The doorway, through which the visitor comes.
AREA = [[0.05, 0.15], [0.45, 0.15], [0.45, 0.8], [0.05, 0.8]]
PRIVATE = {"privacy": {"door": {"polygon": AREA}}}


def brightest(picture, polygon=AREA):
    """Within the polygon, less the rim in which compression rings."""
    inside = np.zeros(picture.shape[:2], np.uint8)
    cv2.fillPoly(inside, [np.int32(np.array(polygon) * picture.shape[1::-1])], 255)
    return picture[cv2.erode(inside, np.ones((15, 15), np.uint8)) > 0].max()


def video(data):
    with av.open(io.BytesIO(data)) as container:
        return [frame.to_ndarray(format="bgr24") for frame in container.decode(video=0)]


def every_picture(site):
    """Each with the area's outline in it."""
    news, pictures = site.live("camera", "background", "mask", "panorama")
    yield pictures.pop("panorama"), (news["panorama"]["areas"] or [{"outline": AREA}])[0]["outline"]
    yield pictures.pop("mask")[..., 3], AREA
    with site.stream() as stream, stream.makefile("rb") as parts:
        pictures["stream"] = next_part(parts)
    name = site.ask("POST", "/api/clips").json["name"]
    paths = ["/still.jpg", "/still.jpg?overlay=1", f"/api/clips/{name}.jpg"]
    paths += [f"/api/events/{entry}.jpg" for entry in site.get("/api/history").json["pictured"]]
    with zipfile.ZipFile(io.BytesIO(site.get(f"/api/clips/{name}.zip").body)) as download:
        frames = video(download.read(f"{name}.mp4"))
    for picture in [
        *pictures.values(),
        *(decode(site.get(path).body) for path in paths),
        frames[0],
        frames[-1],
    ]:
        yield picture, AREA


def test_an_area_drawn_late_hides_the_past_too(tmp_path):
    stage = Directed()
    with serving(stage, tmp_path, "recording.enabled=true") as site:
        stage.enter()
        thumbnails = until(lambda: site.get("/api/history").json["pictured"], "a thumbnail")
        site.witness.wait_occupancy(True)
        assert sum(brightest(*shown) > 100 for shown in every_picture(site)) >= 10
        old = [clip["name"] for clip in site.get("/api/clips").json["clips"]]

        site.configure(PRIVATE)
        assert brightest(decode(site.get("/still.jpg").body)) < 16
        assert site.get(f"/api/events/{thumbnails[0]}.jpg").status == 404
        for suffix in ("mp4", "jpg", "zip"):
            assert {site.get(f"/api/clips/{name}.{suffix}").status for name in old} == {403}
        site.ask("POST", "/api/commands/clear")
        until(lambda: site.get("/api/history").json["pictured"], "a new thumbnail")
        site.witness.wait_frames(3)
        assert max(brightest(*shown) for shown in every_picture(site)) < 16

        site.configure({"privacy": {"door": None}})
        assert {site.get(f"/api/clips/{name}.mp4").status for name in old} == {200}


def test_nothing_is_shown_while_the_camera_does_not_know_where_it_points(tmp_path):
    stage = Directed()
    with serving(stage, tmp_path, "recording.enabled=true", f"privacy.door.polygon={AREA}") as site:
        site.witness.wait_frames(5)
        stage.play(Scene(Turn(0, yaw_deg=120, seconds=0)))
        until(lambda: site.get("/still.jpg").status == 503, "the still to be withheld")
        news, pictures = site.live("camera", "background", "mask", "panorama")
        assert news["withheld"] and not pictures
        site.witness.wait_frames(3)
        name = site.ask("POST", "/api/clips").json["name"]
        with site.stream() as stream, stream.makefile("rb") as parts:
            for picture in (next_part(parts), video(site.get(f"/api/clips/{name}.mp4").body)[-1]):
                assert picture[: len(picture) // 3].max() < 16
        event = until(lambda: site.get("/api/history").json["events"], "an event")[0]
        assert site.get(f"/api/events/{event['id']}.jpg").status == 404
