"""A picture leaves only while every privacy area is known to lie on the ground that it was drawn on."""

from dataclasses import replace
from itertools import count

import cv2
import numpy as np
import pytest

from edge.capture import simulated as sim
from edge.capture.source import flip, turn
from edge.kernels.reduce import working_shape
from edge.outputs.pictures import make_picture
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings
from tests.support.following import PANE
from tests.support.secret import PRIVATE, facing, room_with_window, shows_window
from tests.support.watching import between

OVERLAY = {"privacy": {"pane": {"polygon": PANE, "anchor": "picture"}}}
OFF = {"pantilt": {"enabled": False}}
SHOWN, WITHHELD = ("ok", True), ("check_zones", False)


class Camera:
    """A pipeline, every picture of which is searched for the window."""

    def __init__(self, memory=None, **settings):
        self.settings, self._times = Settings(**settings), count(0, 0.25)
        self.pipeline = Pipeline(self.settings)
        self.pipeline.recall(memory or {}, 1)

    def restarted(self, **settings):
        return Camera(self.pipeline.remember(), **settings)

    def configure(self, **settings):
        self.settings = Settings(**settings)
        self.pipeline.configure(self.settings)

    def see(self, *frames):
        """`tracking` after the last frame, and whether its picture may leave."""
        for frame in frames:
            self.report = self.pipeline.process(replace(frame, t=next(self._times)))
            picture = make_picture(frame, self.report, self.settings, layers=())
            assert picture is None or not self.settings.privacy or not shows_window(picture), self.report.t
        return self.report.tracking, picture is not None


def at_home(**settings):
    camera = Camera(**settings)
    assert camera.see(*[facing(0)] * 3) == SHOWN
    return camera


def each_plane(frame, change):
    return replace(frame, y=change(frame.y), u=change(frame.u), v=change(frame.v))


