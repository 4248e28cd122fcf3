"""Fits the field of gain to a picture, wherever the scene is as it was, and applies it."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.reduce import cell_means, halve, mask_of
from edge.light import edges, gain
from edge.light.planes import Known

# A change of log gain between two frames that only a switch can make.
_SWITCH = 0.18
_GREY = 1.0


class Pyramid(NamedTuple):
    half: Bytes
    """The luma at half size."""
    means: Bytes
    """The mean of each patch, in every channel."""

    @classmethod
    def of(cls, picture: Bytes) -> "Pyramid":
        _, rows, columns = picture.shape
        half = halve(picture.reshape(3 * rows, columns))
        return cls(half[: rows // 2], cell_means(half).reshape(3, rows // gain.PATCH, -1))

    @property
    def grey(self) -> bool:
        """By the spread of U and V. Infrared pictures have none, though they may have a cast."""
        return bool(sum(cv2.meanStdDev(plane)[1][0, 0] for plane in self.means[1:]) < _GREY)


def fit(now: Pyramid, known: Known, valid: Bytes, free: Bytes, *, warped: bool) -> tuple[Bytes, bool]:
    """Update the field. Returns the cells' edge labels, and whether the light jumped.

    Edges can be compared only once the gain is roughly known, and the gain measured only where they match.
    """
    then, field = Pyramid.of(known.reference), known.field
    _, rough = gain.overall_change(now.means[0], then.means[0], _whole_patches(free), field)
    changed = edges.compare(now.half, then.half, min(math.exp(rough), gain.MOST_GAIN), valid, warped=warped)
    usable = _whole_patches(free & mask_of(changed == edges.SAME))
    change, _ = gain.overall_change(now.means[0], then.means[0], usable, field)
    gain.refit(now.means, then.means, usable, change, field)
    return changed, abs(change) > _SWITCH


def has_flared(before: NDArray[np.float32], field: gain.Field) -> bool:
    """Whether the log gain has jumped in a good part of the picture."""
    return int(np.count_nonzero(np.abs(field[0] - before) > _SWITCH / 2)) > before.size // 16


def relit(picture: Bytes, field: gain.Field, reference: Bytes | None = None) -> Bytes:
    """The picture under this gain. Clipped pixels are taken to be as bright as any `reference` has them."""
    result = np.empty_like(picture)
    brightest = np.zeros_like(picture) if reference is None else reference
    gain.compensate(picture, brightest, gain.to_fixed_point(field), result)
    return result


def _whole_patches(cells: Bytes) -> Bytes:
    return mask_of(halve(cells) == 255)
