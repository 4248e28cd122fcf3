"""Passing over frames must save work, and change nothing that a user could notice."""

from unittest import mock

import numpy as np
import pytest

from edge.capture.simulated import DOOR, HALL, MIDDLE, SOFA, WINDOW, Person, Rain, Scene, Turn
from edge.frame import Frame
from edge.pipeline.analysis import analyse
from edge.pipeline.pipeline import Pipeline
from edge.settings.schema import Settings
from tests.support.watching import Watch, between

CORNER = {"polygon": [[0, 0], [0.1, 0], [0.1, 0.1], [0, 0.1]]}


def every_frame(scene, **settings):
    """A watch that passes over nothing, as while someone looks at the page."""
    watch = Watch(**settings)
    watch.reports = [watch.pipeline.process(frame) for frame in scene]
    return watch


def analysing_all(scene, **settings):
    watch = Watch()
    watch.pipeline = Pipeline(Settings(**settings), every_frame=True)
    return watch.feed(scene)


def looks(watch, start, end):
    return sum(start <= report.t < end for report in watch.reports)


def test_a_calm_room_is_looked_at_twice_a_second():
    assert looks(Watch(Scene(seconds=6)), 2, 6) in (8, 9)


@pytest.mark.parametrize("confirm_after_s", [0.2, 0.6])
@pytest.mark.parametrize("at", [3.0, 3.1, 3.2, 3.3, 3.4])
def test_an_arrival_is_told_as_soon_as_if_no_frame_were_passed_over(at, confirm_after_s):
    scene = list(Scene(Person(at=at, place=DOOR).walk(SOFA), seconds=5.5))
    rules = {"confirm_after_s": confirm_after_s}
    (((on, _),), ((soonest, _),)) = (watch(scene, occupancy=rules).spells() for watch in (Watch, every_frame))
    assert on == pytest.approx(soonest, abs=0.11)


def test_no_event_is_back_dated():
    watch = Watch(Scene(Person(at=2, place=DOOR).walk(SOFA).sit(4).stir().sit(4).stir().sit(1), seconds=16))
    assert len(watch.events("motion")) > 2
    assert all(event.t == report.t for report in watch.reports for event in report.events)


@pytest.mark.parametrize("at", [3.0, 3.2, 3.4])
def test_a_fast_pan_that_begins_during_a_rest_is_followed(at):
    scene = Scene(Turn(at, yaw_deg=50, seconds=0.6), seconds=5)
    watch = Watch(scene)
    assert watch.events("tracking") == []
    assert watch.last.view.yaw_deg == pytest.approx(50, abs=2)


def test_a_walker_far_from_every_zone_that_is_off_needs_few_frames():
    scene = Scene(Person(at=1, place=DOOR).walk(SOFA).walk(MIDDLE).walk(SOFA).walk(MIDDLE), seconds=7)
    watch = Watch(scene, zones={"corner": CORNER})
    assert watch.last.zones["all"].motion
    assert looks(watch, 3, 7) < 20


def test_a_walker_turns_on_a_narrow_zone_as_soon_as_if_every_frame_were_analysed():
    scene = list(Scene(Person(at=1, place=DOOR).walk(SOFA), seconds=7))
    zones = {"strip": {"polygon": [[0.45, 0], [0.5, 0], [0.5, 1], [0.45, 1]]}}
    (((on, _),), ((soonest, _),)) = (
        watch.spells(zone="strip") for watch in (Watch(scene, zones=zones), analysing_all(scene, zones=zones))
    )
    assert on == pytest.approx(soonest, abs=0.21)


@pytest.mark.parametrize("at", [5.0, 5.13, 5.26, 5.39, 5.52])
def test_a_runner_turns_on_a_zone_while_someone_else_keeps_moving(at):
    pacer = Person(at=1, place=WINDOW).walk(SOFA, WINDOW, SOFA, WINDOW, SOFA, WINDOW, SOFA)
    runner = Person(at=at, colour=(40, 160, 40)).walk(DOOR, speed=2.2).walk(HALL, speed=2.2)
    zones = {"door": {"polygon": [[0, 0], [0.27, 0], [0.27, 1], [0, 1]]}}
    watch = Watch(Scene(pacer, runner, seconds=7), zones=zones)
    assert watch.spells(zone="door")[0][0] < at + 1


