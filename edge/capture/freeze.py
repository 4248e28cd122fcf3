"""Notices a camera that keeps sending its last picture."""

import time
from collections.abc import Callable

import numpy as np

from edge.frame import Bytes, Frame

FROZEN_S = 12
_BLOCK, _CONTRAST, _DETAILED = 8, 4, 0.25
"""A picture has detail if more than this share of its blocks span so many levels."""


class FreezeDetector:
    """A sensor's noise changes any picture with detail in it. A black or blank one may rightly repeat.

    One detector serves all connections to a camera, so that connecting again does not pass for a thaw.
    """

    def __init__(self) -> None:
        self._data = b""
        self._since = 0.0
        self._frozen: bool | None = None

    def frozen(self, data: bytes, decode: Callable[[], Frame | None], patience_s: float) -> bool:
        """Take a picture's coded bytes. It is decoded only once it has been repeated for too long."""
        now = time.monotonic()
        if data != self._data:
            self._data, self._since, self._frozen = data, now, None
        elif self._frozen is None and now - self._since > max(FROZEN_S, patience_s):
            frame = decode()
            self._frozen = frame is not None and _detailed(frame.y)
        return bool(self._frozen)


def _detailed(luma: Bytes) -> bool:
    rows, columns = (side // _BLOCK for side in luma.shape)
    blocks = luma[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK)
    return bool(np.count_nonzero(np.ptp(blocks, axis=(1, 3)) >= _CONTRAST) > _DETAILED * rows * columns)
