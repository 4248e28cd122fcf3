"""A head that has turned for years."""

import gc
from dataclasses import replace

import numpy as np
import pytest

from edge.capture import simulated as sim
from edge.pantilt.pose import keyframes
from edge.pantilt.pose.align import Keyframe
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings
from tests.support.following import Watch, error_deg, room, true_pose, watched
from tests.support.watching import between

YEAR_S = 365 * 86400
SMALL = {"width": 160, "height": 120}


def registration_of(pipeline):
    return pipeline._stages.registration


@pytest.mark.parametrize("start_s", [2**31 - 2, 2**32 - 2])
def test_frame_times_of_many_years_give_the_same_poses(start_s):
    # Eighths of a second are exact at any of these times.
    scene = room(sim.Turn(1, 40), sim.Turn(4, -40, seconds=0), seconds=5, fps=8, **SMALL)
    young, old = watched(scene), Watch(120, 160)
    for frame, expected in zip(scene, young.registrations, strict=True):
        registered = old.see(replace(frame, t=start_s + frame.t))
        assert error_deg(registered.view, expected.view.pose) < 0.01
        assert (registered.tracking, registered.view.sure) == (expected.tracking, expected.view.sure)


def test_a_year_without_frames_in_the_middle_of_a_turn():
    scene, watch = room(sim.Turn(0, 40), seconds=2.5, **SMALL), Watch(120, 160)
    watch.run(scene, until=1)
    for frame in between(scene, 1):
        registered = watch.see(replace(frame, t=YEAR_S + frame.t))
        assert error_deg(registered.view, true_pose(scene, frame.t)) < 0.5


@pytest.mark.parametrize("limit", [2**16, 2**31, 2**32])
def test_a_head_that_always_turns_one_way_keeps_its_ground_and_its_occupant(limit):
    """The window's x is never taken back by a full turn, so it grows with every lap."""
    visitor = sim.Person(at=4).walk(sim.SOFA, speed=2).sit()
    turns = sim.Turn(0, 35, seconds=1.5), sim.Turn(1.5, -35, seconds=1.5), sim.Turn(8, 12, seconds=1)
    scene = room(visitor, *turns, sim.Turn(9, -12, seconds=1), seconds=11, fps=8, **SMALL)
    young, old = Pipeline(Settings()), Pipeline(Settings())
    for frame in scene:
        if frame.t == 1.5:
            mosaic = registration_of(old)._window.mosaic
            further = (limit // mosaic.turn + 1) * mosaic.turn
            mosaic.move(
                mosaic.rect._replace(left=mosaic.rect.left + further, right=mosaic.rect.right + further)
            )
        expected, report = young.process(frame), old.process(frame)
        assert error_deg(report.view, expected.view.pose) < 0.01
        assert report.zones == expected.zones
    assert registration_of(old)._window.mosaic.rect.right > limit
    assert report.zones["all"].occupancy
    assert np.mean(old.mask() != young.mask()) < 0.01

    restarted = Pipeline(Settings())
    restarted.recall(old.remember(), 5)
    reports = [restarted.process(replace(frame, t=number / 8)) for number in range(8)]
    assert reports[-1].zones["all"].occupancy


@pytest.mark.parametrize("limit", [2**31, 2**64])
def test_counts_of_moves_searches_and_changes_have_no_limit(limit):
    scene, watch = room(sim.Turn(0, 90), sim.Turn(3, -90, seconds=0), seconds=4, **SMALL), Watch(120, 160)
    watch.run(scene, until=1)
    tracker, ground = watch.registration._tracker, watch.registration._window
    tracker.changes = tracker.keyframes._searches = ground.layout = ground.mosaic._moves = limit - 1
    back = watch.run(scene, 1)[-1]
    assert (back.view.sure, back.view.yaw_deg) == (True, pytest.approx(0, abs=0.3))
    assert watch.known_share > 0.99


def test_ever_new_stops_add_no_key_views_past_the_limit_whatever_the_memory(monkeypatch):
    def alive():
        gc.collect()
        return sum(type(thing) is Keyframe for thing in gc.get_objects())

    monkeypatch.setattr(keyframes, "MOST_KEYS", 12)
    stops = np.random.default_rng(0).uniform((-50, -15), (50, 15), (12, 2))
    moves = np.diff(stops, axis=0, prepend=0)
    turns = [sim.Turn(2.5 * number, *move, seconds=1.7) for number, move in enumerate(moves)]
    scene, before = room(*turns, seconds=30, fps=6, **SMALL), alive()
    watch = watched(scene, pantilt={"memory_mb": 1024})
    kept = watch.registration._tracker.keyframes
    assert watch.registration.version > 20
    assert len(kept.keys) == 12
    assert len(kept.links) <= (keyframes.LINKS + 1) * 12
    assert alive() - before <= 14
    assert np.percentile(watch.errors(scene), 95) < 0.5


def test_more_stored_key_views_than_the_limit_are_taken_and_then_thinned(monkeypatch):
    scene = room(sim.Turn(0, 90, seconds=3), sim.Turn(4, pitch_deg=20), seconds=6, **SMALL)
    first, second = Watch(120, 160), Watch(120, 160)
    first.run(scene, until=4)
    memory = first.registration.remember()
    monkeypatch.setattr(keyframes, "MOST_KEYS", 5)
    second.registration.configure(Settings())
    second.registration.recall(memory)
    assert len(second.registration._tracker.keyframes.keys) == len(memory["lumas"]) > 6
    assert error_deg(second.run(scene, 4)[-1].view, true_pose(scene, 5.9)) < 0.5
    assert len(second.registration.remember()["lumas"]) == 5
