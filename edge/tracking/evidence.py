"""What a track's past says about it, as the terms that `belief` weighs."""

import math
from dataclasses import dataclass

from edge.light.edges import CELL
from edge.tracking.belief import Terms
from edge.tracking.blobs import Measures
from edge.tracking.boxes import Rect

SETTLE_S = 2.0
"""For this long after a track stops, what is left of it is examined. Later it can only be lost to the light."""
BODY = 0.4
"""The least share of a track that can be its body."""
_MEMORY_S = 1.0
_BIRTH_S = 0.5
_STRIDE = 0.04
"""The travel that says nothing for or against a track, in widths of the picture."""
_LIFE_S = 0.3
_INCESSANT_S = 120.0


def ramp(value: float, zero: float, one: float) -> float:
    return min(max((value - zero) / (one - zero), 0), 1)


def width(view_area: float) -> float:
    """The width of a 4:3 picture of this area, so that distances mean the same in any format."""
    return math.sqrt(view_area * 4 / 3)


@dataclass(slots=True)
class Evidence:
    start: Rect
    """Where its present journey began: at its birth, or at its last rest."""
    centroid: complex | None = None
    shift: complex = 0
    """The sum of its steps."""
    growth: float = 0
    travel: float = 0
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
    unrest_s: float = 0
    """Time for which it has moved on the spot without a pause."""
    outline: float = 0
    sharpness: float = 0
    transparency: float = 0
    restless: float = 0
    emerged: float = 0
    """How far it began by stepping out of the empty scene."""
    entered: float = 0
    found: float = 0
    """The share of it that lay on ground just back in view."""
    offshoot: float = 0
    trail: bool = False
    """It has uncovered ground behind it. A patch of sun that fades in only ever grows."""
    bulk: float = 0
    """The size that must leave for it to have left."""
    remnant: float = 0
    ghost: float = 0
    doubt_s: float = 0
    life_s: float = 0
    """Time in plain movement while it was doubted."""

    @property
    def haunted(self) -> bool:
        """It stepped out of the empty scene, so whatever it leaves behind is likely its ghost."""
        return self.emerged > 0.35

    def move(self, x: float, y: float) -> None:
        self.start = self.start.shifted(x, y)
        self.centroid = None if self.centroid is None else self.centroid + complex(x, y)

    def note_look(self, now: Measures, dt: float) -> None:
        rate = max(min(dt / _MEMORY_S, 1), dt / (self.age_s + dt) if self.age_s else 1)
        self.outline += rate * (now.new_outline / max(now.outline, 1) - self.outline)
        self.sharpness += rate * (now.sharpness - self.sharpness)
        self.transparency += rate * (now.transparency - self.transparency)
        self.restless += rate * (now.restless / now.cells - self.restless)
        if self.age_s < _BIRTH_S:
            self.emerged += rate * (
                now.lost_outline / max(now.lost_outline + now.new_outline, 1) - self.emerged
            )
            self.entered = max(self.entered, bool(now.border))
            self.found = max(self.found, now.returned / now.cells)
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

    def note_rest(self, now: Measures, size: float) -> None:
        """Either someone sat down behind something, and will soon stir, or they left, and this is the door."""
        top = 2 * BODY if self.haunted else BODY
        self.remnant = max(self.remnant, ramp(size / max(self.bulk, 1), top, top - BODY))
        self.ghost = 0 if self.life_s >= _LIFE_S else ramp(now.ghost, 0, 0.3)

    def note_life(self, now: Measures, size: float, dt: float, *, moving: bool) -> None:
        """Doubts end with a movement of its own, once whoever left has had time to get clear."""
        self.doubt_s = self.doubt_s + dt if self.remnant or self.ghost else 0
        if self.doubt_s > _BIRTH_S and moving and now.moved >= 3 + 0.08 * now.outline:
            self.life_s += dt
            if self.life_s >= _LIFE_S:
                self.bulk, self.remnant, self.ghost = size, 0, 0

    def coming(self, now: Measures, box: Rect, size: float, view_area: float, calm_s: float) -> Terms:
        doublings = math.log2(max(self.travel / width(view_area) / _STRIDE, 0.25))
        solid = ramp(now.thickness, 1, 1.4) * ramp(now.ghost, 0, -0.25)
        return {
            "prior": 1,
            "travel": min(doublings, 2 * doublings, 3),
            "no_trail": not self.trail,
            "erratic": ramp(abs(self.heading) / (self.path + CELL / 2), 0.8, 0.2),
            "jerky": ramp(self.jerk / (self.path + CELL), 0.5, 1.2),
            "restless": self.restless,
            "transparent": ramp(self.transparency, 0.3, 0.8),
            "solid": solid,
            "outline": 2 * ramp(self.outline, 0.1, 0.7) - 1,
            "blur": ramp(self.sharpness, 0.6, 0.2),
            "size": 2 * ramp(math.log10(size / view_area), -2.7, -1.1) - 1,
            "upright": 2 * ramp(math.log2(box.height / box.width), -1.5, 1) - 1,
            "emerged": ramp(self.emerged, 0.2, 0.5),
            "offshoot": self.offshoot,
            # With no movement to go by it must be unmistakable: a slightly wrong pose leaves slivers.
            "found": (self.found > 0.5 and size > 0.006 * view_area) * solid * ramp(self.solid_s, 0, 1),
            "settled": (now.thickness > 1 and now.ghost < 0) * ramp(calm_s, 0, SETTLE_S),
        }

    def staying(self) -> Terms:
        incessant = ramp(self.unrest_s, _INCESSANT_S * 0.6, _INCESSANT_S)
        return {"remnant": self.remnant, "ghost": self.ghost, "incessant": incessant}
