"""Decides which frames get a glance, and which of those the full analysis.

The full rate is needed to confirm an arrival and to follow a moving camera. A picture that has not
changed, or changes that can turn nothing more on, can wait, and the frames in between need not even be made.
If the next glance is urgent, the pipeline goes back for them, so nothing sudden is seen in one jump.
"""

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from edge.frame import MOST_PASSED, Bytes, Timing
from edge.kernels.reduce import cell_means
from edge.occupancy.events import Box

_REST_S = 0.5
BUSY_S = 0.3
"""With longer steps, a brisk walker who turns round can be lost, and then not be held as a sitter."""
_CALM_S = 1.0
_IDLE_S = 4.0
_IDLE_AFTER_S = 9
"""It takes about this long for new ground to count as calm, and for a model to trust it."""
_CHANGE = 7
"""Levels by which a cell of 4x4 pixels must differ from the last analysed frame."""
_ABOVE_NOISE, _ABOVE_USUAL = 1.5, 5
"""Four deviations of a cell's difference: in deviations of a pixel, and in mean differences of a cell."""
_FEW_CELLS = 2
# When more of the picture than this changes, the camera or the light may have.
_WIDESPREAD = 0.15
_ALERT_S = 1.5
_DECIDING_S = 3.0
"""Once nothing has stirred for this long, only time can decide what is left, and that needs few frames."""


class Outlook(Enum):
    """What the last analysis left open."""

    EMPTY = auto()
    """Nothing is followed, and no state is waiting to turn off."""
    WATCHING = auto()
    """Someone is followed, or a state is waiting to turn off."""
    DECIDING = auto()
    """Something may be about to count, or to end."""


class Plan(NamedTuple):
    """Which changes can wait, until the next analysis. Any other needs every frame."""

    outlook: Outlook = Outlook.WATCHING
    step_s: float = BUSY_S
    """Between analyses, while something moves."""
    walking: Sequence[Box] = ()
    """A change in these boxes can wait for that step."""
    resting: Sequence[Box] = ()
    """A change in these is no news at all: someone who is known to stir has stirred again."""
    watched: Bytes | None = None
    """If given, a change outside these cells can wait too."""

    @property
    def lenient(self) -> bool:
        return bool(self.walking or self.resting) or self.watched is not None


class Scheduler:
    """For each frame: `glance` and `advance`; if it is `due`, `analyse` and `expect`; and then `rest`."""

    def __init__(self) -> None:
        self.noise = 0.0
        """The deviation of one pixel in the last frame analysed."""
        self.rest_until = self.analysed_at = -math.inf
        self._plan = Plan()
        self._cells = self._analysed = np.empty((0, 0), np.uint8)
        self._change = self._usual_change = 0.0
        self._t: float | None = None
        self._interval = 0.0
        self._alert_until = self._eventful_at = self._stirred_at = -math.inf
        self._hurried_at = math.inf
        self._stirring = self._stirred = self._straying = self._widespread = False

    def alert(self, t: float) -> None:
        """The camera or the light is changing: analyse every frame for a while."""
        self._alert_until = t + _ALERT_S

    def wake(self) -> None:
        """As `alert`, between two frames."""
        self.alert(self._t or 0)
        self.rest_until = -math.inf

    def hurry(self, within_s: float) -> None:
        """Analyse another frame this soon after the present one."""
        self._hurried_at = self.analysed_at + within_s

    def glance(self, luma: Bytes, boost: float, at_rest: Callable[[Bytes], bool] | None) -> None:
        """Compare a frame with the last one analysed. `boost` is the gain of a dim picture.

        With `at_rest`, no change can wait unless that says that the camera has not turned.
        """
        self._cells = cell_means(luma)
        if not self._analysed.size:
            return
        change = cv2.absdiff(self._cells, self._analysed)
        self._change = cv2.mean(change)[0]
        # Within a picture, gravel passes for noise; between pictures, a movement does. Grain shows in both.
        grain = min(_ABOVE_NOISE * self.noise, _ABOVE_USUAL * self._usual_change)
        changed = cv2.threshold(change, max(_CHANGE / boost**0.5, grain), 1, cv2.THRESH_BINARY)[1]
        count, plan = cv2.countNonZero(changed), self._plan
        self._widespread = count > _WIDESPREAD * changed.size
        self._stirring = self._straying = False
        if count > _FEW_CELLS:
            turned = at_rest is not None and not at_rest(luma)
            self._stirring = turned or _left_over(changed, plan.resting) > _FEW_CELLS
            self._straying = turned or _left_over(changed, plan.walking, plan.watched) > _FEW_CELLS

    def urgent(self, t: float) -> bool:
        """Whether every frame is needed, by the last glance."""
        if t <= self._alert_until or self._widespread or self._straying:
            return True
        deciding = self._plan.outlook is Outlook.DECIDING and t - self._stirred_at < _DECIDING_S
        return not self._plan.lenient and (self._stirred or deciding)

    def advance(self, t: float, passed: int) -> float:
        """Take the frame of the last glance, after so many were passed over. Returns the gap in seconds."""
        gap = 0.0 if self._t is None else max(t - self._t, 0)
        self._t, self._interval, self.rest_until = t, gap / (1 + passed), -math.inf
        return gap

    def due(self, t: float) -> bool:
        return self.urgent(t) or t >= self._nearest(self._next_analysis(t))

    def analyse(self, t: float) -> Timing:
        dt = max(t - self.analysed_at, 0) if self._analysed.size else 0
        self._analysed, self.analysed_at, self._stirred = self._cells, t, self._stirring
        self._usual_change, self._hurried_at = self._change, math.inf
        self._stirred_at = t if self._stirring else self._stirred_at
        return Timing(t, dt, self._interval)

    def expect(self, t: float, plan: Plan) -> None:
        self._plan, self._straying = plan, False
        if plan.outlook is not Outlook.EMPTY or t <= self._alert_until or self._eventful_at == -math.inf:
            self._eventful_at = t

    def rest(self, t: float, quickest_s: float) -> None:
        """Pass over what can be spared. A rest that is shorter than an arrival takes delays no alert."""
        if not self.urgent(t):
            longest = min(_REST_S, quickest_s, (1 + MOST_PASSED) * self._interval)
            self.rest_until = self._nearest(min(t + longest, self._next_analysis(t)))

    @property
    def _moving(self) -> bool:
        """A movement is known only once the next frame bears it out, so that one is analysed too."""
        return self._stirring or self._stirred

    def _next_analysis(self, t: float) -> float:
        idle = t - self._eventful_at > _IDLE_AFTER_S
        busy = self._moving or self._plan.outlook is Outlook.DECIDING
        return min(
            self.analysed_at + (self._plan.step_s if busy else _IDLE_S if idle else _CALM_S), self._hurried_at
        )

    def _nearest(self, t: float) -> float:
        """The time from which the next frame is the nearest one to `t`."""
        return t - self._interval / 2


def _left_over(changed: cv2.typing.MatLike, boxes: Sequence[Box], among: Bytes | None = None) -> int:
    """Clears the boxes in `changed`, and counts what remains."""
    rows, columns = changed.shape
    for left, top, right, bottom in boxes:
        changed[round(top * rows) : round(bottom * rows), round(left * columns) : round(right * columns)] = 0
    return cv2.countNonZero(changed if among is None else cv2.bitwise_and(changed, among[:rows, :columns]))
