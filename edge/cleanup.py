"""Cleans a model's mask before blobs are found in it."""

from typing import cast

import cv2

from edge.frame import Bytes


def clean(mask: Bytes) -> Bytes:
    """Return a new mask: the majority of each 5x5 square, which removes specks and streaks of rain."""
    return cast(Bytes, cv2.medianBlur(mask, 5))
