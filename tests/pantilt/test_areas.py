"""Zones and privacy areas stick to the scene."""

import cv2
import numpy as np
import pytest

from edge.capture import simulated as sim
from edge.pantilt.mosaic.areas import AreaGeometry
from edge.pantilt.pose.geometry import Lens, Pose
from edge.pantilt.view import View
from edge.settings.areas import Area, Zone
from edge.settings.schema import Settings
from tests.support.following import PANE, Watch, room, watched

GEOMETRY = AreaGeometry(Lens.usual(180, 240))
WHOLE = [[0, 0], [1, 0], [1, 1], [0, 1]]


def carried(polygon, lens, start, end):
    """Where corners of the view at one pose truly are at another, in fractions."""
    return lens.positions(lens.rays(np.array(polygon) * lens.size, start), end) / lens.size


def test_a_zone_leaves_the_view_and_an_overlay_does_not():
    zone, overlay = Zone(polygon=PANE), Area(polygon=PANE, anchor="picture")
    scene, watch = room(sim.Turn(0, 15, seconds=1), sim.Turn(1.5, 65), seconds=4), Watch()
    registered = watch.run(scene, until=1.5)[-1]
    expected = carried(PANE, GEOMETRY.lens, Pose.facing(0, 0), Pose.facing(15, 0))
    assert registered.view.corners(zone) == pytest.approx(expected, abs=0.004)
    drawn = watch.registration.to_view(watch.registration.cover([zone])) > 127
    assert np.argwhere(drawn).mean(axis=0)[::-1] / (240, 180) == pytest.approx(
        expected.mean(axis=0), abs=0.01
    )
    assert watch.registration.share_in_view(zone) == 1
    registered = watch.run(scene, 1.5)[-1]
    assert watch.registration.share_in_view(zone) == 0
    assert not watch.registration.cover([zone], 4).any()
    assert not registered.view.cover([zone], 180, 240).any()
    assert watch.registration.to_view(watch.registration.cover([overlay]))[50:105, 135:200].all()


def test_a_zone_stays_put_when_the_lens_is_measured_anew():
    # One degree off is too little to mend, until the full turn fails to close.
    scene = room(sim.Turn(0, 120, seconds=3), sim.Turn(3.5, 360, seconds=7), seconds=11, fov_deg=62.8)
    watch = Watch()
    before = watch.run(scene, until=3.5)[-1].view
    settings = Settings.model_validate({"zones": {"pane": before.settings_for(PANE)}})
    watch.registration.configure(settings)
    after = watch.run(scene, 3.5)[-1].view
    assert after.yaw_deg - before.yaw_deg > 1
    assert after.corners(settings.zones["pane"]) == pytest.approx(np.array(PANE), abs=0.005)
    again = Watch(zones=settings.zones)
    again.registration.recall(watch.registration.remember())
    assert again.see(scene.frame(11)).view.corners(settings.zones["pane"]) == pytest.approx(
        np.array(PANE), abs=0.005
    )


def test_a_view_typed_in_for_unseen_ground_is_in_true_degrees():
    zones = {"far": {"polygon": PANE, "view": [80, 0]}}
    watch = watched(room(sim.Turn(0, 80, seconds=3), seconds=3.5, fov_deg=80), zones=zones)
    assert watch.registrations[-1].view.corners(watch.settings.zones["far"]) == pytest.approx(
        np.array(PANE), abs=0.03
    )


@pytest.mark.parametrize("polygon", [PANE, WHOLE])
@pytest.mark.parametrize("step", [(0, 0, 0, 0), (0.2, 2.8, 0.5, 0), (-1.2, 0.4, 0, 1), (0, 0.3, 0.1, -0.7)])
def test_a_polygon_drawn_on_any_view_comes_back(polygon, step):
    view = View.at(GEOMETRY, Pose.facing(0, 0).moved(np.array(step, float)))
    zone = Zone.model_validate(view.settings_for(polygon))
    assert view.corners(zone) == pytest.approx(np.array(polygon), abs=0.002)


@pytest.mark.parametrize("lens", [GEOMETRY.lens, Lens(180, 240, 120, -0.3)], ids=["usual", "fisheye"])
def test_the_cover_holds_every_pixel_of_the_area_from_any_pose(lens):
    chance, area = np.random.default_rng(0), Area(polygon=WHOLE, view=(40, 10))
    pixels = np.mgrid[0:180, 0:240][::-1].transpose(1, 2, 0) + 0.5
    for _ in range(60):
        pose = Pose.facing(chance.uniform(-180, 180), chance.uniform(-60, 60), chance.uniform(1, 3))
        truth = lens.contains(lens.positions(lens.rays(pixels, pose), Pose.facing(40, 10)))
        cover = View.at(AreaGeometry(lens), pose).cover([area], 180, 240) > 0
        assert cover[truth].all()
        assert cover.mean() < truth.mean() + 0.08


def test_the_cover_grows_with_the_blur():
    area, pose = Area(polygon=PANE), Pose.facing(5, 0)
    sharp, blurred = (View.at(GEOMETRY, pose, blur).cover([area], 360, 480) for blur in (0, 15))
    assert blurred[cv2.dilate(sharp, np.ones((1, 57), np.uint8)) > 0].all()


@pytest.fixture(scope="module")
def turned():
    return watched(room(sim.Turn(0, 380, seconds=7), seconds=7.5), privacy={"pane": {"polygon": PANE}})


def test_the_panorama_shows_a_full_turn_but_no_privacy_area(turned):
    panorama = turned.registration.panorama()
    luma = panorama.picture(longest=900)[0]
    (outline,) = panorama.outline(turned.settings.privacy["pane"])
    private = cv2.fillPoly(np.zeros_like(luma), [np.int32(outline * luma.shape[::-1])], 1)
    assert luma.shape[1] == 900
    assert private.any()
    assert not luma[private > 0].any()
    assert luma[len(luma) * 3 // 4].all()


def test_a_polygon_drawn_on_the_panorama_comes_back(turned):
    panorama, polygon = turned.registration.panorama(), [[0.7, 0.2], [0.95, 0.3], [0.8, 0.9]]
    (corners,) = panorama.corners(Zone.model_validate(panorama.settings_for(polygon)))
    assert corners == pytest.approx(np.array(polygon), abs=0.002)
    assert len(panorama.outline(Zone(polygon=WHOLE, view=(180, 0)))) == 2
    with pytest.raises(ValueError, match="Draw it as two"):
        panorama.settings_for([[0.1, 0.2], [0.7, 0.2], [0.4, 0.9]])
