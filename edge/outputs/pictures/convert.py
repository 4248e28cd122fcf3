"""Between Y, U, V planes, BGR and JPEG. Nothing here knows of privacy areas."""

import math

import cv2
import numpy as np

from edge.frame import Bytes, Frame

_LUMA_GAIN, _CHROMA_GAIN = 255 / 219, 255 / 224


def frame_of(planes: Bytes) -> Frame:
    """Wrap (3, rows, columns) of full-range Y, U and V, such as the pipeline's background."""
    return Frame(planes[0], planes[1], planes[2], 0)


def to_bgr(frame: Frame, size: tuple[int, int] | None = None) -> Bytes:
    """A new BGR picture, of (columns, rows) if given."""
    size = size or (frame.y.shape[1], frame.y.shape[0])
    luma_gain, chroma_gain = (1, 1) if frame.full_range else (_LUMA_GAIN, _CHROMA_GAIN)
    if frame.u is None or frame.v is None:
        return np.asarray(cv2.cvtColor(_plane(frame.y, size, luma_gain, 16, 0), cv2.COLOR_GRAY2BGR), np.uint8)
    # One plane at a time, and in place: fresh memory costs more than the conversion does.
    picture = np.empty((size[1], size[0], 3), np.uint8)
    cv2.insertChannel(_plane(frame.y, size, luma_gain, 16, 0), picture, 0)
    cv2.insertChannel(_plane(frame.v, size, chroma_gain, 128, 128), picture, 1)
    cv2.insertChannel(_plane(frame.u, size, chroma_gain, 128, 128), picture, 2)
    cv2.cvtColor(picture, cv2.COLOR_YCrCb2BGR, picture)
    return picture


def spread(mask: Bytes, frame: Frame) -> Bytes:
    """Grow a mask of the frame, of any size, by as far as scaling and shared colour carry a pixel."""
    rows, columns = mask.shape
    coarsest = frame.y if frame.u is None else frame.u
    reach = 1 + math.ceil(1.5 * max(rows / coarsest.shape[0], columns / coarsest.shape[1], 1))
    return np.asarray(cv2.dilate(mask, np.ones((2 * reach + 1,) * 2, np.uint8)), np.uint8)


def encode_jpeg(picture: Bytes, quality: int = 80) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def _plane(plane: Bytes, size: tuple[int, int], gain: float, level: int, becomes: int) -> Bytes:
    """The plane at this size, stretched by `gain` about `level`, which `becomes` another."""
    shrinking = size[0] < plane.shape[1]
    sized = cv2.resize(plane, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)
    if gain != 1:
        cv2.addWeighted(sized, gain, sized, 0, becomes - level * gain, sized)
    return np.asarray(sized, np.uint8)
