"""One picture from a source, in the planes it was captured in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Decode = Callable[[float], "Frame | None"]
"""Makes the frame of a given time, or None if it proves damaged. Frames nobody wants are never made."""
MOST_PASSED = 4
"""Each holds a decoded picture, or a buffer of the camera's."""


@dataclass(frozen=True)
class Frame:
    """Upright 8-bit Y, U and V planes, and the time they were captured.

    Rows may be padded, so the planes need not be contiguous. U and V have any subsampling, and are
    None for a grey source. A source never writes to the planes of a frame that it has handed out.
    """

    y: Bytes
    u: Bytes | None
    v: Bytes | None
    t: float
    """Seconds since the source's first frame. Never decreases."""
    full_range: bool = True
    """False where black is 16 and white is 235."""
    enlarge: "Callable[[], Frame] | None" = None
    """Gives the same moment and view in more pixels, from a camera that captures both."""
    passed: tuple[tuple[float, Decode], ...] = ()
    """The pictures that were passed over since the last frame, each with its seconds before this one."""
    pixel_aspect: float = 1
    """A pixel's width over its height. A camera may squeeze a 16:9 view into 352x288."""

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns in which it looks right, and loses no detail."""
        rows, columns = self.y.shape
        return round(rows / min(self.pixel_aspect, 1)), round(columns * max(self.pixel_aspect, 1))

    def at(self, t: float, passed: tuple[tuple[float, Decode], ...] = ()) -> "Frame":
        """The same picture at this time, with these behind it. `replace` takes five times as long."""
        return Frame(self.y, self.u, self.v, t, self.full_range, self.enlarge, passed, self.pixel_aspect)

    def look_back(self) -> "Iterator[Frame]":
        """Make the frames that were passed over."""
        return filter(None, (decode(self.t - before) for before, decode in self.passed))


@dataclass(frozen=True)
class Timing:
    t: float
    dt: float
    """Seconds since the last frame that was analysed in full."""
    interval: float
    """Seconds between frames, when none is passed over."""
