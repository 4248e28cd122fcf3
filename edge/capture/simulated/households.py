"""Random households. A family and a seed always give the same scene."""

import math
from collections.abc import Callable, Iterator
from random import Random
from typing import TypeVar

from edge.capture.simulated.actors import Actor, Person, Pet
from edge.capture.simulated.head import Turn
from edge.capture.simulated.lighting import Clouds, Dusk, Headlights, Lamp, LightsOff
from edge.capture.simulated.part import Part
from edge.capture.simulated.room import FRONT, HALL, Place
from edge.capture.simulated.scene import Scene
from edge.capture.simulated.scenery import Balloon, Curtain, Fan, Furniture, Plant, Screen
from edge.capture.simulated.surfaces import Colour

Walker = TypeVar("Walker", bound=Actor)
_SEATS: tuple[Place, ...] = ((-0.17, 3.62), (0.38, 3.62), (0.93, 3.62))
_STANDS: tuple[Place, ...] = ((-1.1, 3.5), (1.55, 3.4))
_AISLE = 2.85, 3.2
"""How far away people cross the room: in front of the sofa, and behind the furniture."""
_ALONE_S = 16, 20
"""A sitter outstays the rest by more than `clear_after_s`, or their loss would not show."""
_EMPTY_S = 18
"""Likewise for a zone that sticks."""
_STORIES = "passes", "shares", "leaves past", "arrives with"


def household(family: str, seed: int) -> Scene:
    parts = list(FAMILIES[family](Random(f"{family} {seed}"), seed))
    return Scene(*parts, seconds=math.ceil(_last_step(parts) + _EMPTY_S), seed=seed)


def _two_people(chance: Random, seed: int) -> Iterator[Part]:
    """A sitter who stays in view, and a visitor. The seeds take the stories in turn."""
    story = _STORIES[seed % len(_STORIES)]
    seat, beside = chance.choice([(_SEATS[a], _SEATS[b]) for a, b in ((0, 1), (1, 0), (1, 2), (2, 1))])
    start = chance.uniform(2, 4)
    if story == "leaves past":
        visitor = _go(chance, _person(chance, start), _STANDS[1])
        sitter = _go(chance, _person(chance, visitor.now), seat).sit()
    elif story == "arrives with":
        sitter = _go(chance, _person(chance, start), seat).sit()
        visitor = _go(chance, _person(chance, start + chance.uniform(0.4, 1)), beside).sit()
    else:
        sitter = _go(chance, _person(chance, start), seat).sit()
        visitor = _person(chance, sitter.now + chance.uniform(0, 4))
        if story == "passes":
            _go(chance, visitor, _STANDS[1])
        elif chance.random() < 0.5:
            _go(chance, visitor, beside).sit()
        else:
            _go(chance, visitor, (seat[0] + chance.choice((-1, 1)) * chance.uniform(0.2, 0.35), 3.25))
    _stay(chance, visitor, max(visitor.now, sitter.now) + chance.uniform(1, 7))
    yield _go(chance, visitor, HALL)
    yield _go(chance, sitter.wait(visitor.now - sitter.now + chance.uniform(*_ALONE_S)), HALL)


def _people(chance: Random, seed: int) -> Iterator[Part]:
    """One to four people, and often furniture."""
    yield from _residents(chance, 1 + seed % 4)
    if chance.random() < 0.6:
        width, height = chance.choice(((1.0, 0.95), (0.7, 1.15), (0.4, 1.9)))
        # What hides a whole person stands between the door and the seats, where nobody stays.
        x = -0.45 if height > 1.5 else chance.uniform(-0.6, 0.8)
        yield Furniture(place=(x, 2.4), width=width, height=height)


def _restless(chance: Random, seed: int) -> Iterator[Part]:
    """One person, and a thing that moves without getting anywhere. The seeds take the things in turn."""
    yield from _residents(chance, 1, start=chance.uniform(8, 14))
    yield _restless_things(chance)[seed % 5]


