"""How a track stays: whether what has come to rest is the one who came, or something that they left.

Someone may have sat down behind a table, or they may have gone, and this is the door or a chair. Where
it looks like the second, the track is doubted until it stirs.
"""

from dataclasses import dataclass

from edge.tracking.belief import Terms, ramp
from edge.tracking.blobs import Measures
from edge.tracking.journey import BODY, SETTLE_S

_LIFE_S = 0.3
_CLEAR_S = 0.5
"""Whoever leaves needs this long to get clear of what they leave."""
SWAMPED_S, INCESSANT_S, CERTAIN_S = 8.0, 120.0, 600.0
"""The longest unbroken stir on one spot: on restless ground, elsewhere, and for one that surely came.
Shape is no guide to a shorter one, since someone who lies on the floor looks like no body."""


def lowness(height: float, beside: float) -> float:
    """Near 1 for what reaches only halfway up a person, as a chair or a parcel does."""
    return ramp(height / beside, 0.65, 0.45)


@dataclass(slots=True)
class Stay:
    bulk: float = 0
    """The size that must leave for it to have left."""
    stature: float = 0
    """Its height when it last moved as a whole."""
    remnant: float = 0
    ghost: float = 0
    doubt_s: float = 0
    life_s: float = 0
    """Time in plain movement while it was doubted."""
    cut_s: float = 0
    """The part of its rest for which it lay partly out of view, and so could not be judged."""
    unrest: float = 0
    """The share of its time for stirring on one spot that it has used up."""
    spot: complex = 0
    """That spot, as a point of its journey."""

    @property
    def terms(self) -> Terms:
        incessant = ramp(self.unrest, 1 - BODY, 1)
        return {"remnant": self.remnant, "ghost": self.ghost, "incessant": incessant}

    def note_stride(self, size: float | None, height: float, dt: float) -> None:
        """There is no `size` while it keeps its place: what it gains then is a visitor or a chair."""
        fade = max(1 - dt / SETTLE_S / 2, 0)
        self.life_s = self.life_s if size is None or self.doubt_s else 0
        self.stature = max(height, self.stature * fade)
        self.bulk = self.bulk if size is None else max(size, self.bulk * fade)

    def note_rest(self, now: Measures, *, haunted: bool) -> None:
        """A haunted track is doubted for a smaller loss, since its ghost is as large as itself."""
        least = 0.9 if haunted else BODY
        self.remnant = max(self.remnant, ramp(now.pixels / max(self.bulk, 1), least, least - BODY))
        ghost = ramp(now.ghost + 0.3 * (haunted and self.remnant > 0), 0, 0.3)
        self.ghost = ghost if haunted or self.life_s < _LIFE_S else 0

    def note_life(self, now: Measures, dt: float, *, moving: bool) -> None:
        self.doubt_s = self.doubt_s + dt if any(self.terms.values()) else 0
        if (
            (self.remnant or self.ghost)
            and self.doubt_s > _CLEAR_S
            and moving
            and now.moved >= 3 + 0.08 * now.outline
        ):
            self.life_s += dt
            if self.life_s >= _LIFE_S:
                self.vouch(now.pixels)

    def vouch(self, size: float) -> None:
        self.bulk, self.life_s = size, _LIFE_S
        self.stature = self.remnant = self.ghost = self.doubt_s = self.unrest = 0
