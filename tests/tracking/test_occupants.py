"""Who counts, for how long, and what is only left behind."""

import numpy as np
import pytest

from edge.capture import simulated as sim
from edge.capture.simulated import MIDDLE, NEAR, SOFA, WINDOW, Person, Pet, Scene, Thing, Turn
from tests.support.watching import Watch, assert_follows

QUICK = {"clear_after_s": 3}


def around(scene, t, of, margin=0.04):
    rows, columns = np.nonzero(scene.mask(t, of))
    left, right = columns.min() / scene.width - margin, columns.max() / scene.width + margin
    top, bottom = rows.min() / scene.height - margin, rows.max() / scene.height + margin
    return np.clip([[left, top], [right, top], [right, bottom], [left, bottom]], 0, 1).tolist()


def follows_everyone(scene, **settings):
    watch, seen = Watch(scene, occupancy=QUICK, **settings), scene.visits()
    assert_follows(watch, seen[0][0], seen[-1][1], QUICK["clear_after_s"])
    return watch


def test_a_sleeper_is_held_for_minutes_and_cleared_ten_seconds_after_leaving():
    sleeper = Person(at=2).walk(SOFA).sit(240).leave()
    scene = Scene(sleeper, seconds=sleeper.now + 14, fps=3)
    watch, ((first, last),) = Watch(scene), scene.visits()
    assert_follows(watch, first, last)
    on, off = watch.events("occupancy")
    assert (on.reason, len(on.boxes), off.reason) == ("something moved in", 1, "the occupant left")
    assert on.lasted_s >= 0.6
    assert len(watch.spells("motion")) == 2


def test_stillness_has_a_limit_that_small_movements_renew():
    sitter = Person(at=2).walk(SOFA).sit(9).stir().wait(9).stir()
    watch = Watch(Scene(sitter, seconds=sitter.now + 18), occupancy=QUICK | {"still_limit_s": 12})
    ((_, off),) = watch.spells()
    assert sitter.now + 14 <= off <= sitter.now + 16
    assert watch.events("occupancy")[1].reason == "still for longer than still_limit_s"


def test_a_sitter_stays_when_a_second_person_passes_in_front_and_leaves():
    sitter = Person(at=2).walk(SOFA).sit(28).leave()
    passer = Person(at=11, colour=(200, 90, 40)).walk(MIDDLE, WINDOW, MIDDLE).leave()
    assert passer.now + 5 < sitter.now
    follows_everyone(Scene(sitter, passer, seconds=sitter.now + 6))


def test_what_a_visitor_leaves_behind_is_absorbed():
    visitor = Person(at=2).walk(MIDDLE).wait(1)
    put_down = visitor.now
    visitor.wait(1).leave()
    watch = follows_everyone(Scene(visitor, Thing(put_down), seconds=visitor.now + 8))
    assert not watch.pipeline.mask().any()


def test_someone_in_the_first_frame_is_reported_as_they_go_and_leaves_no_ghost():
    resident = Person(at=0, place=SOFA, seated=True).wait(8)
    rises = resident.now
    resident.leave()
    watch = Watch(Scene(resident, seconds=resident.now + 6), occupancy=QUICK)
    ((on, off),) = watch.spells()
    assert rises < on < off < resident.now + 4
    assert not watch.pipeline.mask().any()


def test_a_thing_that_appears_without_moving_is_no_occupant():
    watch = Watch(Scene(Thing(3), seconds=8))
    assert watch.spells() == []
    assert "changed without moving" in watch.rejections


def test_min_size_leaves_out_a_pet_but_not_a_person():
    pet, person = Pet(at=2).walk(MIDDLE, WINDOW).leave(), Person(at=20).walk(MIDDLE)
    scene = Scene(pet, person, seconds=person.now)
    assert Watch(scene).spells()[0][0] < 10
    # The pet measures 0.014 to 0.016, depending on the libraries' versions, and the person 0.048.
    choosy = Watch(scene, occupancy={"min_size": 0.02})
    assert [on > 20 for on, _ in choosy.spells()] == [True]
    assert "smaller than min_size" in choosy.rejections


def test_max_size_leaves_out_what_is_too_large():
    walker = Person(at=3, place=NEAR).walk(MIDDLE)
    assert Watch(Scene(walker, seconds=walker.now), occupancy={"max_size": 0.005}).spells() == []


def test_a_higher_sensitivity_needs_less_movement():
    walker = Pet(at=8, place=MIDDLE).walk(WINDOW, speed=0.4)
    scene = Scene(walker, seconds=24)
    keen, dull = (
        Watch(scene, occupancy={"sensitivity": s, "confirm_after_s": 0.1}).spells() for s in (100, 25)
    )
    assert keen[0][0] + 0.5 < dull[0][0]


