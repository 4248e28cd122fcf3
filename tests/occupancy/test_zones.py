"""Who is in a zone, and how many they are."""

import pytest

from edge.capture.simulated import MIDDLE, SOFA, WINDOW, Person, Scene, Turn
from edge.occupancy.events import ANOTHER
from tests.support.watching import Watch

QUICK = {"clear_after_s": 2}


def area(left, top, right, bottom):
    return {"polygon": [[left, top], [right, top], [right, bottom], [left, bottom]]}


def test_a_zone_on_the_floor_holds_whoever_stands_on_it():
    person = Person(1).walk((0.6, 3.3)).wait(8)
    scene = Scene(person, seconds=person.now)
    left, _, right, feet = scene.sightings(person.now)[person].box
    zones = {
        "mat": area(left - 0.05, feet - 0.07, right + 0.05, min(feet + 0.05, 1)),
        "beside": area(right + 0.08, feet - 0.07, 1, 1),
    }
    watch = Watch(scene, occupancy=QUICK, zones=zones)
    assert [off for _, off in watch.spells(zone="mat")] == [None]
    assert watch.spells(zone="beside") == []


def test_a_zone_wider_than_the_view_is_visible_while_it_fills_it():
    scene = Scene(Turn(1, zoom=1.7, seconds=3), Person(5).walk(SOFA), seconds=11)
    watch = Watch(scene, zones={"room": area(0, 0, 1, 1), "corner": area(0, 0, 0.15, 0.15)})
    assert watch.last.view.zoom == pytest.approx(1.7, rel=0.05)
    assert [(event.zone, event.state) for event in watch.events("visible")] == [("corner", "off")]
    assert watch.last.zones["room"].occupancy


def test_each_zone_counts_its_own_people_and_a_second_arrival_is_news():
    first = Person(1).walk(MIDDLE, WINDOW).wait(12).leave()
    second = Person(8, colour=(200, 90, 40)).walk(MIDDLE).wait(3).leave()
    scene = Scene(first, second, seconds=first.now + 4)
    watch = Watch(scene, occupancy=QUICK, zones={"window": area(0.7, 0, 1, 1)})
    counts = watch.events("count", "all")
    assert [event.count for event in counts] == [1, 2, 1, 0]
    assert [event.count for event in watch.events("count", "window")] == [1, 0]
    assert counts[1].reason == ANOTHER and len({track.id for track in counts[1].tracks}) == 2
    assert counts[0].tracks[0].id == counts[2].tracks[0].id
    assert counts[2].tracks[0].size == pytest.approx(scene.sightings(counts[2].t)[first].size, rel=0.4)
    assert all(bool(zone.count) == zone.occupancy for each in watch.reports for zone in each.zones.values())


def test_the_count_holds_while_one_passes_in_front_of_another():
    sitter = Person(1).walk(SOFA).sit()
    passer = Person(sitter.now + 1, colour=(200, 90, 40)).walk(MIDDLE, WINDOW, MIDDLE, WINDOW)
    watch = Watch(Scene(sitter, passer, seconds=passer.now + 2))
    assert [event.count for event in watch.events("count")] == [1, 2]
