import math

import cv2
import numpy as np
import pytest

from edge.capture import open_source
from edge.capture import simulated as room
from edge.capture.gate import FrameGate
from edge.capture.simulated import SOFA, Person, Pet, Scene, Thing, Turn
from edge.settings.source import Source


def difference(a, b):
    return cv2.absdiff(a.y, b.y)


def test_a_seed_fixes_every_frame_in_whatever_order():
    def scene(seed):
        return Scene(Person().walk(SOFA), room.Rain(), Turn(0.5, 10), seconds=1.5, seed=seed)

    forward, backward = list(scene(0)), scene(0)
    assert all(np.array_equal(frame.y, backward.frame(frame.t).y) for frame in reversed(forward))
    assert difference(forward[0], scene(1).frame(0)).mean() > 1


def test_any_size_and_rate():
    frames = list(Scene(seconds=2, width=101, height=177, fps=2.5))
    assert [frame.t for frame in frames] == [0, 0.4, 0.8, 1.2, 1.6]
    assert (frames[0].y.shape, frames[0].u.shape) == ((177, 101), (89, 51))


def test_noise_is_fresh_in_each_frame_and_as_strong_as_asked():
    scene = Scene(noise=3)
    assert (scene.frame(0).y.astype(int) - scene.frame(0.1).y).std() == pytest.approx(
        3 * math.sqrt(2), rel=0.05
    )


@pytest.mark.parametrize("part", [Person().walk(SOFA), Pet().walk(SOFA), Thing()])
def test_the_mask_is_where_the_picture_changed(part):
    scene = Scene(part, noise=0)
    changed, mask = difference(scene.frame(3), Scene(noise=0).frame(3)), scene.mask(3)
    assert mask.sum() > 255 * 200
    assert (changed[mask > 0] > 2).mean() > 0.85
    beyond_the_shadow = cv2.dilate(mask, np.ones((41, 41), np.uint8)) == 0
    assert not changed[beyond_the_shadow].any()


def test_a_sitter_is_wholly_still_until_stirring():
    person = Person(0, SOFA, seated=True).wait(5).stir(2)
    scene = Scene(person, noise=0)
    assert not difference(scene.frame(0), scene.frame(5)).any()
    assert (difference(scene.frame(5), scene.frame(6)) > 20).sum() > 50
    assert not difference(scene.frame(5), scene.frame(person.now)).any()


def test_visits_are_of_people_who_come_and_go_by_the_door():
    person = Person(at=1).walk(SOFA).sit(2).leave()
    scene = Scene(person, Pet().walk(SOFA), seconds=person.now + 1, fps=4)
    ((first, last),) = scene.visits()
    assert 1 < first < 2
    assert person.now - 1.5 < last < person.now
    ((came, went),) = scene.visits([(0.5, 0), (1, 0), (1, 1), (0.5, 1)])
    assert first + 1 < came < went < last - 1


def test_a_thing_is_put_down_moved_and_taken():
    scene = Scene(Thing(1, 5, to=room.WINDOW, moved_at=2))
    assert not scene.mask(0.9).any()
    assert scene.mask(1).nonzero()[1].max() < scene.mask(4).nonzero()[1].min()
    assert not scene.mask(5).any()


@pytest.mark.parametrize(
    ("start", "yaw", "pitch", "zoom"), [(0, 20, 0, 1), (35, 15, 8, 1), (170, 20, -5, 1.3)]
)
def test_the_head_is_a_true_pinhole(start, yaw, pitch, zoom):
    scene = Scene(Turn(0, start, seconds=0), Turn(1, yaw, pitch, zoom), noise=0, tilt_deg=11)
    assert scene.pose(3) == room.Pose(start + yaw, pitch, zoom)

    def to_pixels(yaw, pitch, zoom):
        focal = zoom * 160 / math.tan(math.radians(31))
        pan, tilt = (cv2.Rodrigues(np.radians(axis))[0] for axis in ([0, -yaw, 0], [11 + pitch, 0, 0]))
        return np.array([[focal, 0, 159.5], [0, focal, 119.5], [0, 0, 1]]) @ tilt @ pan

    def error(homography):
        warped = cv2.warpPerspective(scene.frame(0).y, homography, (320, 240))
        shared = cv2.erode(warped, np.ones((5, 5), np.uint8)) > 0
        return cv2.absdiff(warped, scene.frame(3).y)[shared].mean()

    back = np.linalg.inv(to_pixels(start, 0, 1))
    exact = error(to_pixels(start + yaw, pitch, zoom) @ back)
    assert exact < 2
    assert all(exact < error(to_pixels(start + yaw + off, pitch, zoom) @ back) for off in (-0.05, 0.05))


def test_the_room_is_closed_and_textured_all_the_way_round():
    scene = Scene(Turn(0, 360, seconds=12), noise=0)
    for frame in map(scene.frame, range(12)):
        assert frame.y.min() > 0
        assert len(cv2.goodFeaturesToTrack(frame.y, 100, 0.02, 8)) > 20
    assert difference(scene.frame(0), scene.frame(12)).max() <= 1


@pytest.mark.parametrize(
    "part",
    [
        *(kind(1, 9) for kind in (room.LightsOff, room.Darkness, room.Lamp, room.Infrared, room.Clouds)),
        *(kind(1, 9) for kind in (room.Rain, room.Insect, room.Covered, room.Blinded, room.Defocused)),
        room.Damage(1, 9, share=1),
        room.Shake(1, 9),
        room.Headlights(2),
    ],
    ids=lambda part: type(part).__name__,
)
def test_a_disturbance_shows_only_while_it_lasts_and_is_nobody(part):
    scene, calm = Scene(part), Scene()
    assert (difference(scene.frame(3.5), calm.frame(3.5)) > 15).sum() > 50
    assert not any(difference(scene.frame(t), calm.frame(t)).any() for t in (0.9, 9))
    assert not scene.mask(3.5).any()


def test_dusk_fades_and_stays():
    scene = Scene(room.Dusk(0, 10, 0.2))
    bright, half, dim, later = (scene.frame(t).y.mean() for t in (0, 5, 10, 20))
    assert bright > half > dim == pytest.approx(later, abs=0.2) == pytest.approx(bright * 0.2, rel=0.1)


def test_the_demo_soon_has_a_visitor_and_repeats_for_ever():
    scene = room.demo_scene(160, 120, fps=2)
    assert scene.visits()[0][0] <= 1.5
    assert scene.pose(scene.seconds) == room.Pose()
    settings = Source(url="simulated", width=160, height=120, fps=2)
    first, again = (
        next(open_source(settings).frames(FrameGate(wanted=start.__le__)))
        for start in (5.0, 5.0 + scene.seconds)
    )
    assert again.t == first.t + scene.seconds
    assert np.array_equal(first.y, again.y)
    (last,) = open_source(settings, replay=True).frames(FrameGate(wanted=lambda _: False))
    assert last.t == scene.seconds - 0.5
