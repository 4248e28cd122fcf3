"""The states of a track, and the one table by which they change.

The phase says what a track is doing, and the visibility whether the picture shows it. An event that
the table does not list for a state changes nothing.
"""

from enum import Enum, auto
from typing import NamedTuple


class _Name(Enum):
    __hash__ = object.__hash__  # The table is read for every track in every frame, and Enum hashes in Python.


class Phase(_Name):
    TENTATIVE = auto()
    """No zone counts it."""
    MOVING = auto()
    STATIONARY = auto()
    ENDED = auto()


class Visibility(_Name):
    SEEN = auto()
    OCCLUDED = auto()
    """Another track is where it should be."""
    OUT_OF_VIEW = auto()
    """The camera looks elsewhere."""
    BLIND = auto()
    """The picture is dark, covered or damaged."""
    BLENDED = auto()
    """It cannot be told from the empty scene, which was taken with it in that pose."""
    MISSING = auto()
    """Its place is in view, and empty."""


class Event(_Name):
    COUNTED = auto()
    """A zone has taken it for an occupant."""
    RELEASED = auto()
    """No zone does any longer."""
    STOPPED = auto()
    SET_OFF = auto()
    """Its own pixels have changed: most of its place is bare."""
    MERGED = auto()
    """It has turned out to be part of another track."""
    DISMISSED = auto()
    """It has had its time to prove itself, and becomes background."""


class State(NamedTuple):
    phase: Phase = Phase.TENTATIVE
    visibility: Visibility = Visibility.SEEN


TRANSITIONS = {
    (Phase.TENTATIVE, Event.COUNTED): Phase.MOVING,
    (Phase.TENTATIVE, Event.MERGED): Phase.ENDED,
    (Phase.TENTATIVE, Event.DISMISSED): Phase.ENDED,
    (Phase.MOVING, Event.STOPPED): Phase.STATIONARY,
    (Phase.MOVING, Event.RELEASED): Phase.TENTATIVE,
    (Phase.MOVING, Event.MERGED): Phase.ENDED,
    (Phase.STATIONARY, Event.SET_OFF): Phase.MOVING,
    (Phase.STATIONARY, Event.RELEASED): Phase.TENTATIVE,
}
LIMITS_S = {
    State(Phase.TENTATIVE, Visibility.MISSING): 0.45,
    State(Phase.TENTATIVE, Visibility.OCCLUDED): 0.25,
    State(Phase.MOVING, Visibility.MISSING): 1.5,
    State(Phase.MOVING, Visibility.OCCLUDED): 3.0,
    State(Phase.STATIONARY, Visibility.MISSING): 1.5,
}
"""How long a state may last before the track ends. The zones' own settings limit the others."""


def advance(state: State, event: Event | Visibility, lasted_s: float = 0) -> State:
    """The next state. `lasted_s` is how long a visibility has held."""
    if isinstance(event, Event):
        phase = TRANSITIONS.get((state.phase, event))
        return State(phase, state.visibility) if phase else state
    state = state if state.visibility is event else State(state.phase, event)
    return State(Phase.ENDED, event) if lasted_s > LIMITS_S.get(state, lasted_s) else state
