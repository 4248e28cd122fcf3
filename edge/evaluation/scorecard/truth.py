"""What a tracker can fairly be asked to know about a simulated scene."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from edge.capture.simulated import Part, Person, Pet, Scene
from edge.capture.simulated.room import FRONT
from edge.evaluation.spans import Span
from edge.occupancy.events import Box

STEP_S = 0.5
_PLAIN_SIZE, _PLAIN_SHARE = 0.005, 0.3
"""Someone is in plain view if they cover this much of the picture, and this much of them is not hidden."""
_HIDDEN_S = 3
"""Someone who passes behind something counts for this long. After that, either answer is right."""


@dataclass(frozen=True)
class Moment:
    t: float
    plain: dict[Part, Box]
    """The people in plain view."""
    known: int
    """How many must be known to be there."""
    present: int
    """How many are in the room, or show in its doorway."""
    pet: bool


def moments(scene: Scene) -> Iterator[Moment]:
    people = [part for part in scene.parts if isinstance(part, Person)]
    moved: set[Part] = set()
    plain_at: dict[Part, float] = {}
    for step in range(math.ceil(scene.seconds / STEP_S)):
        t = step * STEP_S
        sightings = scene.sightings(t)
        present = {*sightings, *(part for part in scene.parts if _in_room(part, t))}
        # Pixels cannot tell someone in the first frame from the furniture until they move.
        moved.update(person for person in people if person.figure(t) != person.figure(0))
        plain = {
            part: seen.box
            for part, seen in sightings.items()
            if part in moved and seen.size >= _PLAIN_SIZE and seen.unhidden >= _PLAIN_SHARE
        }
        plain_at |= dict.fromkeys(plain, t)
        hidden = {part for part, then in plain_at.items() if t - then <= _HIDDEN_S and _in_room(part, t)}
        pet = any(isinstance(part, Pet) for part in present)
        yield Moment(t, plain, len({*plain, *hidden}), len(present.intersection(people)), pet)


def spans(truth: Sequence[Moment], *, excuse_pets: bool) -> list[Span]:
    """Where pets are excused, a room with one in it is neither empty nor counted."""

    def label(moment: Moment) -> tuple[bool, int | None] | None:
        sure = moment.known == moment.present and not (excuse_pets and moment.pet)
        if moment.known:
            return True, moment.known if sure else None
        return (False, None) if sure else None

    runs = [(state, list(run)) for state, run in groupby(truth, label)]
    return [Span(run[0].t, run[-1].t + STEP_S, *state) for state, run in runs if state]


def _in_room(part: Part, t: float) -> bool:
    figure = part.figure(t)
    return figure is not None and figure.stance.z < FRONT
