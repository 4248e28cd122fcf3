"""A look: the part of a frame that the network is shown, and the way back from what it finds there."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from edge.frame import Bytes, Frame
from edge.outputs.pictures.convert import spread, to_bgr
from edge.pantilt.view import View
from edge.recognition.network import COLUMNS, PADDING, ROWS, Detection
from edge.settings.areas import Outline
from edge.tracking.boxes import Rect

WHOLE = Rect(0, 0, 1, 1)
_CONTEXT = 2
"""A crop is this many times as large as its track."""
_LEAST_CROP = 0.25
"""Of the picture's shorter side, so that a crop around a hand shows whose it is."""


@dataclass(frozen=True)
class Look:
    picture: Bytes
    """As the network takes it."""
    region: Rect
    """What all of that picture spans, in fractions of the view. Its padding lies beyond the view."""

    def in_view(self, detection: Detection) -> Rect:
        left, top, right, bottom = detection.box
        x, y = self.region.width / COLUMNS, self.region.height / ROWS
        return Rect(left * x, top * y, right * x, bottom * y).shifted(*self.region[:2])


def around(box: Rect, frame: Frame) -> Rect:
    """A region of the network's proportions about this box, moved and cut to lie within the view."""
    rows, columns = frame.shape
    height = max(_CONTEXT * box.height * rows, _CONTEXT * box.width * columns * ROWS / COLUMNS)
    height = max(height, _LEAST_CROP * min(rows, columns))
    width, height = min(height * COLUMNS / ROWS / columns, 1), min(height / rows, 1)
    left = min(max(box.centre.real - width / 2, 0), 1 - width)
    top = min(max(box.centre.imag - height / 2, 0), 1 - height)
    return Rect(left, top, left + width, top + height)


def take(frame: Frame, region: Rect, view: View, hidden: Iterable[Outline]) -> Look:
    """From the source's own pixels. The `hidden` areas are blank."""
    rows, columns = frame.shape
    scale = min(COLUMNS / (region.width * columns), ROWS / (region.height * rows))
    width, height = max(round(region.width * columns * scale), 1), max(round(region.height * rows * scale), 1)
    y, u, v = (None if plane is None else _cut(plane, region) for plane in (frame.y, frame.u, frame.v))
    assert y is not None
    shown = to_bgr(replace(frame, y=y, u=u, v=v), (width, height))
    if areas := list(hidden):
        whole = spread(view.cover(areas, round(height / region.height), round(width / region.width)), frame)
        top, left = int(region.top * len(whole)), int(region.left * whole.shape[1])
        covered = np.pad(whole, ((0, 1), (0, 1)), "edge")[top : top + height, left : left + width]
        shown[covered != 0] = PADDING
    picture = np.full((ROWS, COLUMNS, 3), PADDING, np.uint8)
    picture[:height, :width] = shown
    right, bottom = region.left + region.width * COLUMNS / width, region.top + region.height * ROWS / height
    return Look(picture, Rect(region.left, region.top, right, bottom))


def _cut(plane: Bytes, region: Rect) -> Bytes:
    rows, columns = plane.shape
    top, left = min(round(region.top * rows), rows - 1), min(round(region.left * columns), columns - 1)
    return plane[
        top : max(round(region.bottom * rows), top + 1), left : max(round(region.right * columns), left + 1)
    ]
