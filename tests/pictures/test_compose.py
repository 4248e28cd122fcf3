from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from edge.frame import Frame
from edge.occupancy.events import Report, TrackView, ZoneState
from edge.outputs.pictures import encode_jpeg, frame_of, make_picture
from edge.outputs.pictures.film import Film
from edge.outputs.pictures.overlays import AMBER, BLUE, GREEN, GREY, clock
from edge.pantilt.view import View
from edge.settings.schema import Settings
from tests.support.videos import chart, quarters

SQUARE = [(0.25, 0.25), (0.75, 0.25), (0.75, 0.75), (0.25, 0.75)]
REPORT = Report(
    t=1,
    events=(),
    zones={"all": ZoneState()},
    tamper=False,
    dark=False,
    tracking="ok",
    view=View(),
    tracks=(),
    rejections=(),
)


def flat(y=120, u=128, v=128, rows=240, columns=320):
    return frame_of(np.stack([np.full((rows, columns), level, np.uint8) for level in (y, u, v)]))


def plain(frame, settings=None, **how):
    return make_picture(frame, REPORT, settings or Settings(), layers=(), **how)


def test_colours_and_ranges():
    assert plain(flat(76, 85, 255))[0, 0].tolist() == pytest.approx([0, 0, 255], abs=1)
    assert plain(replace(flat(81, 90, 240), full_range=False))[0, 0].tolist() == pytest.approx(
        [0, 0, 255], abs=2
    )
    assert plain(Frame(flat(235).y, None, None, 0, full_range=False))[0, 0].tolist() == [255] * 3


def test_a_picture_shrinks_but_never_grows_and_leaves_the_frame_alone():
    frame = replace(flat(), full_range=False)
    assert plain(frame, max_width=160).shape == (120, 160, 3)
    assert make_picture(frame, REPORT, Settings(), max_width=999).shape == (240, 320, 3)
    assert (frame.y == 120).all()


@pytest.mark.parametrize("anchor", ["scene", "picture"])
@pytest.mark.parametrize("max_width", [None, 201, 40])
@pytest.mark.parametrize("subsampling", [1, 2, 4])
def test_nothing_in_a_privacy_area_changes_the_picture(anchor, max_width, subsampling):
    polygon = [(0.213, 0.31), (0.771, 0.17), (0.52, 0.893)]
    settings = Settings(privacy={"bed": {"polygon": polygon, "anchor": anchor}})
    inside = np.zeros((240, 320), np.uint8)
    cv2.fillPoly(inside, [np.int32((np.array(polygon) * (320, 240) - 0.5) * 16)], 255, shift=4)
    colour = cv2.resize(inside, None, fx=1 / subsampling, fy=1 / subsampling, interpolation=cv2.INTER_AREA)
    empty = Frame(flat().y, np.full_like(colour, 100), np.full_like(colour, 100), 0)
    secret = Frame(empty.y | inside, cv2.add(empty.u, colour), cv2.add(empty.v, colour), 0)
    picture = plain(secret, settings, max_width=max_width, mask=inside)
    assert np.array_equal(picture, plain(empty, settings, max_width=max_width))
    assert picture[len(picture) // 2, picture.shape[1] // 2].tolist() == [0, 0, 0]
    assert picture[0, 0].any()


@pytest.mark.parametrize(("anchor", "withheld"), [("scene", True), ("picture", False), (None, False)])
def test_an_unsure_pose_withholds_only_pictures_that_could_show_too_much(anchor, withheld):
    settings = Settings(privacy={"bed": {"polygon": SQUARE, "anchor": anchor}} if anchor else {})
    report = replace(REPORT, view=replace(REPORT.view, sure=False), tracking="lost")
    assert (make_picture(flat(), report, settings) is None) == withheld


@pytest.mark.parametrize(
    ("state", "colour"),
    [
        (ZoneState(), BLUE),
        (ZoneState(motion=True), AMBER),
        (ZoneState(occupancy=True, motion=True), GREEN),
        (ZoneState(occupancy=True, available=False), GREY),
    ],
)
def test_a_zone_is_coloured_by_its_state(state, colour):
    settings = Settings(zones={"Küche": {"polygon": SQUARE}})
    picture = make_picture(
        flat(columns=720), replace(REPORT, zones={"Küche": state}), settings, layers=["zones"]
    )
    assert picture[180, 360].tolist() == pytest.approx(colour, abs=3)
    assert picture[200, 360].tolist() == [120] * 3


def test_each_layer_draws_in_its_own_place():
    report = replace(REPORT, tracks=(TrackView(1, (0.5, 0.25, 0.75, 0.5), True, 5),), tamper=True)

    def changed(top=0, **how):
        return cv2.boundingRect(
            cv2.absdiff(make_picture(flat(), report, Settings(), **how)[..., 1], flat().y)[top:]
        )

    x, y, _, height = changed(layers=["tracks"])
    assert (x, y + height) == (160, 121) and y < 60, "the label stands on the box"
    assert changed(top=61, layers=["tracks"]) == (160, 0, 81, 60)
    assert changed(layers=["status"])[1] > 215
    assert changed(layers=(), mask=np.pad(np.full((60, 80), 255, np.uint8), ((0, 60), (80, 0)))) == (
        160,
        0,
        160,
        120,
    )


def test_jpeg():
    decoded = cv2.imdecode(np.frombuffer(encode_jpeg(chart()), np.uint8), cv2.IMREAD_COLOR)
    assert abs(quarters(decoded) - quarters(chart())).max() <= 4


def test_a_film_keeps_times_and_takes_any_size(tmp_path):
    film = Film(tmp_path / "a.mp4", 65, 47, 10)
    for t, size in ((0, (65, 47)), (0.1, (65, 47)), (2.5, (128, 96))):
        film.add(chart(*size), t)
    film.close()
    with av.open(tmp_path / "a.mp4") as container:
        frames = list(container.decode())
    assert [(frame.time, frame.width, frame.height) for frame in frames] == [
        (t, 66, 48) for t in (0, 0.1, 2.5)
    ]
    assert abs(quarters(frames[2].to_ndarray(format="bgr24")) - quarters(chart())).max() <= 10


def test_clock():
    assert [clock(t) for t in (0, 59.96, 754.32, 3723)] == ["0:00.0", "1:00.0", "12:34.3", "1:02:03.0"]
