"""Who counts once a network says what is there."""

import pytest

from edge.capture.simulated import MIDDLE, SOFA, WINDOW, Person, Pet, Scene, Turn
from tests.support.oracle import Car, Oracle, Vacuum, advised
from tests.support.watching import Watch, assert_follows, between

QUICK = {"clear_after_s": 2}
WHOLE = [[0, 0], [1, 0], [1, 1], [0, 1]]
RULES = {
    "motion": {"mode": "motion"},
    "objects": {"mode": "objects"},
    "pets": {"labels": ["animal"]},
    "drive": {"mode": "motion", "labels": ["person", "vehicle"]},
    "nameless": {"mode": "motion", "labels": ["unknown"]},
}
ZONES = {name: {"polygon": WHOLE, **rules} for name, rules in RULES.items()}
VISITORS = {
    "person": lambda: Person(1),
    "animal": lambda: Pet(1, scale=2),
    "vehicle": lambda: Car(1, scale=1.6, colour=(40, 40, 200)),
    "unknown": lambda: Vacuum(1, colour=(30, 30, 30), scale=1.3),
}


def visit(label):
    visitor = VISITORS[label]().walk(MIDDLE).wait(1).leave().walk((0, 5.1))
    return Scene(visitor, seconds=visitor.now + 3)


def watched(scene, occupancy=QUICK, zones=None, **oracle):
    return advised(Oracle(scene, **oracle), occupancy=occupancy, zones=zones or {}).feed(scene)


@pytest.mark.parametrize(
    ("label", "counting"),
    [
        ("person", {"all", "motion", "objects", "drive"}),
        ("animal", {"motion", "objects", "pets"}),
        ("vehicle", {"motion", "objects", "drive"}),
        ("unknown", {"motion", "objects", "nameless"}),
    ],
)
def test_each_zone_takes_what_its_mode_and_labels_say(label, counting):
    watch = watched(visit(label), zones=ZONES)
    assert {event.zone for event in watch.events("occupancy")} == counting
    assert not any(zone.occupancy for zone in watch.last.zones.values())
    assert {track.label for report in watch.reports for track in report.tracks} - {"unknown"} <= {label}
    for kind in "animal", "vehicle":
        assert [event.state for event in watch.events(kind, "all")] == ["on", "off"] * (kind == label)


@pytest.mark.parametrize("label", ["animal", "vehicle", "unknown"])
def test_without_a_model_any_mover_counts_and_labels_leave_nobody_out(label):
    watch = Watch(visit(label), occupancy=QUICK | {"labels": ["person"]})
    assert len(watch.spells()) == 1
    assert (watch.last.zones["all"].animal, watch.last.zones["all"].vehicle) == (None, None)


def test_a_pet_that_stays_does_not_hold_the_room_for_its_owner():
    owner = Person(1).walk(WINDOW).wait(3).leave()
    scene = Scene(owner, Pet(3, scale=2).walk((-0.4, 2.8)).sit(), seconds=owner.now + 5)
    watch = watched(scene)
    assert_follows(watch, *scene.visits()[0], QUICK["clear_after_s"])
    assert [event.count for event in watch.events("count")] == [1, 0]
    assert watch.last.zones["all"].animal


def test_someone_there_from_the_start_is_found_and_lapses_when_gone():
    resident = Person(0, SOFA, seated=True).wait(12).leave()
    watch = watched(Scene(resident, seconds=resident.now + 8))
    ((on, off),) = watch.spells()
    assert on < 2
    assert resident.now < off < resident.now + 5
    event = watch.events("occupancy")[0]
    assert (event.reason, event.tracks[0].label) == ("someone was recognised who was there already", "person")


def test_a_find_lapses_if_it_neither_stirs_nor_is_seen_again():
    ((on, off),) = watched(Scene(Person(0, SOFA, seated=True), seconds=45, fps=5), blind_from=3).spells()
    assert on < 3 and off is not None


def test_someone_on_new_ground_is_found_once_the_camera_rests():
    scene = Scene(Person(0, (2.1, 2.1)), Turn(3, yaw_deg=45), seconds=9)
    ((on, off),) = watched(scene).spells()
    assert 4 < on < 8 and off is None


def test_someone_who_came_and_is_no_longer_recognised_stays():
    sitter = Person(1).walk(SOFA).sit()
    scene = Scene(sitter, seconds=75, fps=5)
    watch = watched(scene, blind_from=sitter.now)
    assert [off for _, off in watch.spells()] == [None]
    assert [track.label for track in watch.last.tracks] == ["person"]


@pytest.mark.parametrize("label", ["person", "animal"])
def test_a_label_outlasts_a_restart(label):
    scene = Scene(VISITORS[label]().walk(MIDDLE), seconds=12)
    before = advised(Oracle(scene)).feed(between(scene, 0, 9))
    after = advised(Oracle(scene, blind_from=0))
    after.pipeline.recall(before.pipeline.remember(), 5)
    zone = after.feed(between(scene, 9)).last.zones["all"]
    assert [track.label for track in after.last.tracks] == [label]
    assert (zone.animal, bool(after.spells())) == (label == "animal", label == "person")
