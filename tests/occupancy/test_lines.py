"""Who crosses a line, and which way."""

import pytest

from edge.capture.simulated import MIDDLE, WINDOW, Person, Scene, Turn
from tests.support.watching import Watch

DOWN = [[0.6, 0.3], [0.6, 1]]
ON_IT = 0.35, 3.2


def crossings(*parts, seconds=None, **lines):
    scene = Scene(*parts, seconds=seconds or max(getattr(part, "now", 0) for part in parts) + 1)
    watch = Watch(scene, lines={name: {"points": points} for name, points in lines.items()})
    assert watch.spells()
    return {name: [event.state for event in watch.events("crossing") if event.line == name] for name in lines}


def test_there_and_back_crosses_a_line_both_ways_but_not_its_extension():
    walker = Person(1).walk(MIDDLE, WINDOW, MIDDLE)
    assert crossings(walker, down=DOWN, up=DOWN[::-1], above=[[0.6, 0], [0.6, 0.15]]) == {
        "down": ["in", "out"],
        "up": ["out", "in"],
        "above": [],
    }


def test_a_line_on_the_floor_is_crossed_by_feet_and_not_by_heads():
    walker = Person(1).walk((-1, 4), (-0.8, 2.9), (-1, 4))
    told = crossings(walker, floor=[[0.05, 0.86], [0.6, 0.86]], wall=[[0.05, 0.31], [0.6, 0.31]])
    assert told == {"floor": ["out", "in"], "wall": []}


def test_lingering_on_a_line_is_one_crossing():
    walker = Person(1).walk(MIDDLE, ON_IT)
    for step in 0.05, -0.05, 0.05, -0.05:
        walker.walk((ON_IT[0] + step, ON_IT[1]), speed=0.2).stir(1)
    assert crossings(walker.walk(WINDOW), door=DOWN) == {"door": ["in"]}


def test_two_in_a_row_are_two_crossings():
    first, second = Person(1).walk(MIDDLE, WINDOW), Person(3, colour=(200, 90, 40)).walk(MIDDLE, (0.9, 3))
    assert crossings(first, second, door=DOWN) == {"door": ["in", "in"]}


def test_a_line_keeps_to_its_ground_as_the_camera_pans():
    walker = Person(1).walk(MIDDLE).wait(6)
    still = Turn(walker.now - 5, yaw_deg=-16), Turn(walker.now - 2.5, yaw_deg=26)
    assert crossings(walker.walk(WINDOW), *still, door=DOWN) == {"door": ["in"]}


@pytest.mark.parametrize(
    ("turn", "line"),
    [({"pitch_deg": -22}, [[0.2, 0.75], [0.7, 0.75]]), ({"yaw_deg": 25}, [[0.43, 0.3], [0.43, 1]])],
    ids=["feet", "side"],
)
def test_someone_whom_a_turn_takes_partly_out_of_the_picture_has_crossed_nothing(turn, line):
    person = Person(1).walk((-1.2, 2.9), MIDDLE).wait(1.5)
    away, back = Turn(person.now, **turn), Turn(person.now + 3, **{k: -v for k, v in turn.items()})
    assert crossings(person, away, back, seconds=person.now + 6, edge=line) == crossings(person, edge=line)
