"""The pose of a camera that moves, and the ground under it."""

import math
import tracemalloc

import cv2
import numpy as np
import pytest

from edge.capture import simulated as sim
from edge.capture.simulated.part import Part
from edge.pantilt.pose.geometry import Lens, lattice
from tests.support.following import PANE, Watch, room, watched

SAME_GROUND = 5
"""Mean grey levels between two sights of the same ground. A pixel's slip gives more."""


class Clock(Part):
    def spoil(self, t, picture, chance):
        picture[4:22, 4:150] = 0
        cv2.putText(picture, f"2026-03-14 21:00:{int(t):02d}", (6, 18), 0, 0.38, (255, 255, 255))


class Letterbox(Part):
    def spoil(self, t, picture, chance):
        picture[:20] = picture[-20:] = 0


class Barrel(Part):
    lens = Lens(180, 240, 150, -0.2)

    def spoil(self, t, picture, chance):
        pinhole = Lens(180, 240, 120 / math.tan(math.radians(52)))
        sources = pinhole.positions(self.lens.rays(lattice(np.arange(240) + 0.5, np.arange(180) + 0.5)))
        picture[:] = cv2.remap(picture, np.float32(sources - 0.5), None, cv2.INTER_LINEAR)


THERE_AND_BACK = sim.Turn(0.2, 50, 8, seconds=2), sim.Turn(2.5, -50, -8, seconds=2)


@pytest.mark.parametrize(
    "parts",
    [
        THERE_AND_BACK,
        (*THERE_AND_BACK, Clock()),
        (*THERE_AND_BACK, sim.Person(at=0, place=sim.NEAR).walk(sim.MIDDLE)),
        (*THERE_AND_BACK, sim.LightsOff(1, 3)),
        (*THERE_AND_BACK, sim.Rain(0, 9)),
        (sim.Shake(0.2, 4),),
        (sim.Turn(0.2, 10, zoom=2.5), sim.Turn(2.5, -10, zoom=0.4)),
    ],
    ids=["plain", "clock", "person", "light switch", "rain", "shake", "zoom"],
)
def test_the_pose_is_followed_and_comes_home(parts):
    scene = room(*parts, seconds=5.5)
    watch = watched(scene)
    assert np.percentile(watch.errors(scene), 95) < 0.3
    assert {registered.tracking for registered in watch.registrations} == {"ok"}
    view = watch.registrations[-1].view
    assert (view.yaw_deg, view.pitch_deg, view.zoom) == (0, 0, 1)


@pytest.mark.parametrize("extra", [(), (Letterbox(),)], ids=["plain", "letterbox"])
def test_ground_is_found_as_it_was_left(extra):
    watch = watched(room(*THERE_AND_BACK, *extra, seconds=5))
    assert max(watch.differences) < SAME_GROUND
    assert watch.known_share > 0.99
    assert sum(registered.revised is not None for registered in watch.registrations) == 1


def test_a_shake_costs_no_revision_and_ends_on_the_identity():
    registrations = watched(room(sim.Shake(0.2, 2, degrees=1.5), seconds=3)).registrations
    assert any(registered.warped for registered in registrations)
    assert not any(registered.revised for registered in registrations)
    assert not registrations[-1].warped


def test_the_pose_settles_when_the_head_stops():
    registrations = watched(room(sim.Turn(0, 17, 3, seconds=1), seconds=4, noise=5)).registrations[20:]
    assert (
        len(
            {
                (registered.view, registered.origin, registered.layout, registered.speed)
                for registered in registrations
            }
        )
        == 1
    )


def test_a_slow_creep_is_noticed():
    scene = room(sim.Turn(0, 2, seconds=40), seconds=42, fps=2)
    assert watched(scene).errors(scene).max() < 0.5


def test_two_frames_a_second_are_enough():
    scene = room(sim.Turn(0.5, 90, seconds=5), seconds=7, fps=2)
    assert watched(scene).errors(scene).max() < 0.3


@pytest.mark.parametrize("fov_deg", [40, 88])
def test_the_lens_is_measured(fov_deg):
    scene = room(sim.Turn(0, 40), seconds=2.5, fov_deg=fov_deg)
    view = watched(scene).registrations[-1].view
    assert view.lens_deg == pytest.approx(fov_deg, rel=0.025)
    assert view.yaw_deg == pytest.approx(40, rel=0.025)


def test_barrel_distortion_is_measured():
    watch = watched(room(Barrel(), *THERE_AND_BACK, seconds=4, fov_deg=104))
    assert watch.registrations[-1].view.geometry.lens.bend == pytest.approx(-0.2, abs=0.03)
    assert max(watch.differences[-15:]) < SAME_GROUND


def test_a_full_turn_closes_even_when_the_camera_looks_down():
    scene = room(sim.Turn(0, 400, seconds=8), seconds=8.5, fov_deg=66, tilt_deg=35)
    watch = watched(scene)
    assert watch.errors(scene, tilt_deg=35)[-1] < 0.3
    assert max(watch.differences[-10:]) < SAME_GROUND
    assert watch.known_share > 0.95
    assert watch.registrations[-1].seen.size < 1.8 * 180 * 240
    assert (
        0
        <= watch.registration.to_window(np.array([[140.0, 100]]))[0, 0]
        < watch.registrations[-1].seen.shape[1]
    )


def test_a_view_straight_down_is_whole():
    scene = room(sim.Turn(0, 90), sim.Turn(2, pitch_deg=85, seconds=3), seconds=5.5)
    watch = watched(scene)
    back = watch.registration.to_view(watch.registrations[-1].picture[0])
    assert watch.errors(scene)[-1] < 0.5
    assert cv2.absdiff(back, watch.reduce(scene.frame(5.4))[0]).mean() < SAME_GROUND


def test_positions_keep_their_ground_through_a_revision():
    scene, watch = room(sim.Turn(0, 25), seconds=2.5, fov_deg=80), Watch()
    spot = np.array([[200.0, 70.0]])
    for frame in scene:
        if revised := watch.see(frame).revised:
            spot = revised(spot)
    lens = Lens(180, 240, 120 / math.tan(math.radians(40)))
    aside = math.atan(80 / lens.focal) - math.radians(25)
    assert any(registered.revised for registered in watch.registrations)
    assert watch.registration.to_fractions(spot)[0, 0] * 240 == pytest.approx(
        120 + lens.focal * math.tan(aside), abs=1
    )


def test_leaving_the_flat_mosaic_takes_little_memory():
    scene, watch = room(sim.Turn(0.5, 45), seconds=2.5, width=320, height=240, tilt_deg=11), Watch(240, 320)
    frames = list(scene)
    Watch(240, 320).run(scene)  # Loading kernels takes memory too.
    tracemalloc.start()
    try:
        assert [frame for frame in frames if watch.see(frame).revised]
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def test_memory_stays_under_the_cap_and_a_zone_keeps_its_ground():
    scene = room(sim.Turn(0, 200, seconds=4), sim.Turn(4, -200, seconds=0), seconds=4.5)
    watch = Watch(model_bytes=100, pantilt={"memory_mb": 8}, zones={"pane": {"polygon": PANE}})
    sizes = []
    for frame in scene:
        watch.see(frame)
        sizes.append(watch.registration.nbytes)
    assert 7e6 < max(sizes) <= 8e6
    assert watch.known_share > 0.99
    assert watch.differences[-1] < SAME_GROUND
