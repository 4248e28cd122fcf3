"""No disturbance raises an alert in an empty room, or loses someone who sits still through it."""

import cv2
import numpy as np
import pytest

from edge.capture import simulated as sim
from tests.support.watching import Watch, assert_follows

# Each strikes at the given time, and is over within eight seconds.
DISTURBANCES = {
    "light switch": lambda t: sim.LightsOff(t, t + 6),
    "deep light switch": lambda t: sim.LightsOff(t, t + 6, level=0.15),
    "lamp": lambda t: sim.Lamp(t, t + 5),
    "infrared": lambda t: sim.Infrared(t, t + 6),
    "clouds": lambda t: sim.Clouds(t, t + 8),
    "headlights": sim.Headlights,
    "rain": lambda t: sim.Rain(t, t + 6),
    "insect": lambda t: sim.Insect(t, t + 1.5),
    "damaged frames": lambda t: sim.Damage(t, t + 1.5),
    "shake": lambda t: sim.Shake(t, t + 4),
    "nudge": lambda t: sim.Turn(t, yaw_deg=2, pitch_deg=1, seconds=0.2),
}
QUICK = {"clear_after_s": 3}


def visit(disturb, method="hybrid", **camera):
    visitor = sim.Person(at=15).walk(sim.SOFA).sit()
    seated = visitor.now
    visitor.wait(12).leave()
    scene = sim.Scene(visitor, *disturb(6, seated + 3), seconds=visitor.now + 6, **camera)
    watch = Watch(scene, occupancy=QUICK, detector={"method": method})
    seen = scene.visits()
    assert_follows(watch, seen[0][0], seen[-1][1], QUICK["clear_after_s"])
    assert watch.events("tamper") == []
    return watch


@pytest.mark.parametrize("name", DISTURBANCES)
def test_only_the_visit_is_reported(name):
    visit(lambda *times: map(DISTURBANCES[name], times))


@pytest.mark.parametrize("method", ["sigma-delta", "vibe-reduced", "vibe"])
def test_every_core_method_holds_a_sitter_through_a_light_switch(method):
    visit(lambda *times: map(DISTURBANCES["light switch"], times), method, seed=1)


def test_dusk():
    visit(lambda *_: [sim.Dusk(2, 30, 0.2)])


def test_someone_who_leaves_under_infrared_is_let_go():
    visit(lambda _, seated: [sim.Infrared(seated, 1000)])


@pytest.mark.parametrize("camera", [{"fps": 2}, {"fps": 25, "width": 160, "height": 120}])
def test_the_same_defaults_serve_other_rates_and_sizes(camera):
    visit(lambda *times: map(DISTURBANCES["light switch"], times), **camera)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("light switch", "the light was switched"),
        ("rain", "rain or snow"),
        ("insect", "gone before confirm_after_s"),
        ("damaged frames", "a sudden change, passed over in case the frame was damaged"),
    ],
)
def test_a_rejection_says_why(name, reason):
    assert reason in Watch(sim.Scene(DISTURBANCES[name](6), seconds=9)).rejections


def test_a_picture_whose_lower_part_was_lost_is_passed_over():
    def broken(frame):
        if 4 <= frame.t < 6:
            frame.y[100:] = frame.y[99]
        return frame

    watch = Watch(map(broken, sim.Scene(seconds=8)))
    assert watch.rejections == {"part of the frame was lost on its way"}
    assert {report.view.sure for report in watch.reports if report.t < 4} == {True}
    assert {report.view.sure for report in watch.reports if 4 <= report.t < 6} == {False}
    assert watch.spells() == []


def test_a_quiet_room_has_nothing_to_say():
    watch = Watch(sim.Scene(seconds=5))
    assert watch.rejections == set()
    assert not any(report.events for report in watch.reports)


@pytest.mark.parametrize("fade_s", [1, 4])
def test_hard_sunlight_that_fades_in_and_out_is_no_occupant(fade_s):
    panes = np.zeros((240, 320), np.float32)
    for x in (40, 100, 160):
        cv2.fillPoly(panes, [np.int32([[x, 40], [x + 45, 50], [x + 75, 150], [x + 25, 140]])], 1)
    panes *= np.linspace(0.6, 1.4, 320)

    def sunlit(frame):
        strength = np.interp(frame.t, [8, 8 + fade_s, 20, 20 + fade_s], [0, 1, 1, 0])
        frame.y[:] = np.minimum(0.7 * frame.y * (1 + strength * panes), 255)
        return frame

    assert Watch(map(sunlit, sim.Scene(seconds=27))).spells() == []
