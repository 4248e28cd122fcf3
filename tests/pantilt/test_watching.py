"""What a moving camera means for the whole pipeline's events."""

import pytest

from edge.capture import simulated as sim
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings
from tests.support.following import PANE, room
from tests.support.watching import between

SETTINGS = Settings.model_validate({"zones": {"pane": {"polygon": PANE}}})
SOFA = [[0.35, 0.2], [0.7, 0.2], [0.7, 1], [0.35, 1]]


def changes(scene, pipeline=None):
    pipeline = pipeline or Pipeline(SETTINGS)
    return [event for frame in scene for event in pipeline.process(frame).events]


def states(events, kind, zone=None):
    return [event.state for event in events if event.type == kind and event.zone == zone]


def test_an_empty_room_raises_no_alert_through_pans_and_a_zoom():
    moves = sim.Turn(3, 70), sim.Turn(6, -70), sim.Turn(9, zoom=2)
    events = changes(room(*moves, seconds=13, fov_deg=75, tilt_deg=15))
    assert {event.type for event in events} == {"visible"}
    assert states(events, "visible", "pane") == ["off", "on"]


def test_a_jump_raises_no_alert_and_asks_for_a_check():
    events = changes(room(sim.Turn(3, 150, seconds=0), sim.Turn(16, -150, seconds=0), seconds=20, fps=5))
    assert states(events, "tracking") == ["lost", "check_zones", "ok"]
    assert not states(events, "occupancy", "all")


def test_someone_who_came_while_the_camera_looked_away_is_found():
    visitor = sim.Person(at=6, place=sim.SOFA, seated=True).wait(1).stir().wait(1).stir().wait(1).stir()
    events = changes(room(sim.Turn(3, 100), visitor, sim.Turn(6, -100), seconds=12, tilt_deg=11))
    assert states(events, "occupancy", "all") == ["on"]


def test_after_a_restart_with_the_head_elsewhere_the_zone_is_where_it_was():
    first, second = Pipeline(SETTINGS), Pipeline(SETTINGS)
    changes(room(sim.Turn(1, 80, seconds=3), seconds=5), first)
    second.recall(first.remember(), 5)
    events = changes(room(sim.Turn(-1, 65, seconds=0), sim.Turn(1, -65), seconds=5), second)
    assert [(event.type, event.state) for event in events] == [("visible", "off"), ("visible", "on")]


@pytest.mark.parametrize(("stays", "expected"), [(True, ["on"]), (False, ["on", "off"])])
def test_a_sitter_is_checked_when_the_old_place_is_found_again(stays, expected):
    sitter = sim.Person(at=1, place=sim.DOOR).walk(sim.SOFA).sit(40 if stays else 6)
    jumps = sim.Turn(8, 150, seconds=0), sim.Turn(21, -150, seconds=0)
    scene = room(sitter if stays else sitter.leave(), *jumps, seconds=33, fps=5, tilt_deg=11)
    events = changes(scene, Pipeline(Settings.model_validate({"zones": {"sofa": {"polygon": SOFA}}})))
    assert states(events, "tracking") == ["lost", "check_zones", "ok"]
    assert states(events, "occupancy", "sofa") == expected


def test_with_following_off_a_sitter_still_outlasts_a_restart():
    scene = room(sim.Person(at=1, place=sim.DOOR).walk(sim.SOFA).sit(20), seconds=11, fps=5, tilt_deg=11)
    first, second = (Pipeline(Settings.model_validate({"pantilt": {"enabled": False}})) for _ in range(2))
    changes(between(scene, 0, 9), first)
    second.recall(first.remember(), 5)
    assert states(changes(between(scene, 9), second), "occupancy", "all") == ["on"]


def test_a_view_of_the_pole_spans_the_whole_mosaic_and_is_still_watched():
    moves = sim.Turn(1, 370, seconds=8), sim.Turn(9, pitch_deg=75, seconds=3), sim.Turn(12, 200, seconds=4)
    pipeline = Pipeline(Settings())
    events = changes(sim.Scene(*moves, seconds=16, width=324, height=243), pipeline)
    assert pipeline._stages.known.field.shape[-1] > 128
    assert not states(events, "occupancy", "all")
