"""The contract between a background model and whoever drives it.

A model owns no pixels. It declares planes, and is handed a window of them with every call, so the
same kernel serves a fixed picture and a window that moves over a mosaic. It knows nothing of tracks,
light or the camera.

A picture is a C-contiguous uint8 array (channels, rows, columns): Y alone, or full-range Y, U and V.
A mask is a C-contiguous uint8 array (rows, columns) of 0 and 255. Their size may differ between calls.
"""

from typing import Protocol

from edge.frame import Bytes
from edge.kernels.planes import Plane, Planes

STEPS_PER_S = 25
"""The frame rate that the papers' learning rates assume."""
MAX_STEPS = 16


class Model(Protocol):
    @property
    def channels(self) -> int:
        """How many of a picture's leading channels the model reads: 1 or 3."""

    @property
    def planes(self) -> tuple[Plane, ...]: ...

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        """Forget what is known of the pixels in `where`, and take the picture as their background."""

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        """Write the foreground into `mask`, and learn as much as in `steps` frames (0 to MAX_STEPS).

        Pixels in `hold` are classified like any other, but learn nothing about the background.
        """

    def background(self, state: Planes) -> Bytes:
        """Return the empty scene as a new picture of `channels` channels."""
