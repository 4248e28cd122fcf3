"""The one place where evidence is weighed: the log-odds that a track is no artefact.

An artefact is a ghost, a play of light, or something that moves without getting anywhere. Each term
is a measure of about -1 to 1, and adds its weight times that. How a track came is judged by its best
moment, so that nobody is doubted for walking into a dark corner. How it stays is judged afresh.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Weight(NamedTuple):
    mover: float
    """For a person, an animal or a vehicle, which pixels alone do not tell apart."""
    thing: float
    objection: str = ""
    """Why a track does not count, if this term weighs against it most."""


GHOST = "the ghost of something that has gone"
LEFT_BEHIND = "left behind by someone"
WEIGHTS = {
    # How it came.
    "prior": Weight(-3.5, -4.5),
    "travel": Weight(1.5, 0, "changed without moving"),
    "no_trail": Weight(-3.1, 0, "changed without moving"),
    "erratic": Weight(-2.5, 0, "moved without getting anywhere, as a fan or an insect does"),
    "restless": Weight(-7.6, -3, "restless background, such as leaves, water or a screen"),
    "jerky": Weight(-3.9, 0, "moved without getting anywhere, as a fan or an insect does"),
    "transparent": Weight(-10.4, -3, "only a change of light"),
    "solid": Weight(3.4, 0),
    "outline": Weight(1.0, 1.5, "too faint for this sensitivity"),
    "turning": Weight(-3.1, 0, "an edge that shifted as the camera turned"),
    "sliver": Weight(-4.0, 0, "too thin to be a body"),
    "blurred": Weight(-5.9, -3, "blurred like a beam of light, or an insect at the lens"),
    "size": Weight(2.5, 0, "too small to be sure of"),
    "upright": Weight(2.2, 0, "moved without getting anywhere, as a fan or an insect does"),
    "emerged": Weight(-3, 0, "a part of the scene that stirred"),
    "offshoot": Weight(-2.0, 0, LEFT_BEHIND),
    "found": Weight(12.0, 0),
    "settled": Weight(0, 6),
    # How it stays.
    "remnant": Weight(-8, 0, LEFT_BEHIND),
    "ghost": Weight(-8, -8, GHOST),
    "incessant": Weight(-8, 0, "restless background, such as leaves, water or a screen"),
}
CERTAIN = 4.0
"""No history counts for more, so that later evidence can overrule it."""
SURE = 2.0
"""From here on, a track is held however long it keeps still."""
PER_DOUBLING = WEIGHTS["travel"].mover
Terms = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Belief:
    mover: float = -CERTAIN
    thing: float = -CERTAIN
    came: tuple[float, float] = (-CERTAIN, -CERTAIN)
    """Both, by the best moment of how it came."""
    objection: str = ""

    def updated(self, coming: Terms, staying: Terms) -> "Belief":
        (mover, thing), (less_mover, less_thing) = _weigh(coming), _weigh(staying)
        came = self.came
        if coming:
            came = min(max(mover, came[0]), CERTAIN), min(max(thing, came[1]), CERTAIN)
        terms = {**coming, **staying}
        worst = min(terms, key=lambda name: WEIGHTS[name].mover * terms[name])
        return Belief(came[0] + less_mover, came[1] + less_thing, came, WEIGHTS[worst].objection)


def ramp(value: float, zero: float, one: float) -> float:
    """A term that runs straight from 0 to 1 as the value goes from `zero` to `one`."""
    return min(max((value - zero) / (one - zero), 0), 1)


def _weigh(terms: Terms) -> tuple[float, float]:
    mover = thing = 0.0
    for name, value in terms.items():
        mover += WEIGHTS[name].mover * value
        thing += WEIGHTS[name].thing * value
    return mover, thing
