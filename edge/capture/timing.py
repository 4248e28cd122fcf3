"""The times of a video's pictures, from stamps that may be missing, shuffled or broken."""

_LONGEST_GAP_S = 3600
_SLIP_S, _SLIP_FRAMES = 1, 8
"""A longer gap, or a step back by more than both of these, is a break in the stamps and not in time."""
_LEAST_STEP_S = 0.001


class Timekeeper:
    """Counts from 0, and only forwards. A picture with no usable stamp comes one step after the last.

    The next good stamp takes back whatever was guessed, so guesses do not add up.
    """

    def __init__(self, step_s: float) -> None:
        self._step = step_s
        self._slip = max(_SLIP_S, _SLIP_FRAMES * step_s)
        self._t = -step_s
        self._offset = 0.0
        self._latest: float | None = None
        self._previous: tuple[float, float] | None = None
        self._lead = 0.0
        self._shuffled = False

    def time(self, shown: float | None, decoded: float | None) -> float:
        """Takes each picture's two stamps, in seconds, in the order in which the decoder gives them."""
        stamp, guess = self._choose(shown, decoded), self._t + self._step
        if stamp is None:
            self._t = guess
        elif self._latest is None or not -self._slip <= stamp - self._latest <= _LONGEST_GAP_S:
            self._t, self._offset, self._latest = guess, guess - stamp, stamp
        elif stamp <= self._latest:
            self._t = guess
        else:
            self._t, self._latest = max(stamp + self._offset, self._t + _LEAST_STEP_S), stamp
        return round(self._t, 9)

    def _choose(self, shown: float | None, decoded: float | None) -> float | None:
        """AVI and ASF store no time to show a picture at, and what FFmpeg makes up is out of order."""
        if shown is not None and decoded is not None and not self._shuffled:
            if self._previous is None:
                self._lead = decoded - shown
            elif 0 < self._previous[0] - shown <= self._slip and decoded > self._previous[1]:
                self._shuffled, self._latest = True, self._previous[1] - self._lead
            self._previous = shown, decoded
        if not self._shuffled:
            return shown
        return None if decoded is None else decoded - self._lead
