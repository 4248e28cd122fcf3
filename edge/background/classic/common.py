"""What the classic methods share: the kinds of option, seeding, and counting frames."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from edge.background.stacks import stack
from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import below, either
from edge.kernels.planes import Plane, Planes

if TYPE_CHECKING:
    from typing_extensions import TypeVarTuple, Unpack

    Arrays = TypeVarTuple("Arrays")

Words = NDArray[np.uint16]
Integers = NDArray[np.int32]

Level = Annotated[int, Field(ge=0, le=254)]
"""A difference in grey levels."""
Deviation = Annotated[float, Field(ge=0.5, le=50)]
"""A standard deviation in grey levels."""
Deviations = Annotated[float, Field(ge=1, le=10)]
Rate = Annotated[float, Field(ge=0.001, le=1)]
Share = Annotated[float, Field(gt=0, le=1)]
Frames = Annotated[int, Field(ge=1, le=60000)]
Samples = Annotated[int, Field(ge=1, le=255)]

RUN = 2048
"""Pixels that go through all the planes of a stack together, while their totals are in the cache."""


class Classic(ABC):
    """A model whose pixels each start from their own value."""

    channels = 1
    planes: tuple[Plane, ...]

    @abstractmethod
    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        """What each plane holds for pixels seeded with these (channels, n) values. It is broadcast."""

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        chosen = np.flatnonzero(where != 0)
        for plane, value in zip(state, self.start(stack(picture)[:, chosen]), strict=True):
            stack(plane)[:, chosen] = value

    def background(self, state: Planes) -> Bytes:
        """The first plane, unless a method knows better."""
        return state[0].copy()


def flat(*arrays: "Unpack[Arrays]") -> "tuple[Unpack[Arrays]]":
    """Views of single planes as one long row each, so that a kernel is one loop."""
    return cast("tuple[Unpack[Arrays]]", tuple(cast(Any, array).ravel() for array in arrays))


def share(mask: Bytes | NDArray[np.bool_], among: Bytes) -> float:
    """How much of the pixels `among` is in `mask`, from 0 to 1."""
    return int(np.count_nonzero(mask & among)) / max(int(np.count_nonzero(among)), 1)


def compound(rate: float, steps: int) -> float:
    """The learning rate that does in one update what `rate` does in `steps`."""
    return 1 - (1 - rate) ** steps


class Turns:
    """Takes turns round `slots` places, one every `interval` frames: a first-in, first-out store's clock.

    All pixels share it. One that is held or out of view misses its turn and keeps the older sample.
    The first frame has a turn, so that a short warm-up compiles the kernels that a turn calls.
    """

    def __init__(self, interval: int, slots: int = 1) -> None:
        self._interval, self._slots, self._frame = interval, slots, 0

    def due(self, steps: int) -> list[int]:
        """Let `steps` frames pass, and return the slots whose turn came."""
        frames = range(self._frame, self._frame + steps)
        self._frame += steps
        return [n // self._interval % self._slots for n in frames if n % self._interval == 0]


class Patient(Classic):
    """A model that learns only background, and would keep a ghost for ever if it did not give up on it.

    Its last plane is WAITED.
    """

    WAITED = Plane("waited", np.uint16)
    patience: int

    def give_up(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        """Seed the pixels that have been foreground for more than `patience` frames on end."""
        overdue = np.empty_like(mask)
        if _wait(*flat(state[-1], mask, hold, overdue), steps, self.patience):
            self.seed(state, picture, overdue)


@row_kernel
def _wait(waited: Words, mask: Bytes, hold: Bytes, overdue: Bytes, steps: int, patience: int) -> bool:
    found, stride, limit = np.uint8(0), np.uint16(steps), np.uint16(patience)
    for x in range(mask.size):
        before = waited[x]
        frames = np.uint16(before + stride) if mask[x] else np.uint16(0)
        frames = before if (hold[x] != 0) | (steps == 0) else frames
        late = below(0, frames > limit)
        waited[x], overdue[x] = frames, late
        found = either(found, late)
    return bool(found)
