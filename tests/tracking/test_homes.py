"""What homes have in them: several people, things that never keep still, lamps, and far corners."""

from dataclasses import replace

import numpy as np
import pytest

from edge.capture import simulated as sim
from edge.capture.simulated import MIDDLE, SOFA, WINDOW, Person, Scene, Turn
from edge.evaluation.scorecard import trial
from tests.support.watching import Watch

QUICK = {"clear_after_s": 2}
BLUE = 200, 90, 40


def holders(watch, t):
    report = next(report for report in watch.reports if report.t >= t)
    return [track.id for track in report.tracks if track.confirmed]


@pytest.mark.parametrize(
    ("family", "seed"), [*(("two-people", seed) for seed in range(4)), ("restless", 0), ("restless", 2)]
)
def test_a_random_household_has_no_fault(family, seed):
    result = trial.run(family, seed)
    assert [fault for fault in result.tally.faults if fault.kind != "identity switch"] == []
    assert result.tracked > 0.8 * result.sightings


@pytest.mark.parametrize(
    "places", [[(0.3, 3.3)], [MIDDLE, WINDOW, MIDDLE]], ids=["shares the spot", "passes"]
)
def test_a_sitter_keeps_their_track_through_a_visit(places):
    sitter = Person(1).walk(SOFA).sit(1.5)
    visitor = Person(sitter.now, colour=BLUE).walk(*places).wait(2).leave()
    watch = Watch(Scene(sitter, visitor, seconds=visitor.now + 6), occupancy=QUICK)
    assert [off for _, off in watch.spells()] == [None]
    assert holders(watch, sitter.now) == holders(watch, watch.last.t) != []


def test_of_two_who_come_as_one_shape_the_one_who_stays_is_held():
    sitter = Person(1).walk(MIDDLE, SOFA).sit()
    other = Person(1.4, colour=BLUE).walk(MIDDLE, (-0.3, 3.5)).wait(3).leave()
    watch = Watch(Scene(sitter, other, seconds=other.now + 10), occupancy=QUICK)
    assert [off for _, off in watch.spells()] == [None]
    assert watch.last.zones["all"].count == 1


RESTLESS = {
    "fan": sim.Fan,
    "balloon": sim.Balloon,
    "screen": sim.Screen,
    "plant": sim.Plant,
    "curtain": sim.Curtain,
    "moth": lambda at: sim.Insect(at, size=0.03),
}


@pytest.mark.parametrize("at", [0, 6], ids=["from the start", "later"])
@pytest.mark.parametrize("name", RESTLESS)
def test_what_moves_without_getting_anywhere_is_no_occupant(name, at):
    assert Watch(Scene(RESTLESS[name](at), seconds=at + 8)).spells() == []


def test_someone_seated_from_the_start_who_then_only_moves_an_arm_is_kept_once_found():
    sitter = Person(0, SOFA, seated=True).wait(2).walk((0.4, 3.62)).sit()
    for _ in range(3):
        sitter.wait(9).stir()
    ((on, off),) = Watch(Scene(sitter, seconds=sitter.now, fps=5), occupancy=QUICK).spells()
    assert on < 8 and off is None


def test_someone_in_the_first_frame_leaves_no_ghost_on_a_cluttered_shelf():
    resident = Person(0, (-1.9, 1.3)).wait(3).walk((-1.2, 3.6))
    scene = Scene(resident, Turn(-1, yaw_deg=-60, seconds=0), seconds=resident.now + 7)
    ((on, off),) = Watch(scene, occupancy=QUICK).spells()
    assert 3 < on < off


@pytest.mark.parametrize(
    "change",
    [
        lambda t: [sim.LightsOff(t, t + 3)],
        lambda t: [sim.Lamp(t, t + 3, strength=0.15)],
        lambda t: [sim.Lamp(t, t + 3)],
        lambda t: [Turn(t, 15, seconds=1.5), Turn(t + 3, -15, seconds=1.5)],
    ],
    ids=["main light", "dim lamp", "lamp", "pan"],
)
def test_a_still_person_is_not_moved_by_a_lamp_or_a_pan(change):
    sitter = Person(1).walk(SOFA).sit()
    scene = Scene(sitter, *change(sitter.now + 5), seconds=sitter.now + 16)
    watch = Watch(scene, occupancy=QUICK | {"still_limit_s": 12})
    ((_, at_rest),), ((_, off),) = watch.spells("motion"), watch.spells()
    assert at_rest < sitter.now + 5
    assert off == pytest.approx(sitter.now + 12 + 2, abs=1.5)


@pytest.mark.parametrize(("scale", "light"), [(0.14, []), (0.2, [sim.Infrared()])], ids=["day", "infrared"])
def test_a_figure_too_small_to_count_is_rejected_with_a_reason_and_its_size(scale, light):
    walker = Person(2, (-1.5, 4.2), scale=scale, colour=(150, 150, 150)).walk((-0.8, 3.4), speed=0.4)
    watch = Watch(Scene(walker, *light, seconds=walker.now + 5))
    assert watch.spells() == []
    (told,) = [each for report in watch.reports for each in report.rejections if each.track]
    assert told.reason == "smaller than min_size" and 0.0005 < told.track.size < 0.0015


def test_something_faint_is_rejected_with_a_reason_where_it_was():
    empty, scene = Scene(seconds=6), Scene(Person(1).walk(MIDDLE), seconds=6)

    def faint(t):
        frame = empty.frame(t)
        return replace(frame, y=np.uint8(0.6 * frame.y + 0.4 * scene.frame(t).y))

    watch = Watch(map(faint, scene.times()))
    assert watch.spells() == []
    assert any(each.box and each.box[0] < 0.5 for report in watch.reports for each in report.rejections)


def test_a_walker_of_fifty_pixels_is_seen_in_a_panorama():
    walker = Person(1, scale=0.25).walk(MIDDLE, WINDOW)
    scene = Scene(walker, seconds=6, width=1536, height=432, fov_deg=120, tilt_deg=22)
    assert 40 < np.count_nonzero(scene.mask(4).any(axis=1)) <= 55
    ((on, off),) = Watch(scene).spells()
    assert on < 4.5 and off is None
