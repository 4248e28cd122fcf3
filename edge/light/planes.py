"""What the light stage keeps in the mosaic."""

from typing import NamedTuple

import numpy as np

from edge.frame import Bytes
from edge.kernels.planes import Plane, Planes
from edge.light.gain import PATCH, Field

PLANES = (
    Plane("reference", depth=3, carried=True, smooth=True),
    Plane("era", carried=True),
    Plane("field", np.float32, depth=3, cell=PATCH, carried=True),
    Plane("smeared", carried=True),
    Plane("daylight", depth=4, carried=True),
)


class Known(NamedTuple):
    """The planes under the present window."""

    reference: Bytes
    """The empty scene, as Y, U and V."""
    eras: Bytes
    field: Field
    smeared: Bytes
    """Ground that was first seen during a fast turn."""
    daylight: Bytes
    """The well-lit reference and its eras, while they are put aside."""

    @classmethod
    def of(cls, planes: Planes) -> "Known":
        reference, eras, field, smeared, daylight = planes
        return cls(reference, eras[0], field, smeared[0], daylight)
