"""Chooses the frame that shows an arrival best. At the alert itself, a visitor is often half in the door."""

from edge.occupancy.events import Box, Event
from edge.outputs.contract import Moment

WINDOW_S, LONGEST_S = 1.5, 2.5
"""From the latest alert, and from the first. The notify blueprint waits 4 s for a picture."""
_EDGE = 0.01
_CUT = 0.3
"""What a body that the picture's edge cuts is worth. The feet matter less, so the bottom does not count."""


class Arrival:
    def __init__(self, alert: Event, moment: Moment) -> None:
        self.best = moment
        self._tracks = {track.id for track in alert.tracks}
        self._until = moment.frame.t + WINDOW_S if self._tracks else moment.frame.t
        self._limit = moment.frame.t + LONGEST_S

    def join(self, alert: Event, moment: Moment) -> bool:
        """Returns whether this picture will serve a further alert too.

        A notification takes the first picture that follows its event, so that one must show a newcomer.
        """
        if newcomers := {track.id for track in alert.tracks} - self._tracks:
            self._tracks |= newcomers
            self.best, self._until = moment, min(moment.frame.t + WINDOW_S, self._limit)
        return bool(alert.tracks) or self.best is moment

    def consider(self, moment: Moment) -> bool:
        """Returns whether the choice is final."""
        view = moment.report.view
        if view.sure and not view.sealed:
            self.best = max(self.best, moment, key=self._merit)
        return moment.frame.t >= self._until

    def _merit(self, moment: Moment) -> float:
        return sum(_worth(track.box) for track in moment.report.tracks if track.id in self._tracks)


def _worth(box: Box) -> float:
    left, top, right, bottom = box
    return (right - left) * (bottom - top) * (_CUT if min(left, top, 1 - right) < _EDGE else 1)
