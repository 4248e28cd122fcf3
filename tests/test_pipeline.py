"""The pipeline as its owner drives it: new settings, commands, restarts and odd pictures."""

import numpy as np
import pytest

from edge.capture.simulated import DOOR, SOFA, Darkness, LightsOff, Person, Scene, Turn
from edge.frame import Frame
from edge.light.exposure import measure
from edge.occupancy.events import STILL_THERE
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings
from tests.support.watching import Watch, between

QUICK = {"clear_after_s": 1}
WHOLE = {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}
SITTING = Scene(Person(at=1).walk(SOFA).sit(60), seconds=18)


@pytest.fixture
def seated():
    watch = Watch(between(SITTING, 0, 11), occupancy=QUICK)
    assert watch.last.zones["all"].occupancy
    return watch


def test_a_replay_decides_the_same_each_time():
    first, second = (Watch(between(SITTING, 0, 6)) for _ in range(2))
    assert first.events("occupancy") == second.events("occupancy") != []
    assert np.array_equal(first.pipeline.mask(), second.pipeline.mask())


def test_a_new_method_and_a_new_zone_see_whoever_is_there(seated):
    seated.pipeline.configure(Settings(occupancy=QUICK, detector={"method": "vibe"}, zones={"room": WHOLE}))
    seated.feed(between(SITTING, 11, 16))
    assert [off for _, off in seated.spells() + seated.spells(zone="room")] == [None, None]
    seated.pipeline.configure(Settings(occupancy=QUICK))
    assert list(seated.feed(between(SITTING, 16)).last.zones) == ["all"]


def test_switching_detection_off_clears_and_on_restores(seated):
    seated.pipeline.configure(Settings(detector={"enabled": False}))
    assert not seated.feed(between(SITTING, 11, 11.1)).last.zones["all"].occupancy
    seated.pipeline.configure(Settings())
    assert seated.feed(between(SITTING, 11.1, 12)).last.zones["all"].occupancy


@pytest.mark.parametrize("command", [Pipeline.clear, Pipeline.relearn])
def test_a_command_lets_go_of_a_still_occupant_for_good(seated, command):
    command(seated.pipeline)
    ((_, off),) = seated.feed(between(SITTING, 11)).spells()
    assert off == pytest.approx(11)
    assert not seated.pipeline.mask().any()


def restarted(watch, scene):
    again = Watch(occupancy=QUICK)
    again.pipeline.recall(watch.pipeline.remember(), elapsed_s=30)
    return again.feed(scene)


@pytest.mark.parametrize("change", [[], [LightsOff(-5, 99)], [Turn(-5, yaw_deg=12)]])
def test_a_sitter_is_still_there_after_a_restart(seated, change):
    again = restarted(seated, Scene(Person(at=-20).walk(SOFA).sit(60), *change, seconds=12))
    assert [(event.state, event.reason) for event in again.events("occupancy")] == [("on", STILL_THERE)]
    assert all(zone.occupancy or not zone.available for r in again.reports for zone in r.zones.values())


def test_someone_who_left_during_a_restart_is_not_reported(seated):
    again = restarted(seated, Scene(seconds=4))
    assert again.spells() == []
    assert again.last.zones["all"].available


@pytest.mark.parametrize("name", ["shape", "occupants", "tick"])
def test_a_damaged_memory_is_refused(seated, name):
    memory = seated.pipeline.remember()
    for damaged in ({**memory, name: np.full(3, -1)}, {key: a for key, a in memory.items() if key != name}):
        with pytest.raises(ValueError):
            Pipeline(Settings()).recall(damaged, 1)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (7, 9), (33, 17), (801, 451)])
def test_any_size_of_picture_is_taken(shape):
    pipeline, chance = Pipeline(Settings(zones={"a": WHOLE})), np.random.default_rng(0)
    for number in range(6):
        report = pipeline.process(Frame(chance.integers(0, 256, shape, np.uint8), None, None, number / 10))
    assert list(report.zones) == ["all", "a"]
    assert pipeline.background().shape[1:] == pipeline.mask().shape


def test_an_occupant_in_the_dark_does_not_keep_every_frame_analysed(monkeypatch):
    scene = Scene(Person(at=1, place=DOOR).walk(SOFA).sit(20), Darkness(8, 20), seconds=15, fps=5)
    watch, measured = Watch(between(scene, 0, 11)), []
    monkeypatch.setattr("edge.pipeline.analysis.measure", lambda luma: measured.append(luma) or measure(luma))
    assert watch.feed(between(scene, 11)).last.zones["all"].occupancy
    assert 0 < len(measured) <= 5
