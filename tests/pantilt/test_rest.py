"""A camera at rest is never thought to move, whatever happens in front of it."""

import cv2
import numpy as np
import pytest

from edge.capture import simulated as sim
from edge.pantilt.pose import tracker
from tests.support.following import Watch, room, watched

DISTURBANCES = {
    "person close by": sim.Person(at=0, place=sim.NEAR).walk(sim.MIDDLE).walk(sim.NEAR),
    "lights off": sim.LightsOff(1, 4),
    "darkness": sim.Darkness(1, 4),
    "starts in darkness": sim.Darkness(0, 3),
    "infrared": sim.Infrared(1, 4),
    "headlights": sim.Headlights(1),
    "rain": sim.Rain(0, 5),
    "damaged frames": sim.Damage(1, 2),
    "covered": sim.Covered(1, 4),
    "blinded": sim.Blinded(1, 4),
    "defocused": sim.Defocused(1, 4),
}


def assert_never_moved(registrations, sure=True):
    assert {(s.tracking, s.speed, s.warped, s.afresh, s.origin) for s in registrations} == {
        ("ok", 0, False, False, (0, 0))
    }
    assert registrations[-1].view.sure == sure


@pytest.mark.parametrize("name", DISTURBANCES)
def test_a_disturbance_is_no_movement(name):
    assert_never_moved(watched(room(DISTURBANCES[name], seconds=6)).registrations)


def test_the_picture_is_handed_on_untouched():
    watch = Watch(176, 240)
    picture = watch.reduce(room(height=176).frame(0))
    registered = watch.place(picture, 0)
    assert registered.picture is picture
    assert registered.seen.all()
    assert registered.view_area == 176 * 240


def test_light_that_turns_every_edge_round_is_the_same_place():
    scene, watch = room(seconds=5), Watch()
    for frame in scene:
        picture = watch.reduce(frame)
        watch.place(255 - picture if frame.t > 1 else picture, frame.t)
    assert_never_moved(watch.registrations)


def test_a_patterned_thing_over_a_third_of_the_view_is_outvoted():
    coat = cv2.resize(np.random.default_rng(0).integers(0, 255, (30, 14), np.uint8), (80, 180))
    watch = Watch()
    for number, frame in enumerate(room(seconds=4)):
        picture = watch.reduce(frame)
        picture[0, :, 4 * number : 4 * number + 80] = coat
        watch.place(picture, frame.t)
    assert_never_moved(watch.registrations)


def test_pure_noise_is_no_evidence():
    watch, chance = watched(room(seconds=1)), np.random.default_rng(0)
    for number in range(10, 60):
        watch.place(chance.integers(0, 256, (3, 180, 240), np.uint8), number / 10)
    assert_never_moved(watch.registrations, sure=False)


def test_a_quiet_room_is_examined_seldom_and_has_nothing_new_to_store(monkeypatch):
    watch, scene, examined = Watch(), room(seconds=65, fps=2), []
    watch.run(scene, until=1)
    version, of = watch.registration.version, tracker.ImagePyramid.of
    monkeypatch.setattr(tracker.ImagePyramid, "of", lambda luma: examined.append(1) or of(luma))
    watch.run(scene, start=1)
    assert len(examined) == 2
    assert watch.registration.version == version


def test_switched_off_it_follows_nothing():
    assert_never_moved(
        watched(room(sim.Turn(0, 20, seconds=1), seconds=1.5), pantilt={"enabled": False}).registrations
    )


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (9, 400), (400, 11), (17, 23), (45, 61)])
def test_any_size_of_picture_is_taken(shape):
    watch, chance = Watch(*shape), np.random.default_rng(0)
    for t in range(16):
        coarse = chance.integers(0, 256, (5, 5), np.uint8)
        registered = watch.place(np.array([cv2.resize(coarse, shape[::-1])] * 3), t)
        assert watch.registration.to_view(registered.picture[0]).shape == shape
    assert watch.registration.panorama().picture().ndim == 3
    Watch(*shape).registration.recall(watch.registration.remember())
