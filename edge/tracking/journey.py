"""How a track came: the measures of its past, as the terms that `belief` weighs."""

import math
from dataclasses import dataclass

from edge.light.edges import CELL
from edge.tracking.belief import Terms, ramp
from edge.tracking.blobs import Measures
from edge.tracking.boxes import Rect
from edge.tracking.observation import Observation

SETTLE_S = 2.0
"""What has lasted this long is no longer new: a track beside another, or its rest."""
BODY = 0.4
"""The least share of a track that can be its body."""
_MEMORY_S = 1.0
_BIRTH_S = _MEMORY_S / 2
_STRIDE = 0.04
"""The travel that says nothing for or against a track, in widths of the picture."""
FAR = 0.14
"""Further than a sitter reaches, or a plant sways."""


def width(view_area: float) -> float:
    """The width of a 4:3 picture of this area, so that distances mean the same in any format."""
    return math.sqrt(view_area * 4 / 3)


@dataclass(slots=True)
class Journey:
    """Points are x + yj, and lengths are in the window's pixels."""

    start: Rect
    """Where it set off: at its birth, or from its last rest."""
    centroid: complex | None = None
    shift: complex = 0
    """The sum of its steps."""
    growth: float = 0
    """Coming towards the camera is travel too."""
    travel: float = 0
    reach: float = 0
    """How far it has got to either side of its start."""
    heading: complex = 0
    """Its recent steps added up, and in `path` their lengths."""
    path: float = 0
    pace: complex = 0
    """Its last step in a second, and in `jerk` how much its recent steps differed from the one before."""
    jerk: float = 0
    age_s: float = 0
    solid_s: float = 0
    """Time for which it has had edges of its own."""
    active_s: float = 0
    outline: float = 0
    sharpness: float = 0
    transparency: float = 0
    restless: float = 0
    emerged: float = 0
    """How much of its first outline was in the empty scene."""
    found: float = 0
    """How much of it lay at first on ground just back in view."""
    trail: float = 0
    """How much ground it has uncovered. A patch of sun that fades in only ever grows."""
    offshoot: bool = False
    """It began as a small thing beside an occupant."""

    @property
    def haunted(self) -> bool:
        """It has stepped out of the empty scene but not away, so part of it may be its own ghost."""
        return self.emerged > BODY

    @property
    def going(self) -> bool:
        return abs(self.heading) > 0.8 * self.path + CELL

    def move(self, x: float, y: float) -> None:
        self.start = self.start.shifted(x, y)
        self.centroid = None if self.centroid is None else self.centroid + complex(x, y)

    def note_look(self, now: Measures, box: Rect, dt: float) -> None:
        rate = max(min(dt / _MEMORY_S, 1), dt / (self.age_s + dt) if self.age_s else 1)
        self.outline += rate * (now.new_outline / max(now.outline, 1) - self.outline)
        self.sharpness += rate * (now.sharpness - self.sharpness)
        self.transparency += rate * (now.transparency - self.transparency)
        self.restless += rate * (now.restless / now.cells - self.restless)
        if self.age_s < _BIRTH_S:
            # On new ground, the empty scene is more likely to have had someone in it.
            self.emerged += rate * ((1 + now.ghost + 0.3 * now.new / now.cells) / 2 - self.emerged)
            self.found = max(self.found, now.returned / now.cells)
            self.start = self.start.joined(box) if self.haunted else self.start
        elif not box.shared(self.start):
            self.emerged = 0
        self.reach = max(self.reach, self.start.left - box.left, box.right - self.start.right)
        if abs(now.ghost) > 0.5 and now.pixels > BODY * self.start.area / 2:
            # Most of it shows as only a body or only a ghost, so it is not stirring on top of itself.
            self.reach = math.inf
        self.solid_s += dt * (self.age_s > 0 and not now.only_light)
        self.age_s += dt

    def note_step(self, step: complex, growth: float, box: Rect, dt: float, *, borne_out: bool) -> None:
        """A blob that joins or leaves moves the centre too, but then its look does not bear the step out."""
        self.active_s += dt
        fade = math.exp(-dt / _MEMORY_S)
        self.heading, self.path = self.heading * fade + step, self.path * fade + abs(step)
        self.jerk = self.jerk * fade + (abs(step - self.pace * dt) if self.pace else 0)
        self.pace = step / (dt or 1)
        if borne_out:
            self.shift, self.growth = self.shift + step, self.growth + growth * (1 - self.restless)
            furthest = max(abs(side - then) for side, then in zip(box, self.start, strict=True))
            self.travel = max(self.travel, min(math.hypot(abs(self.shift), self.growth), furthest))

    def terms(self, now: Measures, box: Rect, size: float, calm_s: float, frame: Observation) -> Terms:
        view_area = frame.view_area
        doublings = math.log2(max(self.travel / width(view_area) / _STRIDE, 0.25))
        erratic = ramp(abs(self.heading) / (self.path + CELL / 2), 0.8, 0.2)
        jerky = ramp(self.jerk / (self.path + CELL), 0.5, 1.2)
        thick = ramp(now.thickness, 1, 1.4) * ramp(self.outline, 0.15, 0.35)
        large = ramp(math.log10(size / view_area), -2.7, -1.1)
        upright = ramp(math.log2(box.height / box.width), -1.5, 1)
        solid = thick * ramp(now.ghost, 0, -0.25)
        # What goes far and straight is no part of restless ground, unless small and brief like a blade.
        crossing = (
            (1 - erratic) * ramp(doublings, 0.5, 2.5) * max(ramp(large, 0.1, BODY), ramp(self.age_s, 1, 3))
        )
        return {
            "prior": 1,
            "travel": min(doublings, 2 * doublings, 3),
            "no_trail": self.trail < 1,
            "erratic": erratic,
            "jerky": jerky,
            "restless": self.restless * (1 - crossing),
            "transparent": ramp(self.transparency, 0.3, 0.8),
            "blurred": ramp(self.sharpness, 1, 0.3),
            "outline": 2 * ramp(self.outline, 0.1, 0.7) - 1,
            "solid": thick if self.haunted else solid,
            "turning": frame.turning * (1 - solid),
            "sliver": ramp(max(box.width, box.height) ** 2 / size, 8, 14),
            "size": 2 * large - 1,
            "upright": 2 * upright - 1,
            "emerged": ramp(self.emerged, 0.2, 0.5) * (1 - upright * ramp(large, 0.6, 0.9)),
            "offshoot": self.offshoot,
            # With no movement to go by it must be unmistakable: a slightly wrong pose leaves slivers.
            "found": (self.found > 0.5 and size > 0.006 * view_area)
            * solid
            * (1 - max(self.restless, jerky))
            * ramp(self.solid_s, 0, 1),
            "settled": (now.thickness > 1 and now.ghost < 0) * ramp(calm_s, 0, SETTLE_S),
        }
