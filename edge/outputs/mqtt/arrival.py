"""Chooses the frame that shows an arrival best. At the alert itself, a visitor is often half in the door."""

from edge.occupancy.events import Box, Event
from edge.outputs.contract import Moment

WINDOW_S = 1.5
_EDGE = 0.01
_CUT = 0.3
"""What a body that the picture's edge cuts is worth. The feet matter less, so the bottom does not count."""


class Arrival:
    def __init__(self, alert: Event, moment: Moment) -> None:
        self.best = moment
        self._tracks = {track.id for track in alert.tracks}
        self._until = moment.frame.t + WINDOW_S if self._tracks else moment.frame.t

    def includes(self, alert: Event) -> bool:
        """Whether this alert is about the same visitors, as when they go on into a zone."""
        return bool(alert.tracks) and self._tracks >= {track.id for track in alert.tracks}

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
