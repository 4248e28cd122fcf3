"""One thing being followed: where it is, how it looks, its state, and what is known of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

from edge.tracking.belief import Belief
from edge.tracking.blobs import Blob, Measures
from edge.tracking.boxes import Rect
from edge.tracking.evidence import Evidence
from edge.tracking.states import Event, Phase, State, Visibility, advance
from edge.tracking.template import Template

COAST_S = 0.5
"""For how long a track is expected to keep its course. Speed and size are smoothed over the same time."""


@dataclass(slots=True, eq=False)
class Track:
    id: int
    box: Rect
    """In the window's pixels. It may lie outside the window."""
    evidence: Evidence
    belief: Belief = field(default_factory=Belief)
    state: State = field(default_factory=State)
    state_s: float = 0
    """For how long it has had its present visibility."""
    template: Template | None = None
    """How it looked when last seen alone or, while it is stationary, when it came to rest."""
    parts: list[Blob] = field(default_factory=list)
    """Its blobs in this frame."""
    measures: Measures = field(default_factory=Measures)
    """From the last frame in which it was seen."""
    velocity: tuple[float, float] = (0, 0)
    size: float = 0
    """In pixels."""
    still_s: float = math.inf
    """Since any part of it moved."""
    calm_s: float = 0
    """Since it moved as a whole."""
    stored_zones: Sequence[str] = ()
    """Where it was an occupant before a restart."""

    @property
    def confirmed(self) -> bool:
        return self.state.phase in (Phase.MOVING, Phase.STATIONARY)

    @property
    def stationary(self) -> bool:
        return self.state.phase is Phase.STATIONARY

    @property
    def seen(self) -> bool:
        return self.state.visibility is Visibility.SEEN

    @property
    def moving(self) -> bool:
        return self.still_s == 0

    @property
    def restless(self) -> bool:
        return self.evidence.restless > 0.5

    def lasted_s(self, visibility: Visibility) -> float:
        return self.state_s if self.state.visibility is visibility else 0

    def expected(self, dt: float) -> Rect:
        ahead_s = min(dt + self.lasted_s(Visibility.MISSING), COAST_S)
        return self.box.shifted(self.velocity[0] * ahead_s, self.velocity[1] * ahead_s)

    def footprint(self, box: Rect) -> Template | None:
        """The template, laid on this box unless the track keeps its place."""
        if self.template is None or self.stationary:
            return self.template
        (x, y), (x0, y0) = box.centre, self.template.box.centre
        return self.template.shifted(x - x0, y - y0)

    def tell(self, event: Event) -> None:
        self.state = advance(self.state, event)

    def show(self, visibility: Visibility, dt: float) -> None:
        """Let time pass, with this visibility."""
        self.state_s = self.lasted_s(visibility) + dt
        self.state = advance(self.state, visibility, self.state_s)
        self.still_s += dt
        if visibility is not Visibility.SEEN:
            self.parts = []

    def observe(self, parts: list[Blob], box: Rect, dt: float, *, moving: bool, whole: bool) -> None:
        """Take this frame's blobs. Unless it is `whole`, part of it is hidden, and it cannot shrink."""
        self.show(Visibility.SEEN, dt)
        before, now = self.measures, reduce(Measures.plus, (part.measures for part in parts))
        rate = min(dt / COAST_S * 1.5, 1) if before.cells else 1
        if whole or now.pixels > self.size:
            self.size += (now.pixels - self.size) * rate
        x = y = 0.0
        if moving and before.cells and dt:
            (x, y), (vx, vy) = box.centre, self.velocity
            x, y = (x - self.box.centre[0]) / dt, (y - self.box.centre[1]) / dt
            x, y = vx + (x - vx) * rate, vy + (y - vy) * rate
        self.parts, self.measures, self.box, self.velocity = parts, now, box, (x, y)
        self.still_s = 0 if moving else self.still_s
        self.calm_s = 0 if moving and now.striding else self.calm_s + dt

    def move_to(self, box: Rect) -> None:
        """The window has moved under the track."""
        x, y = box.centre[0] - self.box.centre[0], box.centre[1] - self.box.centre[1]
        self.box, self.template = box, self.template and self.template.shifted(x, y)
        self.evidence.move(x, y)
