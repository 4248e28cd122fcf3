"""What passes between the pilot, the worker and a driver. Any head that can move and stop will do."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from edge.errors import InputError

Efforts = tuple[float, float]
"""For pan and tilt, from -1 to 1. What speed and direction that gives is learned from the picture."""


class HeadError(InputError):
    """The head cannot be reached, or did not do what was asked."""


class PictureError(HeadError):
    """The picture shows too little to steer by. The head is not to blame."""


class LoginError(HeadError):
    """Trying again soon can only get us locked out."""


class Push(NamedTuple):
    effort: float = 0
    seconds: float = 0


class Aim(NamedTuple):
    """Replaces the last one. Each axis stops by itself when its time is up, so silence halts the head."""

    pan: Push = Push()
    tilt: Push = Push()

    def efforts(self, elapsed_s: float) -> Efforts:
        pan, tilt = (push.effort if elapsed_s < push.seconds else 0.0 for push in self)
        return pan, tilt

    def next_change(self, elapsed_s: float) -> float:
        return min((push.seconds for push in self if push.seconds > elapsed_s), default=math.inf)


@dataclass(frozen=True)
class Link:
    """What the worker knows of the head."""

    ready: bool = False
    fault: str = ""
    """Why it is not ready. It is empty while the first attempt lasts."""
    shortest_s: float = 0
    """The shortest push that it can be given, since it answers one request before it takes the next."""
    position: tuple[float, float] | None = None
    """The pulses that servos were last sent, in µs. Other heads have none."""


class Driver(ABC):
    """Made and used on the worker's thread, where it may block. Any method may raise HeadError or OSError."""

    repeat_s = math.inf
    """How often `move` must be called again for the head to keep moving."""
    position: tuple[float, float] | None = None

    @abstractmethod
    def move(self, efforts: Efforts) -> None: ...

    def stop(self) -> None:
        self.move((0, 0))

    def rest(self) -> None:  # noqa: B027 (Only servos need it.)
        """The head has been still for a while."""

    def close(self) -> None:  # noqa: B027
        """Let go of the device."""
