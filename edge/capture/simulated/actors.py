"""People, pets and things. Each step of a script follows the last, and `now` is when it ends."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import TypeVar

from edge.capture.simulated.figures import Figure, Stance, carton, cat, human
from edge.capture.simulated.part import Part, Spell, progress
from edge.capture.simulated.room import DOOR, FRONT, HALL, MIDDLE, THRESHOLD, Place
from edge.capture.simulated.surfaces import Colour

Self = TypeVar("Self", bound="Actor")
_TURN_S = 0.25


class Actor(Part):
    """Appears at time `at`, by default out of sight in the hall, and stays as its script leaves it."""

    _body = staticmethod(human)
    _colour: Colour = (66, 122, 238)

    def __init__(
        self,
        at: float = 0,
        place: Place = HALL,
        *,
        seated: bool = False,
        colour: Colour | None = None,
        scale: float = 1,
    ) -> None:
        self.at = at
        self._colour, self._scale = colour or self._colour, scale
        self._times = [at]
        self._stances = [Stance(*place, heading=_towards_camera(place), seated=float(seated))]

    @property
    def now(self) -> float:
        return self._times[-1]

    @property
    def place(self) -> Place:
        """Where the script so far ends."""
        return self._stances[-1].x, self._stances[-1].z

    def walk(self: Self, *places: Place, speed: float = 1.1) -> Self:
        """Get up if need be, and walk to each place in turn, through the door where a wall is in the way."""
        if self._stances[-1].seated:
            self._then(1, seated=0)
        for place in places:
            inside, going_inside = self._stances[-1].z < FRONT, place[1] < FRONT
            door = [] if inside == going_inside else [DOOR, THRESHOLD] if inside else [THRESHOLD, DOOR]
            for stop in (*door, place):
                self._stride(stop, speed)
        return self._then(_TURN_S, stride=0)

    def wait(self: Self, seconds: float) -> Self:
        """Keep wholly still."""
        return self._then(seconds)

    def sit(self: Self, seconds: float = 0) -> Self:
        """Sit down facing the camera, then keep wholly still."""
        stance = self._stances[-1]
        if not stance.seated:
            self._then(0.4, heading=self._nearest(_towards_camera((stance.x, stance.z))))._then(1, seated=1)
        return self.wait(seconds)

    def stir(self: Self, seconds: float = 1.5) -> Self:
        """Lean forward and raise a hand, then settle as before."""
        return self._then(seconds / 2, reach=1)._then(seconds / 2, reach=0)

    def leave(self: Self, speed: float = 1.1) -> Self:
        return self.walk(HALL, speed=speed)

    def figure(self, t: float) -> Figure | None:
        index = bisect_right(self._times, t)
        if not index:
            return None
        stance = self._stances[index - 1]
        if index < len(self._times):
            share = progress(t, self._times[index - 1], self._times[index] - self._times[index - 1])
            stance = Stance(*(a + (b - a) * share for a, b in zip(stance, self._stances[index], strict=True)))
        return Figure(self._body, stance, self._colour, self._scale)

    def _stride(self, place: Place, speed: float) -> None:
        start = self._stances[-1]
        x, z = place[0] - start.x, place[1] - start.z
        if not (distance := math.hypot(x, z)):
            return
        heading, turned = self._nearest(math.atan2(x, z)), min(_TURN_S * speed / distance, 0.5)
        for share, part in ((turned, turned), (1, 1 - turned)):
            where = {"x": start.x + share * x, "z": start.z + share * z}
            walked = start.walked + share * distance
            self._then(part * distance / speed, heading=heading, stride=1, walked=walked, **where)

    def _nearest(self, heading: float) -> float:
        """The same heading, reached by the shorter turn."""
        present = self._stances[-1].heading
        return present + math.remainder(heading - present, 2 * math.pi)

    def _then(self: Self, seconds: float, **changes: float) -> Self:
        self._times.append(self.now + seconds)
        self._stances.append(self._stances[-1]._replace(**changes))
        return self


class Person(Actor):
    """An adult of 1.75 m. Only people count in a scene's visits."""


class Pet(Actor):
    _body = staticmethod(cat)
    _colour = (52, 110, 190)


@dataclass(frozen=True)
class Thing(Spell):
    """A carton that is put down at `at`, and taken away at `until`. With `to`, it is pushed there."""

    place: Place = MIDDLE
    to: Place | None = None
    moved_at: float = 0
    moving_s: float = 1
    colour: Colour = (70, 120, 168)
    scale: float = 1

    def figure(self, t: float) -> Figure | None:
        if not self.during(t):
            return None
        share = progress(t, self.moved_at, self.moving_s)
        x, z = (a + (b - a) * share for a, b in zip(self.place, self.to or self.place, strict=True))
        return Figure(carton, Stance(x, z, _towards_camera((x, z))), self.colour, self.scale)


def _towards_camera(place: Place) -> float:
    return math.atan2(-place[0], -place[1])