@pytest.mark.parametrize("at", [10.85, 10.95, 11.05])
def test_a_brisk_walker_who_turns_round_and_sits_is_held(at):
    visitor = Person(at=at, colour=(160, 123, 64)).walk(WINDOW, speed=1.73).walk(SOFA, speed=1.73).sit(6)
    watch = Watch(Scene(visitor, seconds=visitor.now, noise=1), occupancy={"clear_after_s": 1})
    assert [off for _, off in watch.spells()] == [None]


def test_a_sitter_is_held_though_someone_came_in_as_they_sat_down():
    sitter = Person(at=2.125, colour=(167, 34, 82)).walk(MIDDLE, WINDOW, SOFA, speed=2.2).sit(10)
    other = Person(at=5.375, colour=(40, 160, 40)).walk(DOOR, speed=2).walk(HALL, speed=2)
    scene = Scene(sitter, other, seconds=sitter.now, noise=12, seed=64)
    assert [off for _, off in Watch(scene, occupancy={"clear_after_s": 1}).spells()] == [None]


def test_fine_texture_is_not_taken_for_grain():
    gravel = np.random.default_rng(0).integers(60, 180, (240, 320), np.uint8)
    faint = gravel.copy()
    faint[100:170, 100:124] += 20
    watch = Watch(Frame(gravel if number < 33 else faint, None, None, number / 10) for number in range(45))
    assert watch.pipeline._stages.scheduler._stirred_at == pytest.approx(3.3)


@pytest.mark.parametrize("noise", [8, 16])
def test_a_grainy_picture_is_calm_too_and_still_shows_an_arrival_at_once(noise):
    scene = list(Scene(Person(at=5, place=DOOR).walk(SOFA), seconds=8, noise=noise))
    watch = Watch(scene)
    assert looks(watch, 2, 5) < 10
    assert watch.spells()[0][0] == pytest.approx(analysing_all(scene).spells()[0][0], abs=0.21)


def test_no_frame_is_passed_over_in_rain():
    assert looks(Watch(between(Scene(Rain(2, 9), seconds=6), 0)), 4, 6) == 20


def analyses(watch, scene, start):
    """How many frames from `start` on get the full analysis."""
    watch.feed(between(scene, 0, start))
    with mock.patch("edge.pipeline.pipeline.analyse", wraps=analyse) as spy:
        watch.feed(between(scene, start))
    return spy.call_count


def crowd():
    """Four people come in, and from 8 s on each paces a lane of their own."""
    for n, x in enumerate((1.4, 0.5, -0.4, -1.3)):
        lane = [(x + 0.2, 3.1), (x - 0.2, 3.1)] * 20
        yield Person(0.5 + 1.5 * n, DOOR, colour=(60 * n, 200 - 50 * n, 90), scale=0.6).walk(*lane)


@pytest.mark.parametrize("settings", [{"zones": {"corner": CORNER}}, {"privacy": {"corner": CORNER}}])
def test_a_zone_that_is_off_or_a_privacy_area_costs_a_crowd_few_more_frames(settings):
    scene = Scene(*crowd(), seconds=16)
    plain = analyses(Watch(), scene, 9)
    assert analyses(Watch(**settings), scene, 9) <= 1.2 * plain < 40


def test_a_sitter_who_keeps_stirring_needs_few_frames_and_keeps_motion_on():
    sitter = Person(at=1, place=DOOR).walk(SOFA).sit(4)
    settled_at = sitter.now
    for _ in range(8):
        sitter.stir()
    watch = Watch(zones={"corner": CORNER})
    assert analyses(watch, Scene(sitter, seconds=sitter.now), settled_at) <= 2 * (sitter.now - settled_at)
    assert watch.events("motion")[-1].state == "on"


@pytest.mark.parametrize("yaw_deg", [0.5, 1, 2])
@pytest.mark.parametrize("at", [10.05, 10.25])
def test_under_a_privacy_area_a_slight_turn_is_news_even_in_a_crowd(at, yaw_deg):
    scene = Scene(*crowd(), Turn(at, yaw_deg=yaw_deg, seconds=0.05), seconds=at + 0.2)
    watch = Watch(between(scene, 0, at), privacy={"corner": CORNER})
    assert not watch.pipeline.is_news(Scene(*crowd(), seconds=at + 0.2).frame(at + 0.05))
    assert watch.pipeline.is_news(scene.frame(at + 0.05))
