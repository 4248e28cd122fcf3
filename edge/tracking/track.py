"""One thing being followed: where it is, how it looks, its state, and what is believed of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce

from edge.light.edges import CELL
from edge.tracking.belief import CERTAIN, SURE, Belief
from edge.tracking.blobs import Blob, Measures, box_of
from edge.tracking.boxes import Rect
from edge.tracking.journey import BODY, FAR, SETTLE_S, Journey, width
from edge.tracking.observation import Observation
from edge.tracking.states import Event, Phase, State, Visibility, advance
from edge.tracking.stay import CERTAIN_S, INCESSANT_S, SWAMPED_S, Stay, lowness
from edge.tracking.template import Fit, Template
from edge.tracking.votes import PERSON

COAST_S = 0.5
"""For how long a track is expected to keep its course."""
STOP_S = 1.0
"""A track that has not moved as a whole for this long has stopped."""
CHANGED = 0.3
"""A resting track has changed once this share of its pixels has, and has set off once only so many stay."""


@dataclass(slots=True, eq=False)
class Track:
    id: int
    box: Rect
    """In the window's pixels. It may lie outside the window."""
    journey: Journey
    stay: Stay = field(default_factory=Stay)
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
    velocity: complex = 0
    size: float = 0
    """In pixels."""
    still_s: float = 0
    """Since any part of it moved."""
    calm_s: float = 0
    """Since it moved as a whole, or was out of sight."""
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
        return self.journey.restless > 0.5

    def rooted(self, view_area: float) -> bool:
        """An occupant whom the empty scene has in it, and who has not left that place."""
        journey, votes = self.journey, self.belief.votes
        if not journey.haunted or max(journey.reach, journey.travel / 2) >= FAR * width(view_area):
            return False
        return votes.label == PERSON or (self.confirmed and not votes.nobody and self.belief.past > -SURE)

    def lasted_s(self, visibility: Visibility) -> float:
        return self.state_s if self.state.visibility is visibility else 0

    def expected(self, dt: float) -> Rect:
        ahead = self.velocity * min(dt + self.lasted_s(Visibility.MISSING), COAST_S)
        return self.box.shifted(ahead.real, ahead.imag)

    def footprint(self, box: Rect) -> Template | None:
        """The template, laid on this box unless the track keeps its place."""
        if self.template is None or self.stationary:
            return self.template
        return self.template.shifted(box.centre - self.template.box.centre)

    def move_to(self, box: Rect) -> None:
        """The window has moved under the track."""
        step = box.centre - self.box.centre
        self.box, self.template = box, self.template and self.template.shifted(step)
        self.journey.move(step.real, step.imag)

    def recognise(self, label: str, strength: float) -> None:
        """Being recognised ends a doubt, as a sign of life does."""
        self.stay.vouch(self.size)
        self.belief = self.belief._replace(votes=self.belief.votes.recognised(label, strength))
        self.belief = self.belief.updated({}, self.stay.terms)

    def tell(self, event: Event) -> None:
        self.state = advance(self.state, event)

    def show(self, visibility: Visibility, dt: float) -> None:
        """Let time pass, with this visibility. Out of sight it is believed, and examined on its return."""
        self.state_s = self.lasted_s(visibility) + dt
        self.state = advance(self.state, visibility, self.state_s)
        self.still_s, self.parts = self.still_s + dt, []
        if visibility is Visibility.BLENDED:
            self.calm_s, self.journey.solid_s = self.calm_s + dt, self.journey.solid_s + dt
        elif visibility in (Visibility.OUT_OF_VIEW, Visibility.BLIND):
            self.calm_s, self.velocity = 0, 0

    def observe(
        self, parts: list[Blob], now: Observation, fit: Fit | None = None, *, grouped: bool = False
    ) -> None:
        """Take this frame's blobs. `fit` compares them with the template of a track that keeps its place."""
        before, whole = self.measures, not grouped and self._is_whole(parts, now)
        rooted = self.rooted(now.view_area)
        self._locate(parts, now, whole=whole and not rooted, grouped=grouped)
        self.box = self.box.joined(self.journey.start) if rooted else self.box
        self._note_journey(before, now)
        self.stay.cut_s = min(self.stay.cut_s + now.dt * (not (whole or grouped)), self.calm_s)
        self._note_stay(now, fit, whole=whole)
        known = self.belief.came.mover >= CERTAIN and (self.belief.came.thing >= 0 or self.calm_s == 0)
        terms = {} if known else self.journey.terms(self.measures, self.box, self.size, self.calm_s, now)
        self.belief = self.belief.updated(terms, self.stay.terms)
        if not (rooted and self.stationary and self.template):
            self._keep_template(now, grouped=grouped)

    def _is_whole(self, parts: list[Blob], now: Observation) -> bool:
        """Whether none of it lies out of view. Blobs that are clear of the view's edge go on no further."""
        # A turn can take someone at rest out of view by so little at a time that their box would follow it.
        slipping, shown = now.turning and self.stationary, now.shown(self.box)
        if shown > 0.9 and not slipping:
            return True
        return shown > 1 - BODY and now.shown(box_of(parts).grown(2 * CELL)) == 1

    def _locate(self, parts: list[Blob], now: Observation, *, whole: bool, grouped: bool) -> None:
        """What is hidden or out of view stays part of it, until it walks on."""
        dt, moving, box = now.dt, now.moves(parts), box_of(parts)
        rate = min(1.5 * dt / COAST_S, 1) if self.measures.cells else 1
        if not (whole or grouped) and (now.turning or not moving):
            box = box.joined(self.box)
        self.show(Visibility.SEEN, dt)
        self.parts, self.measures = parts, reduce(Measures.plus, (part.measures for part in parts))
        if whole or self.measures.pixels > self.size:
            self.size += (self.measures.pixels - self.size) * rate
        speed = (box.centre - self.box.centre) / (dt or 1)
        self.box, self.velocity = box, moving * (self.velocity + (speed - self.velocity) * rate)
        self.still_s = 0 if moving else self.still_s
        self.calm_s = 0 if moving and self.measures.striding else self.calm_s + dt

    def _note_journey(self, before: Measures, now: Observation) -> None:
        journey, measures = self.journey, self.measures
        journey.note_look(measures, self.box, now.dt)
        last, journey.centroid = journey.centroid, measures.centroid
        if not self.moving or last is None or measures.only_light:
            return
        step = measures.centroid - last
        growth = CELL * (math.sqrt(measures.cells) - math.sqrt(before.cells)) / 2
        steady = self.stationary or abs(measures.cells - before.cells) < 0.25 * measures.cells
        journey.note_step(step, growth, self.box, now.dt, borne_out=steady or self._bears_out(step, now))
        if journey.trail < 1:
            uncovered = now.cells.uncovered(self.box.joined(journey.start).grown(CELL))
            journey.trail = uncovered / (1 + 0.04 * measures.cells)

    def _bears_out(self, step: complex, now: Observation) -> bool:
        """Whether the last template fits the picture at least as well after this step as before it."""
        if not self.template:
            return False
        stayed, stepped = (
            sum(template.compare(now.labels, now.count, now.cells).of(self.parts)[:2])
            for template in (self.template, self.template.shifted(step))
        )
        return stepped >= max(stayed, BODY * self.measures.cells)

    def _note_stay(self, now: Observation, fit: Fit | None, *, whole: bool) -> None:
        stay, measures, haunted = self.stay, self.measures, self.journey.haunted
        if self.calm_s == 0:
            stay.note_stride(self.size if haunted or not self.stationary else None, self.box.height, now.dt)
        self._note_unrest(now, fit)
        if not whole or self.rooted(now.view_area):
            return
        stay.note_life(measures, now.dt, moving=self.moving and not self.restless)
        if self.calm_s - stay.cut_s >= SETTLE_S:
            # From now on, what it loses is lost to the light.
            stay.bulk = stay.bulk if stay.doubt_s else min(stay.bulk, self.size)
        elif not self.moving:
            stay.note_rest(measures, haunted=haunted)
            if fit and stay.stature and fit.kept < 1 - CHANGED < fit.covered / measures.cells:
                # Part of it has gone, and the rest has not moved anywhere, as it would in lying down.
                stay.remnant = max(stay.remnant, lowness(self.box.height, stay.stature))

    def _note_unrest(self, now: Observation, fit: Fit | None) -> None:
        """A track can be left on a plant that its owner passed, so endless stirring has a limit."""
        stay, journey, box = self.stay, self.journey, self.box
        # What stirs beside an occupant's own pixels, as a balloon does, is not held against them.
        paused = self.still_s >= STOP_S or (fit and fit.kept > 0.5)
        if paused or abs(journey.shift - stay.spot) > max(box.width, box.height):
            stay.unrest, stay.spot = 0, journey.shift
        elif not journey.going:
            limit_s = CERTAIN_S if self.belief.past >= CERTAIN else INCESSANT_S
            stay.unrest += now.dt / (SWAMPED_S if journey.restless > 1 - BODY else limit_s)

    def _keep_template(self, now: Observation, *, grouped: bool) -> None:
        stopping = self.state.phase is Phase.MOVING and self.calm_s >= STOP_S
        if stopping:
            self.tell(Event.STOPPED)
        if stopping or self.template is None or not (self.stationary or grouped):
            self.template = Template.of(self.parts, box_of(self.parts), now.labels, now.cells)
            if self.stationary and not self.journey.haunted:
                self.journey.start = self.box
        elif self.stationary and self.calm_s >= SETTLE_S:
            self.template.recolour(self.parts, now.labels, now.count, now.cells)