def widescreen(frame):
    return each_plane(frame, lambda plane: plane[len(plane) // 8 : -len(plane) // 8])


def scaled(frame, across, down):
    return each_plane(frame, lambda plane: cv2.resize(plane, None, fx=across, fy=down))


def test_the_window_shows_where_no_area_covers_it():
    assert shows_window(make_picture(facing(0), at_home().report, Settings()))


@pytest.mark.parametrize("areas", [PRIVATE, OVERLAY, PRIVATE | OFF], ids=["scene", "picture", "not followed"])
@pytest.mark.parametrize(
    ("source", "frame"),
    [
        ({"rotate": 90}, turn(facing(0), 1)),
        ({"rotate": 180}, turn(facing(0), 2)),
        ({"flip_horizontal": True}, flip(facing(0), True, False)),
        ({"flip_vertical": True}, flip(facing(0), False, True)),
        ({}, turn(facing(0), 3)),
        ({}, widescreen(facing(0))),
    ],
    ids=["90", "180", "mirrored", "upside down", "turned by the camera", "16:9"],
)
def test_another_framing_withholds_pictures_through_restarts_until_it_is_undone(areas, source, frame):
    camera = at_home(**areas)
    for _ in range(2):
        camera = camera.restarted(source=source, **areas)
        assert camera.see(frame) == camera.see(frame, frame) == WITHHELD
        assert not camera.pipeline.panorama().picture()[0].any()
    assert camera.restarted(**areas).see(facing(0)) == SHOWN


@pytest.mark.parametrize("areas", [PRIVATE, OVERLAY], ids=["scene", "picture"])
def test_a_stream_that_changes_its_proportions_is_withheld_until_it_changes_back(areas):
    camera = at_home(**areas)
    assert camera.see(widescreen(facing(0))) == camera.see(*[widescreen(facing(0))] * 50) == WITHHELD
    assert camera.see(facing(0)) == SHOWN


def test_confirming_makes_the_new_framing_home():
    camera, wide = at_home(**PRIVATE), widescreen(facing(120))
    assert camera.see(wide) == WITHHELD
    camera.pipeline.confirm_zones()
    assert camera.see(wide) == camera.restarted(**PRIVATE).see(wide) == SHOWN
    assert camera.see(facing(0)) == WITHHELD


@pytest.mark.parametrize(("across", "down"), [(2, 2), (6, 6), (0.5, 0.5), (4 / 3, 1), (1, 1.1)])
def test_the_same_view_in_other_pixels_keeps_its_areas(across, down):
    camera, frame = at_home(**PRIVATE), scaled(facing(0), across, down)
    assert camera.restarted(**PRIVATE).see(frame) == camera.see(frame) == SHOWN


def sized(longest):
    return {"detector": {"working_size": longest}}


def large(yaw_deg):
    """Four times the size, with a grain that no enlarged keyframe has."""
    frame = scaled(facing(yaw_deg), 4, 4)
    return replace(
        frame, y=cv2.add(frame.y, np.random.default_rng(0).integers(0, 9, frame.y.shape, np.uint8))
    )


@pytest.mark.parametrize(("before", "after"), [(400, 1000), (400, 200), (1000, 400)])
@pytest.mark.parametrize(("following", "yaw_deg"), [({}, 0), ({}, 20), (OFF, 0)])
def test_another_working_size_takes_effect_and_moves_no_area(before, after, following, yaw_deg):
    camera = Camera(**PRIVATE, **following, **sized(before))
    camera.see(large(0))
    name, frame = camera.pipeline.home.name, large(yaw_deg)
    camera = camera.restarted(**PRIVATE, **following, **sized(after))
    assert camera.see(*[frame] * 8) == SHOWN
    assert camera.pipeline.mask().shape == working_shape(*frame.shape, after)
    assert camera.report.view.yaw_deg == pytest.approx(yaw_deg, abs=1)
    assert not camera.report.zones["all"].motion
    camera = camera.restarted(**PRIVATE, **following, **sized(after))
    assert camera.see(*[large(0)] * 4) == SHOWN
    assert camera.report.view.yaw_deg == pytest.approx(0, abs=0.3)
    assert camera.pipeline.home.name == name


def test_a_reload_rescales_all_the_ground_that_a_head_has_seen():
    camera = Camera(**PRIVATE)
    camera.see(*map(large, [*range(0, 81, 4), 80, 80, 80]))
    turned = camera.report.view.yaw_deg
    camera.configure(**PRIVATE, **sized(1000))
    assert camera.see(*[large(80)] * 3) == SHOWN
    assert camera.pipeline.mask().shape == large(0).shape
    assert camera.report.view.yaw_deg == pytest.approx(turned, abs=0.1)
    assert camera.see(*map(large, [*range(80, -1, -8), 0, 0, 0])) == SHOWN
    assert camera.report.view.yaw_deg == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize("frame", [large(150), flip(large(0), True, False)], ids=["turned", "mirrored"])
def test_the_working_size_waits_until_the_home_view_is_found(frame):
    camera = Camera(**PRIVATE)
    camera.see(large(0))
    shape = camera.pipeline.mask().shape
    camera = camera.restarted(**PRIVATE, **sized(1000))
    assert camera.see(*[frame] * 50) == WITHHELD
    assert camera.pipeline.mask().shape == shape
    assert camera.see(*[large(0)] * 16) == SHOWN
    assert camera.pipeline.mask().shape == frame.shape


def test_a_wide_home_view_from_before_panoramas_were_seen_larger_is_enlarged():
    zones, frame = {"zones": PRIVATE["privacy"]}, scaled(facing(0), 1536 / 240, 432 / 180)
    camera = Camera(**zones, **sized(200))
    camera.see(frame)
    assert camera.pipeline.mask().shape == (108, 384)
    camera = camera.restarted(**zones)
    assert camera.see(*[frame] * 3) == SHOWN
    assert camera.pipeline.mask().shape == (216, 768)


def test_zones_need_checking_in_another_framing_and_without_areas_nothing_does():
    assert at_home(zones=PRIVATE["privacy"]).see(widescreen(facing(0))) == ("check_zones", True)
    assert at_home().see(widescreen(facing(0))) == SHOWN


def test_following_off_and_on_keeps_the_areas_and_the_sitter_of_a_turned_head():
    scene = room_with_window(sim.Turn(0.5, 20), sim.Person(at=3).walk(sim.SOFA).sit(60), seconds=18, fps=4)
    camera = Camera(**PRIVATE)
    camera.see(*between(scene, 0, 12))
    for start, settings in ((12, PRIVATE | OFF), (15, PRIVATE)):
        camera = camera.restarted(**settings)
        assert camera.see(*between(scene, start, start + 3)) == SHOWN
        assert camera.report.view.yaw_deg == pytest.approx(20, abs=1)
        assert camera.report.zones["all"].occupancy


def test_a_camera_that_is_not_followed_shows_nothing_while_it_is_turned():
    camera = at_home(**PRIVATE, **OFF)
    assert camera.see(*[facing(20)] * 60) == WITHHELD
    assert camera.report.view.yaw_deg == 0
    assert camera.restarted(**PRIVATE).see(facing(20)) == SHOWN
    assert camera.see(*[facing(0)] * 2) == SHOWN


def test_with_following_off_and_nothing_private_a_turn_goes_unnoticed():
    camera = at_home(zones=PRIVATE["privacy"], **OFF)
    assert camera.see(*[facing(20)] * 12) == SHOWN
    assert camera.report.view.yaw_deg == 0


@pytest.mark.parametrize("elsewhere", [facing(150), widescreen(facing(150))], ids=["turned", "16:9"])
def test_an_area_drawn_while_the_zones_need_checking_is_not_laid_on_the_old_view(elsewhere):
    zones = {"zones": PRIVATE["privacy"]}
    camera = at_home(**zones)
    assert camera.see(*[elsewhere] * 50) == ("check_zones", True)
    camera.configure(privacy={"other": {"polygon": [[0, 0], [0.2, 0], [0, 0.2]]}}, **zones)
    assert camera.see(*[facing(0)] * 12) == WITHHELD


@pytest.mark.parametrize(("across", "down"), [(0.7, 1), (1, 0.7)])
@pytest.mark.parametrize("marked_before", [True, False], ids=["new", "stored while squeezed"])
def test_areas_keep_their_ground_in_pixels_that_are_not_square(across, down, marked_before):
    def squeezed(yaw_deg, marked=True):
        return replace(scaled(facing(yaw_deg), across, down), pixel_aspect=down / across if marked else 1)

    camera = Camera(**PRIVATE)
    assert camera.see(*[squeezed(0, marked_before)] * 3) == SHOWN
    camera = camera.restarted(**PRIVATE)
    assert camera.see(*[squeezed(0)] * 3) == SHOWN
    assert camera.see(*map(squeezed, [1, 2, 3, 4, 4, 4, 4])) == SHOWN
    assert make_picture(squeezed(4), camera.report, camera.settings).shape[:2] == facing(0).y.shape
    rows, columns = camera.pipeline.mask().shape
    assert (abs(columns / rows - 4 / 3) < 0.02) == marked_before


def test_nor_is_one_drawn_after_a_turn_that_was_not_followed():
    camera = at_home(**OFF)
    camera.see(facing(20))
    camera.configure(privacy={"other": {"polygon": [[0, 0], [0.2, 0], [0, 0.2]]}}, **OFF)
    assert camera.see(*[facing(0)] * 12) == WITHHELD
    camera = at_home(**OFF)
    camera.configure(**PRIVATE, **OFF)
    assert camera.see(facing(0)) == SHOWN


@pytest.mark.parametrize("following", [{}, OFF], ids=["followed", "not followed"])
@pytest.mark.parametrize(
    "frame",
    [turn(facing(0), 2), flip(facing(0), True, False), scaled(widescreen(facing(0)), 1, 180 / 135)],
    ids=["180", "mirrored", "cropped and stretched"],
)
def test_a_camera_that_reframes_its_own_picture_at_the_same_size_uncovers_nothing(following, frame):
    camera = at_home(**PRIVATE, **following)
    assert (
        camera.restarted(**PRIVATE, **following).see(*[frame] * 50) == camera.see(*[frame] * 50) == WITHHELD
    )


def test_a_stretched_room_does_not_pass_for_the_same_outlines_in_another_light():
    camera, frame = Camera(**PRIVATE), sim.Scene(seed=4).frame(0)
    assert camera.see(frame, frame) == SHOWN
    assert camera.see(scaled(widescreen(frame), 1, 4 / 3)) == ("ok", False)


def test_a_mirrored_room_that_is_partly_symmetric_is_not_taken_for_itself():
    def symmetric_below(plane):
        plane, (rows, columns) = plane.copy(), plane.shape
        plane[rows * 4 // 5 :, columns // 2 :] = plane[rows * 4 // 5 :, : columns // 2][:, ::-1]
        return plane

    camera, frame = Camera(**PRIVATE), each_plane(facing(0), symmetric_below)
    assert camera.see(frame, frame) == SHOWN
    assert camera.see(*[flip(frame, True, False)] * 12) == ("lost", False)
