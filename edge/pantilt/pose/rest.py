"""The quick check that a camera at rest still is."""

import cv2
import numpy as np

from edge.frame import Bytes
from edge.pantilt.pose.lucas_kanade import describe, least_share, stayed
from edge.pantilt.pose.pyramid import FAINTEST, pick, widespread

STILL_PX = 0.6
"""A smaller movement is left to the background model: warping the picture would blur it as much."""
SIDE = 6
CELLS = 48
FEW = 6
HOLDING = 0.35
"""The share of the votes that says rest. A real movement leaves next to none, save an overlay's."""
CHANGED = 12


class Anchor:
    """Patches of one frame, to be found in the same place in later ones."""

    def __init__(self, luma: Bytes, earlier: Bytes, avoid: Bytes | None) -> None:
        """Only patches that an earlier frame shares get a vote, which leaves out water, rain and noise."""
        half = _half(luma)
        change = cv2.subtract(half, _half(earlier), dtype=cv2.CV_16S)
        # What changed only in brightness may stay; what moved would make the strongest patches.
        moving = (np.abs(change - cv2.blur(change, (SIDE + 1, SIDE + 1))) > CHANGED).astype(np.uint8)
        if avoid is not None:
            moving |= cv2.resize(avoid, half.shape[::-1], interpolation=cv2.INTER_NEAREST).astype(np.uint8)
        self._shape = half.shape
        self._corners, slopes = pick(half, SIDE, CELLS, moving)
        self._filters, self._grips = describe(half, self._corners, SIDE)
        self._still = np.zeros(len(slopes), np.bool_)
        self._contrast = self._look(luma)
        self._look(earlier)
        self._voters = self._still & (slopes > FAINTEST)
        self._whole = least_share(self._grips, self._voters, self._voters)
        self.weak = bool(np.count_nonzero(self._voters) < FEW)
        """Whether it has too few votes to notice a movement."""

    def holds(self, luma: Bytes) -> bool:
        """False asks for a closer look. So does detail that returns to a dark or covered picture."""
        if self._look(luma) > 1.5 * self._contrast + 10 * len(self._still):
            return False
        return self.weak or least_share(self._grips, self._still, self._voters) >= HOLDING * self._whole

    def witness(self, luma: Bytes) -> float:
        """The share of the votes for rest, or 0 if they could all be an overlay's."""
        self._look(luma)
        still = self._still & self._voters
        if np.count_nonzero(still) < FEW or not widespread(self._corners[still], self._shape):
            return 0.0
        return least_share(self._grips, still, self._voters)

    def _look(self, luma: Bytes) -> float:
        return stayed(self._filters, self._corners, luma, STILL_PX / 2, self._still)


def _half(luma: Bytes) -> Bytes:
    rows, columns = max(1, luma.shape[0] // 2), max(1, luma.shape[1] // 2)
    whole = luma[: 2 * rows, : 2 * columns]
    return np.asarray(cv2.resize(whole, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