def _everything(chance: Random, seed: int) -> Iterator[Part]:
    """People and furniture, with some of: a pet, restless things, changes of light, and a pan."""
    parts = list(_people(chance, seed))
    end = _last_step(parts) + _EMPTY_S
    yield from parts
    if chance.random() < 0.35:
        # Among the people, or alone once the zone has had time to clear.
        pet = Pet(chance.uniform(0, end / 2) if chance.random() < 0.5 else end - 3)
        yield _go(chance, pet, (chance.uniform(-1, 1.4), 3.0)).sit(chance.uniform(2, 10)).leave()
    yield from chance.sample(_restless_things(chance), chance.choice((0, 0, 1, 1, 2)))
    for _ in range(chance.randrange(3)):
        at, seconds = chance.uniform(3, end - 5), chance.uniform(4, 20)
        off = LightsOff(at, at + seconds, chance.uniform(0.45, 0.7))
        gradual = Clouds(at, at + seconds), Dusk(at, 30, 0.5)
        yield chance.choice((off, Lamp(at, at + seconds), Headlights(at), *gradual))
    if chance.random() < 0.4:
        # It comes back, since a zone out of view rightly keeps its state.
        at, yaw = chance.uniform(3, end - _EMPTY_S - 10), chance.choice((-1, 1)) * chance.uniform(8, 25)
        yield from (Turn(at, yaw), Turn(at + chance.uniform(3, 8), -yaw))


FAMILIES: dict[str, Callable[[Random, int], Iterator[Part]]] = {
    "two-people": _two_people,
    "people": _people,
    "restless": _restless,
    "everything": _everything,
}


def _residents(chance: Random, count: int, start: float | None = None) -> list[Person]:
    """The first keeps a seat until the rest have gone. They take whichever places are free."""
    seat = chance.choice(_SEATS)
    if start is None and chance.random() < 0.25:
        sitter = _person(chance, 0, seat).wait(chance.uniform(2, 5)).stir().wait(1).stir()
    else:
        sitter = _go(chance, _person(chance, start or chance.uniform(2, 6)), seat).sit()
    free_at = {place: 0.0 for place in (*_SEATS, *_STANDS) if place != seat}
    others, at = [], sitter.at + 1
    for _ in range(count - 1):
        at += chance.uniform(0.8, 7)
        person = _person(chance, at)
        for _ in range(chance.randint(1, 2)):
            if not (free := [place for place, t in free_at.items() if t <= person.now]):
                break
            _go(chance, person, place := chance.choice(free))
            _stay(chance, person.sit() if place in _SEATS else person, person.now + chance.uniform(2, 8))
            free_at[place] = person.now + 0.5
        others.append(_go(chance, person, HALL))
    _stay(chance, sitter, max(person.now for person in (sitter, *others)))
    return [_go(chance, sitter.wait(chance.uniform(*_ALONE_S)), HALL), *others]


def _restless_things(chance: Random) -> list[Part]:
    """Most move from the first frame, and some begin later."""
    at = chance.choice((0, 0, chance.uniform(3, 30)))
    return [
        Fan(at, place=(chance.uniform(-0.5, 1), 3.2), turns_per_s=chance.uniform(0.6, 2.9)),
        Balloon(at, place=(chance.uniform(-0.6, 1.1), 2.6), colour=_colour(chance)),
        Screen(at, shot_s=chance.uniform(1.5, 5)),
        Plant(at, place=(chance.choice((-1.1, 1.2)), 2.6)),
        Curtain(at),
    ]


def _person(chance: Random, at: float, seat: Place | None = None) -> Person:
    return Person(
        at, seat or HALL, seated=bool(seat), colour=_colour(chance), scale=chance.uniform(0.85, 1.05)
    )


def _colour(chance: Random) -> Colour:
    return chance.uniform(30, 230), chance.uniform(30, 230), chance.uniform(30, 230)


def _go(chance: Random, actor: Walker, place: Place) -> Walker:
    """Walk by way of the aisle, so as to pass in front of those who sit, and not through them."""
    aisle, here = chance.uniform(*_AISLE), actor.place
    if math.dist(here, place) < 0.01:
        return actor
    ways = [(-0.9 if end[1] > FRONT else end[0], aisle) for end in (here, place)]
    return actor.walk(*ways, place, speed=chance.uniform(0.8, 1.4))


def _stay(chance: Random, person: Person, until: float) -> None:
    """Keep still, but for a gesture now and then."""
    while person.now + (pause := chance.uniform(2, 15)) + 1.5 < until:
        person.wait(pause).stir()
    person.wait(max(until - person.now, 0))


def _last_step(parts: list[Part]) -> float:
    return max(part.now for part in parts if isinstance(part, Actor))
