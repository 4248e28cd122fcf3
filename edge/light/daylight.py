"""Puts the well-lit reference aside while the picture is grey or dim, and brings it back with the light.

What lies behind a sleeper, or whoever switches on the light, cannot be worked out at night.
"""

import numpy as np

from edge.light.planes import Known

_NIGHT_LEVEL, _DAWN_LEVEL = 35, 70


class Daylight:
    def __init__(self) -> None:
        self._night: bool | None = None

    def swap(self, known: Known, level: float, *, grey: bool) -> int | None:
        """`level` is the picture's mean. Returns the reference's era if it has just come back."""
        was_night, aside = self._night, known.daylight
        self._night = grey or level < (_DAWN_LEVEL if was_night else _NIGHT_LEVEL)
        if was_night == self._night:
            return None
        if was_night is False:
            aside[:3], aside[3] = known.reference, known.eras
        if self._night or not aside[3].any():
            return None
        kept, era = aside[3] != 0, int(aside[3].max())
        np.copyto(known.reference, aside[:3], where=kept)
        np.copyto(known.eras, aside[3], where=kept)
        aside.fill(0)
        known.field.fill(0)
        return era
