"""Learning the head, looking and sweeping, in a closed loop with the pipeline."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from edge.capture import simulated as sim
from edge.head.contract import HeadError, Link
from edge.head.pilot import Errand
from edge.pantilt.pose.align import Match
from edge.pantilt.pose.evidence import Stillness
from edge.pantilt.pose.geometry import HOME, Lens, Pose
from edge.pantilt.pose.keyframes import KeyframeMap
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings
from tests.support.steering import Flight, random_head


def top_speed(flight):
    angles = np.array([(pose.yaw_deg, pose.pitch_deg) for pose in flight.poses])
    return np.abs(np.diff(angles, axis=0)).max() * flight.scene.fps


def pushed_s(flight, since):
    pairs = pairwise([*flight.aims, (np.inf, None)])
    return sum(min(aim.pan.seconds, later - t) for (t, aim), (later, _) in pairs if t >= since)


@pytest.mark.parametrize(("seed", "fov_deg"), [(0, 62), (2, 62), (5, 90)])
def test_the_first_look_learns_the_head_and_arrives_within_a_minute(seed, fov_deg):
    flight = Flight(random_head(seed), scene={"fov_deg": fov_deg})
    assert flight.errand((40, 8)) == ""
    assert flight.t < 60 and flight.miss_deg((40, 8)) < 1
    assert flight.errand((38, 7)) == "" and flight.miss_deg((38, 7)) < 1
    for axis, motor in zip(flight.pilot.rig.axes, flight.head.motors, strict=True):
        assert axis.response.reversed == (motor.deg_s < 0)
        assert axis.response.delay_s == pytest.approx(motor.lag_s, abs=0.1)
    assert not flight.events("occupancy")


def test_a_head_that_answers_slowly_still_arrives():
    flight = Flight(random_head(2), known=True)
    flight.link = Link(ready=True, shortest_s=0.3)
    for view in (20, 0), (21.5, 0), (19, 2):
        assert flight.errand(view) == "" and flight.miss_deg(view) < 1


def test_a_head_that_was_mounted_anew_is_learned_again():
    flight = Flight(random_head(1), known=True)
    flight.head.motors[0].deg_s *= -1
    assert flight.errand((30, 0)) == "" and flight.miss_deg((30, 0)) < 1
    assert flight.pilot.health[0] == "ok"


def test_nothing_moves_unasked():
    flight = Flight(random_head(0), sim.Person().walk(sim.WINDOW))
    flight.run(6)
    assert flight.events("occupancy") and not flight.aims


def test_a_sweep_fills_the_panorama_and_keeps_to_the_limits():
    limits = {"pan_range_deg": (-40, 55), "tilt_range_deg": (0, 0), "max_speed_deg_s": 20}
    flight = Flight(random_head(2), head=limits)
    assert flight.errand() == "" and flight.miss_deg((0, 0)) < 1
    pans = [pose.yaw_deg for pose in flight.poses]
    assert -41 < min(pans) < -35 and 50 < max(pans) < 56
    assert not any(pose.pitch_deg for pose in flight.poses) and top_speed(flight) < 21
    rows, columns = flight.pipeline.panorama().picture().shape[1:]
    assert columns > 2.3 * rows
    with pytest.raises(HeadError, match=r"pan of 7\d°; head.pan_range_deg is \[-40, 55\]"):
        flight.pilot.begin(Errand((70, 0)))


def test_a_speed_limit_that_the_head_cannot_keep_is_an_error():
    limits = {"max_speed_deg_s": 6, "tilt_range_deg": (0, 0)}
    assert "slowest pan is 12°/s" in Flight(
        sim.DrivenHead(sim.Motor(120, dead_band=0.09)), head=limits
    ).errand((9, 0))
    flight = Flight(sim.DrivenHead(sim.Motor(120, dead_band=0)), head=limits)
    assert flight.errand((9, 0)) == ""
    flight.poses.clear()
    assert flight.errand((-9, 0)) == "" and top_speed(flight) < 6.1


class OneSpeed(sim.Motor):
    def drive(self, t, effort):
        super().drive(t, float(np.sign(effort)))


@pytest.mark.parametrize(("deg_s", "refused"), [(55, False), (-90, True)])
def test_a_head_with_only_one_speed_is_learned_within_its_range(deg_s, refused):
    limits = {"pan_range_deg": (-20, 20), "tilt_range_deg": (0, 0)}
    flight = Flight(sim.DrivenHead(OneSpeed(deg_s)), head=limits)
    assert ("max_speed_deg_s" in flight.errand((5, 0))) == refused
    assert max(abs(pose.yaw_deg) for pose in flight.poses) < 20
    assert refused or flight.miss_deg((5, 0)) < 1


def test_a_stop_is_reported_and_not_pushed_against():
    flight = Flight(sim.DrivenHead(sim.Motor(stops=(-90, 20))), known=True)
    assert re.search("does not pan beyond (19|20)°", flight.errand((80, 0)))
    arrived = next(n for n, pose in enumerate(flight.poses) if pose.yaw_deg > 19) / flight.scene.fps
    assert flight.pilot.health[0] == "jammed" and pushed_s(flight, arrived) < 0.7
    assert flight.errand((0, 0)) == "" and flight.pilot.health[0] == "ok"


class Deaf(sim.Motor):
    def drive(self, t, effort):
        super().drive(t, effort * (t > 5))


def patrolling(motor):
    presets = {"left": {"view": (-20, 0)}, "right": {"view": (40, 0)}}
    head = {"mode": "patrol", "dwell_s": 2}
    return Flight(sim.DrivenHead(motor), known=True, scene={"fps": 5}, head=head, presets=presets)


def test_a_patrol_soon_goes_on_after_orders_that_were_lost():
    flight = patrolling(Deaf())
    flight.run(3)
    assert flight.pilot.health[0] == "jammed"
    flight.run(50)
    assert min(pose.yaw_deg for pose in flight.poses) < -18


def test_a_patrol_tries_a_real_stop_only_twice():
    flight, stalls = patrolling(sim.Motor(stops=(-90, 20))), 0
    while flight.t < 100:
        stuck = flight.pilot.rig.axes[0].stuck
        flight.step()
        stalls += flight.pilot.rig.axes[0].stuck and not stuck
    assert stalls == 2


class Servo(sim.Motor):
    """Its command runs on past the stop, and must come back before it moves again."""

    def angle(self, t):
        return min(self.command(t), 20)

    def command(self, t):
        return super().angle(t)


def test_a_servo_is_not_left_straining_at_a_stop():
    flight = Flight(sim.DrivenHead(servo := Servo()), known=True)
    flight.link = Link(ready=True, position=(1500, 1500))
    assert "at its stop" in flight.errand((80, 0))
    assert servo.command(flight.t) < 22
    assert flight.errand((0, 0)) == ""


def test_a_head_that_only_pans_says_so():
    flight = Flight(sim.DrivenHead(tilt=sim.Motor(0)), scene={"fps": 6})
    assert "set head.tilt_range_deg = [0, 0]" in flight.errand((20, 10))
    assert flight.poses[-1].yaw_deg == pytest.approx(20, abs=2)


def test_a_patrol_leaves_a_dead_head_alone():
    flight = Flight(sim.DrivenHead(sim.Motor(0), sim.Motor(0)), head={"mode": "patrol"}, scene={"fps": 4})
    flight.run(70)
    assert flight.pilot.health[0] == "jammed" and flight.aims[-1][0] < 40


@pytest.mark.parametrize("spoiler", [sim.Darkness(0.8), sim.Covered(0.8)])
def test_a_lost_picture_halts_the_head(spoiler):
    flight = Flight(sim.DrivenHead(), spoiler, known=True, head={"max_speed_deg_s": 15})
    assert flight.errand((110, 0))
    flight.run(flight.t + 2)
    assert flight.poses[-1] == flight.poses[-10] and flight.poses[-1].yaw_deg < 30
    assert flight.pilot.health[0] == "ok"


def test_a_later_look_takes_the_place_of_the_first():
    flight = Flight(sim.DrivenHead(), known=True)
    flight.pilot.begin(Errand((80, 0)))
    flight.run(0.6)
    flight.pilot.begin(Errand((-10, 0)))
    assert "later command" in flight.pilot.finished.pop()[1]
    flight.run(6)
    assert flight.pilot.finished.pop()[1] == "" and flight.miss_deg((-10, 0)) < 1


def bare_between(flight, left_deg, right_deg):
    def retouch(frame):
        pose, columns = flight.scene.pose(frame.t), frame.y.shape[1]
        aside = np.degrees(np.arctan(np.linspace(-0.6, 0.6, columns))) + pose.yaw_deg
        grain = np.random.default_rng(round(10 * frame.t)).normal(150, 2, frame.y.shape).astype(np.uint8)
        return replace(frame, y=np.where((left_deg < aside) & (aside < right_deg), grain, frame.y))

    flight.retouch = retouch


def test_a_bare_wall_does_not_lose_the_pose_but_shows_no_privacy_area():
    privacy = {"desk": {"view": [115, 0], "polygon": [[0.4, 0.4], [0.6, 0.4], [0.6, 0.6]]}}
    flight = Flight(sim.DrivenHead(), known=True, privacy=privacy)
    bare_between(flight, 25, 110)
    for view in (68, 0), (115, 0):
        assert flight.errand(view) == "" and flight.miss_deg(view) < 5
        flight.run(flight.t + 12)
        assert not flight.reports[-1].view.sure
    assert flight.errand((0, 0)) == "" and flight.miss_deg((0, 0)) < 1 and flight.reports[-1].view.sure
    assert {report.tracking for report in flight.reports} == {"ok"}
    assert not flight.events("occupancy") and not flight.events("tamper")
    assert not flight.pipeline.panorama().picture()[0, :, -60:].any()


def test_the_panorama_never_shows_what_was_seen_during_a_pause():
    def shown(pipeline):
        """The share of its right third, which lies beyond the home view."""
        luma = pipeline.panorama().picture(300)[0]
        return (luma[:, 2 * luma.shape[1] // 3 :] > 0).mean()

    flight = Flight(sim.DrivenHead(), known=True, pictures={"paused": True})
    assert flight.errand((60, 0)) == flight.errand((0, 0)) == ""
    flight.pipeline.configure(Settings())
    flight.step()
    restarted = Pipeline(Settings())
    restarted.recall(flight.pipeline.remember(), 0)
    restarted.process(flight.scene.frame(flight.t))
    assert shown(flight.pipeline) == shown(restarted) == 0
    assert flight.errand((60, 0)) == flight.errand((0, 0)) == ""
    assert shown(flight.pipeline) > 0.6


def test_a_knock_is_still_seen_while_the_head_is_told_to_be_still():
    flight = Flight(sim.DrivenHead(), sim.Turn(2, 8, seconds=0), known=True)
    flight.run(3)
    assert flight.reports[-1].view.yaw_deg == pytest.approx(8, abs=0.4)


@pytest.mark.parametrize("ordered", [False, True])
def test_a_fair_match_moves_only_a_camera_that_was_not_told_to_be_still(ordered):
    stillness = Stillness(KeyframeMap(Lens.usual(180, 240), 8), None, HOME, 0, True, False, ordered)
    stillness.keys = []
    fair, strong = (Match(None, Pose.facing(5, 0), support, 1, *[None] * 4) for support in (0.4, 0.6))
    assert stillness.refuted_by(strong) and stillness.refuted_by(fair) != ordered
