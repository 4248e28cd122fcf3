"""Cleans a model's mask before blobs are found in it. Sizes are for the pipeline's working picture."""

import cv2
import numpy as np

from edge.frame import Bytes
from edge.kernels.majority import HALF, MARGIN, vote

_GAP = np.ones((9, 3), np.uint8)
"""Taller than wide: a belt, a shelf or a skirting board that matches their clothes cuts people across."""
_BORDER = len(_GAP) // 2 + 1
"""With this much background around the foreground, the rest of the picture makes no difference."""
_SPECK_PIXELS = 24
_HOLE_PIXELS = 600


def clean(mask: Bytes) -> Bytes:
    """Return a new mask without specks and streaks, and with small gaps and holes filled."""
    cleaned = np.empty_like(mask)
    vote(mask, HALF, np.empty(mask.shape[1] + MARGIN, np.uint8), cleaned, (0, len(mask)))
    left, top, width, height = cv2.boundingRect(cleaned)
    if width:
        rows = slice(max(top - _BORDER, 0), top + height + _BORDER)
        _mend(cleaned[rows, max(left - _BORDER, 0) : left + width + _BORDER])
    return cleaned


def _mend(cleaned: Bytes) -> None:
    # Specks go before gaps are closed, or they would join up into something.
    outlines, _ = cv2.findContours(cleaned, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    for outline in outlines:
        area = cv2.contourArea(outline, oriented=True)
        # A hole's outline runs the other way round, which makes its area positive.
        if -_SPECK_PIXELS < area < _HOLE_PIXELS:
            cv2.drawContours(cleaned, [outline], 0, 255 if area > 0 else 0, cv2.FILLED)
    cv2.morphologyEx(cleaned, cv2.MORPH_CLOSE, _GAP, cleaned)
