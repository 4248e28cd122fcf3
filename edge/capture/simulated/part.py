"""What a scene is made of. Each part changes one thing, as a function of time alone."""

import math
from dataclasses import dataclass

import numpy as np

from edge.capture.simulated.camera import Pose
from edge.capture.simulated.figures import Figure
from edge.capture.simulated.light import Light
from edge.frame import Bytes


class Part:
    def aim(self, t: float, pose: Pose) -> Pose:
        return pose

    def illuminate(self, t: float, light: Light) -> Light:
        return light

    def figure(self, t: float) -> Figure | None:
        return None

    def spoil(self, t: float, picture: Bytes, chance: np.random.Generator) -> None:
        """Change the finished BGR picture in place."""


@dataclass(frozen=True)
class Spell(Part):
    """A part that acts from `at` until `until`."""

    at: float = 0
    until: float = math.inf

    def during(self, t: float) -> bool:
        return self.at <= t < self.until


def progress(t: float, start: float, seconds: float) -> float:
    """From 0 at the start to 1 after that many seconds."""
    return min(max((t - start) / seconds, 0), 1) if seconds else float(t >= start)
