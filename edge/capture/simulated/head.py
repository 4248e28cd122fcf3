"""Parts that move the camera."""

import math
from dataclasses import dataclass, replace

from edge.capture.simulated.camera import Pose
from edge.capture.simulated.part import Part, Spell, progress


@dataclass(frozen=True)
class Turn(Part):
    """The head turns by these angles, and zooms by this factor. It jumps if `seconds` is 0."""

    at: float
    yaw_deg: float = 0
    pitch_deg: float = 0
    zoom: float = 1
    seconds: float = 2

    def aim(self, t: float, pose: Pose) -> Pose:
        share = (1 - math.cos(math.pi * progress(t, self.at, self.seconds))) / 2
        return Pose(
            pose.yaw_deg + share * self.yaw_deg,
            pose.pitch_deg + share * self.pitch_deg,
            pose.zoom * self.zoom**share,
        )


@dataclass(frozen=True)
class Shake(Spell):
    """The mount trembles by up to `degrees`."""

    degrees: float = 0.5

    def aim(self, t: float, pose: Pose) -> Pose:
        if not self.during(t):
            return pose
        since, half = t - self.at, self.degrees / 2
        return replace(
            pose,
            yaw_deg=pose.yaw_deg + half * (math.sin(8.3 * since) + math.sin(19.1 * since)),
            pitch_deg=pose.pitch_deg + half * (math.sin(11.7 * since) - math.sin(23.9 * since)),
        )
