"""One thing being followed, and what its history says about it."""

import math
from dataclasses import dataclass, field
from functools import reduce

from edge.light.edges import CELL
from edge.presence.blobs import Blob, Evidence
from edge.presence.boxes import Rect
from edge.presence.kalman import Kalman

SETTLE_S = 2.0
"""Something that has looked solid for this long since it last moved much is no longer doubted."""
_COAST_S = 0.5
_SIZE_S = 0.3
_BIRTH_S = 0.5
BODY = 0.4
"""The least share of a track's walking size that can be its body."""
_FORGET_SIZE_S = 2.0
_PAUSE_S = 0.5
_LIFE_S = 0.3
_CHECK_S = 0.5
_STEADY_GROWTH = 2.5


@dataclass(slots=True, eq=False)
class Track:
    id: int
    box: Rect
    """In the window's pixels. It may lie outside the window."""
    first_box: Rect
    kalman: Kalman
    parts: list[Blob] = field(default_factory=list)
    """Its blobs in this frame. Empty while it is hidden, missing or merged into another's blob."""
    evidence: Evidence = field(default_factory=Evidence)
    """From the last frame in which it had parts."""
    lead: Rect | None = None
    """The piece that was striding off in the last frame, while there were several."""
    moving: bool = False
    size: float = 0
    """Smoothed, in pixels."""
    walking_size: float = 0
    """Its size when last seen moving as a whole: what must leave for it to have left."""
    shift: tuple[float, float] = (0, 0)
    growth: float = 0
    travel: float = 0
    """The furthest it has got from where it began, by its own steady movement."""
    stepped: bool = False
    """It has uncovered ground behind it. A patch of sun that fades in only ever grows."""
    arrived: bool = False
    """It came from somewhere, so it stays until it is seen to go."""
    found: bool = False
    """It was not here when the camera last looked."""
    emerged: bool = False
    """It began by stepping out of the reference, so it drags a ghost."""
    at_rest: bool = False
    """It has settled without suspicion, or shown signs of life. What it now loses is lost to the light."""
    relit: bool = False
    """The reference was taken anew while it walked, so what lies behind it is only a guess."""
    restored: bool = False
    """It was here before a restart."""
    unchecked: bool = False
    """It has been restored, and not yet checked."""
    left_behind: bool = False
    offshoot: bool = False
    """It began as a small thing beside an occupant."""
    inside: frozenset[str] = frozenset()
    counted: set[str] = field(default_factory=set)
    """The zones whose rules it has met."""
    age_s: float = 0
    solid_s: float = 0
    """Time for which it has had edges of its own."""
    active_s: float = 0
    still_s: float = 0
    life_s: float | None = None
    """Time in clear movement since its first pause after striding; None before that pause."""
    restless_s: float = 0
    sound_s: float = 0
    doubt_s: float = 0
    missing_s: float = 0
    hidden_s: float = 0

    @property
    def settled(self) -> bool:
        return self.sound_s >= SETTLE_S

    @property
    def suspect(self) -> bool:
        """Most of it, or of its outline, went as it stopped.

        Either someone sat down behind something, and will soon stir, or they left, and this is the door.
        """
        if self.at_rest:
            return False
        vague = self.relit and self.evidence.new_outline < BODY * self.evidence.outline
        return vague or self.evidence.ghostly or self.size < BODY * self.walking_size

    @property
    def present(self) -> bool:
        return self.missing_s == 0 and not self.unchecked and (self.moving or not self.suspect)

    @property
    def restless(self) -> bool:
        return 3 * self.evidence.restless > self.evidence.cells and not self.evidence.bodily

    @property
    def reach(self) -> Rect:
        """Where it may have got to by the next analysis."""
        return self.box.joined(self.expected(_COAST_S)).grown(2 * CELL)

    def expected(self, dt: float) -> Rect:
        ahead_s = min(dt + self.missing_s, _COAST_S)
        return self.box.shifted(self.kalman.vx * ahead_s, self.kalman.vy * ahead_s)

    def move_to(self, box: Rect) -> None:
        """The window has moved under the track."""
        x, y = box.centre[0] - self.box.centre[0], box.centre[1] - self.box.centre[1]
        self.box, self.kalman.x, self.kalman.y = box, self.kalman.x + x, self.kalman.y + y
        self.first_box = self.first_box.shifted(x, y)
        self.lead = self.lead and self.lead.shifted(x, y)
        cells = self.evidence.cells
        self.evidence = self.evidence.plus(
            Evidence(sum_x=round(x / CELL * cells), sum_y=round(y / CELL * cells))
        )

    def go_unseen(self, hidden_s: float) -> None:
        """It cannot be checked, so it is believed, and must prove solid again when it can."""
        self.parts, self.moving, self.unchecked, self.lead = [], False, False, None
        self.hidden_s += hidden_s
        self.sound_s = self.kalman.vx = self.kalman.vy = 0

    def observe(self, parts: list[Blob], stir: float, dt: float, whole: bool, turning: bool = False) -> None:
        """Take this frame's blobs. What has passed out of view stays in its box, until it walks on."""
        before, now = self.evidence, reduce(Evidence.plus, (part.evidence for part in parts))
        self.parts, self.evidence = parts, now
        self.moving = any(part.evidence.moving(stir) for part in parts)
        box = reduce(Rect.joined, (part.box for part in parts))
        self.box = box if whole or (now.striding and not turning) else box.joined(self.box)
        self.kalman.correct(*box.centre)
        self.missing_s = self.hidden_s = 0
        if whole or now.pixels > self.size:
            self.size += (now.pixels - self.size) * (min(dt / _SIZE_S, 1) if before.cells else 1)
        if self.age_s < _BIRTH_S:
            self.emerged = now.lost_outline > 0.7 * now.new_outline
        if not before.cells:
            return
        if not now.only_light:
            self.solid_s += dt
        if self.moving:
            self._note_movement(before, now, dt)
        else:
            self.kalman.vx = self.kalman.vy = 0
            self._note_stillness(now, dt, whole)
        self.restless_s = self.restless_s + dt if self.restless else max(self.restless_s - dt, 0)
        self.unchecked = self.unchecked and whole and not self.moving and self.sound_s < _CHECK_S

    def _note_movement(self, before: Evidence, now: Evidence, dt: float) -> None:
        if now.only_light:
            self.doubt_s += dt
            return
        self.active_s += dt
        self._note_life(now, dt)
        self.still_s = self.doubt_s = 0
        if now.striding:
            self.sound_s, self.at_rest = 0, False
            self.walking_size = max(self.size, self.walking_size * math.exp(-dt / _FORGET_SIZE_S))
        # A blob that joins or leaves moves the centre too, but only a body moves it steadily.
        if max(now.cells, before.cells) < _STEADY_GROWTH * min(now.cells, before.cells):
            self._note_step(before, now)

    def _note_step(self, before: Evidence, now: Evidence) -> None:
        x = CELL * (now.sum_x / now.cells - before.sum_x / before.cells)
        y = CELL * (now.sum_y / now.cells - before.sum_y / before.cells)
        growth = CELL * (math.sqrt(now.cells) - math.sqrt(before.cells)) / 2
        if self.restless:
            # Ragged patches swell and shrink all the time here, and that much of a step means nothing.
            real = max(1 - 2 * abs(growth) / (math.hypot(x, y) or 1), 0)
            x, y, growth = x * real, y * real, 0
        self.shift, self.growth = (self.shift[0] + x, self.shift[1] + y), self.growth + growth
        # Steps that are skipped could otherwise let something that stays put add up a journey.
        self.travel = max(self.travel, min(math.hypot(*self.shift, self.growth), self._range()))

    def _note_life(self, now: Evidence, dt: float) -> None:
        if self.still_s > _PAUSE_S and self.life_s is None:
            self.life_s = 0
        if self.life_s is not None and now.plainly_moving:
            self.life_s += dt
            if self.life_s >= _LIFE_S:
                self.walking_size, self.relit, self.life_s = min(self.walking_size, self.size), False, None
                self.at_rest = True

    def _range(self) -> float:
        """How far any side of the box is from where it began."""
        return max(abs(now - then) for now, then in zip(self.box, self.first_box, strict=True))

    def _note_stillness(self, now: Evidence, dt: float, whole: bool) -> None:
        if not whole:
            return
        ghost = now.surely_ghost if self.counted else now.ghostly
        if now.only_light or (ghost and not self.settled):
            self.doubt_s += dt
        else:
            self.sound_s += dt
            self.doubt_s = max(self.doubt_s - dt, 0)
            self.at_rest = self.settled and not self.suspect

    def take_over(self, other: "Track") -> None:
        """Two tracks have turned out to be one thing."""
        self.arrived |= other.arrived
        self.stepped |= other.stepped
        self.counted |= other.counted
        self.travel = max(self.travel, other.travel)
        self.active_s = max(self.active_s, other.active_s)
        self.solid_s = max(self.solid_s, other.solid_s)
        self.walking_size = max(self.walking_size, other.walking_size)
