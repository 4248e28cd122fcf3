"""Chooses what to look at. The network knows who arrives and the pixels know who stays, so looks are few."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from edge.pipeline.outlook import is_crowd
from edge.runtime.token_bucket import TokenBucket
from edge.tracking.belief import SURE
from edge.tracking.boxes import Rect
from edge.tracking.journey import SETTLE_S
from edge.tracking.states import Visibility
from edge.tracking.track import Track
from edge.tracking.votes import NAMED, PERSON, UNKNOWN

SURVEY_S = 30.0
"""Between looks at the whole picture, when nothing calls for one."""
_SOONEST_S, _SLOWER, _LATEST_S = 0.2, 1.4, 4.0
"""Each look at a track waits so many times longer than the one before."""
_FIRST_LOOKS, _MORE_LOOKS = 6, 3
_KNOWN = 0.8
"""A vote that needs no more looks."""
_GROWN = 1.6


@dataclass
class _Interest:
    box: Rect
    size: float
    """Both as at the last look."""
    owed: int = _FIRST_LOOKS
    due_at: float = -math.inf
    wait_s: float = _SOONEST_S
    haste: int = 2
    """Looks that need not wait their turn, for something low that is about to pass for a person."""
    unsettled: bool = False
    """Whether something has happened that calls for another look once it is over."""


class Attention:
    def __init__(self) -> None:
        self._interests: dict[Track, _Interest] = {}
        self._surveys = [-math.inf]
        # A crowd takes no more than the first, and what merely stirs no more than the second.
        self._budget, self._spare = TokenBucket(12, 1), TokenBucket(3, 1 / SURVEY_S / 3)

    def note_new_ground(self, t: float) -> None:
        """A second look follows, since one can miss someone."""
        self._surveys = [t, t + SETTLE_S / 2]

    def doubt(self, track: Track) -> None:
        if interest := self._interests.get(track):
            _renew(interest)

    def note_known(self, track: Track) -> None:
        if track.belief.votes.best >= _KNOWN and track in self._interests:
            self._interests[track].owed = 0

    def survey_due(self, t: float) -> bool:
        if t < self._surveys[0] or not self._budget.take(t):
            return False
        self._surveys = self._surveys[1:] or [t + SURVEY_S]
        return True

    def choose(self, tracks: Sequence[Track], least_size: float, t: float) -> Track | None:
        """The track that has waited longest for a look, if any is owed one."""
        known, worthy = self._interests, [track for track in tracks if _is_worthy(track, least_size)]
        self._interests = {track: known[track] for track in tracks if track in known}
        for track in worthy:
            _reconsider(self._interests.setdefault(track, _Interest(track.box, track.size)), track)
        # In a crowd, no state hangs on any one person, so looks that would only bear one out can wait.
        if is_crowd(people := [track for track in tracks if track.belief.votes.label == PERSON]):
            worthy = [track for track in worthy if track not in people]
        for track in sorted(worthy, key=lambda track: self._interests[track].due_at):
            interest, promising = self._interests[track], track.belief.past > -SURE or track.belief.votes.best
            if (
                interest.owed
                and interest.due_at <= t
                and (self._budget if promising else self._spare).take(t)
            ):
                interest.box, interest.size, interest.due_at = (
                    track.box,
                    track.size,
                    t + interest.wait_s - 0.01,
                )
                interest.owed, interest.wait_s = interest.owed - 1, min(_SLOWER * interest.wait_s, _LATEST_S)
                return track
        return None


def _is_worthy(track: Track, least_size: float) -> bool:
    """A screen's people are no occupants, so restless ground is looked at only for what has crossed it."""
    shown = track.state.visibility in (Visibility.SEEN, Visibility.BLENDED)
    lasting = track.journey.solid_s >= _SOONEST_S - 0.01 and track.size >= least_size
    return shown and lasting and (track.belief.past > -SURE or not track.restless)


def _reconsider(interest: _Interest, track: Track) -> None:
    votes = track.belief.votes
    unsettled = track.stay.doubt_s > 0 or (track.journey.haunted and track.calm_s < SETTLE_S / 2)
    if track.stay.doubt_s > 0:
        if not interest.unsettled:
            _renew(interest)
    elif interest.unsettled and not unsettled:
        _renew(interest)
    elif votes.label != PERSON and track.size > _GROWN * interest.size:
        _renew(interest)  # Someone may have joined it.
    elif 0 < votes.best <= NAMED and not interest.owed and interest.wait_s < _LATEST_S:
        interest.owed = 1
    elif not votes.best and not track.box.shared(interest.box):
        interest.owed = max(interest.owed, 1)
    interest.unsettled = unsettled
    imminent = votes.label == UNKNOWN and not track.confirmed and track.belief.person >= 0
    if imminent and interest.haste and not track.box.upright:
        interest.haste, interest.owed, interest.due_at = interest.haste - 1, max(interest.owed, 1), -math.inf


def _renew(interest: _Interest) -> None:
    interest.owed, interest.wait_s = max(interest.owed, _MORE_LOOKS), min(interest.wait_s, 2 * _SOONEST_S)
