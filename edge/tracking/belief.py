"""The one place where evidence is weighed: the log-odds that a track is no artefact.

An artefact is a ghost, a play of light, or something that moves without getting anywhere. Each term
is a measure of about -1 to 1, and adds its weight times that. How a track came is judged by its best
moment, so that nobody is doubted for walking into a dark corner. How it stays is judged afresh.
"""

from collections.abc import Mapping
from typing import NamedTuple

from edge.tracking.votes import ANIMAL, NAMED, VEHICLE, Votes


class Weight(NamedTuple):
    mover: float
    """For a person, an animal or a vehicle, which pixels alone do not tell apart."""
    thing: float
    objection: str = ""
    """Why a track does not count, if this term weighs against it most."""


class Odds(NamedTuple):
    mover: float
    thing: float


NO_PERSON = "not a person"
GHOST = "the ghost of something that has gone"
FAINT = "moved, but hardly differs from what is behind it"
LEFT_BEHIND = "left behind by someone"
WEIGHTS = {
    # How it came.
    "prior": Weight(-3.1, -4.5),
    "travel": Weight(1.5, 0, "changed without moving"),
    "no_trail": Weight(-3.1, 0, "changed without moving"),
    "erratic": Weight(-1.9, 0, "moved without getting anywhere, as a fan or an insect does"),
    "restless": Weight(-7.3, -3, "restless background, such as leaves, water or a screen"),
    "jerky": Weight(-4.3, 0, "moved without getting anywhere, as a fan or an insect does"),
    "transparent": Weight(-10.5, -3, "only a change of light"),
    "solid": Weight(3.4, 0),
    "outline": Weight(1.0, 1.5, "too faint for this sensitivity"),
    "turning": Weight(-3.1, 0, "an edge that shifted as the camera turned"),
    "sliver": Weight(-3.3, 0, "too thin to be a body"),
    "blurred": Weight(-6.2, -3, "blurred like a beam of light, or an insect at the lens"),
    "size": Weight(2.5, 0, "too small to be sure of"),
    "upright": Weight(2.2, 0, "moved without getting anywhere, as a fan or an insect does"),
    "emerged": Weight(-2.1, 0, "a part of the scene that stirred"),
    "offshoot": Weight(-2.0, 0, LEFT_BEHIND),
    "found": Weight(12.0, 0),
    "settled": Weight(0, 6),
    # How it stays.
    "remnant": Weight(-8, 0, LEFT_BEHIND),
    "ghost": Weight(-8, -8, GHOST),
    "incessant": Weight(-8, 0, "restless background, such as leaves, water or a screen"),
    # What a network made of it. The second counts only against a person.
    "recognised": Weight(10, 0),
    "no_person": Weight(-8, 0, NO_PERSON),
}
CERTAIN = 4.0
"""No history counts for more, so that later evidence can overrule it."""
SURE = 2.0
"""From here on, a track is held however long it keeps still."""
PER_DOUBLING = WEIGHTS["travel"].mover
Terms = Mapping[str, float]


class Belief(NamedTuple):
    came: Odds = Odds(-CERTAIN, -CERTAIN)
    """By the best moment of how it came."""
    stays: Odds = Odds(0, 0)
    votes: Votes = Votes()
    objection: str = WEIGHTS["travel"].objection

    @property
    def past(self) -> float:
        """That a mover came, whatever is left of it now."""
        vote = self.votes.best
        return min(self.came.mover + WEIGHTS["recognised"].mover * vote * (vote >= NAMED), CERTAIN)

    @property
    def mover(self) -> float:
        return self.past + self.stays.mover

    @property
    def thing(self) -> float:
        return self.came.thing + self.stays.thing

    @property
    def person(self) -> float:
        against = 1 if self.votes.label in (ANIMAL, VEHICLE) else self.votes.nobody
        return self.mover + WEIGHTS["no_person"].mover * against

    def updated(self, coming: Terms, staying: Terms) -> "Belief":
        came, terms = self.came, {**coming, **staying}
        if coming:
            came = Odds(
                *(min(max(best, now), CERTAIN) for best, now in zip(came, _weigh(coming), strict=True))
            )
        worst = min(terms, key=lambda name: WEIGHTS[name].mover * terms[name])
        return Belief(came, _weigh(staying), self.votes, WEIGHTS[worst].objection or self.objection)


def ramp(value: float, zero: float, one: float) -> float:
    """A term that runs straight from 0 to 1 as the value goes from `zero` to `one`."""
    return min(max((value - zero) / (one - zero), 0), 1)


def _weigh(terms: Terms) -> Odds:
    mover = thing = 0.0
    for name, value in terms.items():
        mover += WEIGHTS[name].mover * value
        thing += WEIGHTS[name].thing * value
    return Odds(mover, thing)