def test_each_mode_lets_go_at_its_own_time():
    visitor = Person(at=2).walk(MIDDLE).wait(10)
    stops, put_down = visitor.now - 10, visitor.now
    visitor.leave()
    taken = visitor.now + 15
    scene = Scene(visitor, Thing(put_down, taken), seconds=taken + 6)
    person, thing = around(scene, stops + 1, Person), around(scene, taken - 1, Thing)
    zones = {
        "people": {"polygon": person},
        "drive": {"polygon": person, "mode": "motion"},
        "doorstep": {"polygon": thing, "mode": "objects"},
    }
    watch = Watch(scene, occupancy=QUICK, zones=zones)
    assert stops + 4 < watch.spells(zone="drive")[0][1] < stops + 8
    assert put_down < watch.spells(zone="people")[0][1] < visitor.now + 4
    assert taken + 2 < watch.spells(zone="doorstep")[-1][1] < taken + 5
    assert watch.spells(zone="doorstep")[-1][0] < visitor.now
    assert watch.spells()[-1][1] < visitor.now + 4


def test_nothing_is_detected_in_ignored_and_private_areas():
    walker = Person(at=2).walk(MIDDLE).leave()
    left = {"polygon": [[0, 0], [0.8, 0], [0.8, 1], [0, 1]]}
    for kind in ("ignore", "privacy"):
        assert Watch(Scene(walker, seconds=walker.now), **{kind: {"left": left}}).spells() == []


def away(at, seconds):
    return Turn(at, yaw_deg=90, seconds=3), Turn(at + 3 + seconds, yaw_deg=-90, seconds=3)


def test_a_sitter_is_kept_while_the_camera_looks_away():
    sitter = Person(at=2).walk(SOFA).sit(20)
    scene = Scene(sitter, *away(11, 5), seconds=27)
    watch = Watch(scene, occupancy=QUICK, zones={"sofa": {"polygon": around(scene, 10, Person)}})
    assert [off for _, off in watch.spells() + watch.spells(zone="sofa")] == [None, None]
    assert [event.state for event in watch.events("visible", "sofa")] == ["off", "on"]


def test_a_zone_out_of_view_times_out():
    scene = Scene(Person(at=2).walk(SOFA).sit(20), *away(11, 20), seconds=24)
    watch = Watch(scene, occupancy=QUICK | {"out_of_view_s": 5})
    assert watch.events("occupancy")[1].reason == "out of view for longer than out_of_view_s"


def test_someone_who_left_while_the_camera_looked_away_is_found_gone():
    sitter = Person(at=2).walk(SOFA).sit(6).leave()
    ((_, off),) = Watch(Scene(sitter, *away(11, 9), seconds=33), occupancy=QUICK).spells()
    assert 23 < off < 30


def test_someone_who_arrived_while_the_camera_looked_away_is_found():
    watch = Watch(Scene(Person(at=6).walk(SOFA).sit(20), *away(3, 9), seconds=26), occupancy=QUICK)
    ((on, off),) = watch.spells()
    assert 15 < on < 20
    assert off is None


def test_darkness_keeps_a_sitter_and_checks_them_when_light_returns():
    for leaves in (False, True):
        sitter = Person(at=2).walk(SOFA).sit(6 if leaves else 40).leave()
        watch = Watch(Scene(sitter, sim.Darkness(12, 24), seconds=32), occupancy=QUICK)
        ((dark, light),) = watch.spells("dark")
        ((_, off),) = watch.spells()
        assert 12 < dark < 14
        assert 24 < light < 26
        assert 24 < off < 29 if leaves else off is None
        assert watch.events("tamper") == []


@pytest.mark.parametrize("at", [12, 13, 14, 15.6])
def test_a_parcel_is_seen_whenever_it_is_put_in_an_idle_room(at):
    watch = Watch(Scene(Thing(at, 30), seconds=at + 4, fps=5), occupancy={"mode": "objects"})
    assert watch.last.zones["all"].occupancy


def test_a_parcel_outlasts_a_night_of_infrared_and_is_missed_when_taken():
    scene = Scene(Thing(8, 30), sim.Infrared(13, 25), seconds=40, fps=5)
    ((on, off),) = Watch(scene, occupancy=QUICK | {"mode": "objects"}).spells()
    assert 8 < on < 12
    assert 32 < off < 36


def swinging():
    return [Turn(0.5, yaw_deg=8, seconds=2)] + [
        Turn(2.5 + 4 * n, yaw_deg=16 if n % 2 else -16, seconds=4) for n in range(7)
    ]


@pytest.mark.parametrize("x", [-1.15, -1.3])
def test_what_is_left_at_the_edge_of_a_turning_view_is_no_occupant(x):
    visitor = Person(at=11).walk(NEAR).wait(1)
    parcel = Thing(visitor.now + 0.8, place=(x, 3.0), scale=0.6)
    visitor.walk((-2.6, 1.3))
    ((_, off),) = Watch(
        Scene(visitor, parcel, *swinging(), seconds=visitor.now + 5), occupancy=QUICK
    ).spells()
    assert off is not None


def test_someone_who_stands_half_in_a_turning_view_is_kept():
    visitor = Person(at=11).walk(NEAR).wait(12)
    ((_, off),) = Watch(Scene(visitor, *swinging(), seconds=visitor.now), occupancy=QUICK).spells()
    assert off is None
