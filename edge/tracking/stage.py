"""The tracking stage: from a foreground mask to tracks, and to what the models must hold or absorb."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from edge.frame import Bytes
from edge.kernels.reduce import mask_of
from edge.light.edges import CELL
from edge.tracking import blobs
from edge.tracking.actions import ABSORB, HIDE, HOLD, SHOW, paint
from edge.tracking.belief import FAINT, GHOST, SURE
from edge.tracking.blobs import Blob
from edge.tracking.boxes import Rect
from edge.tracking.cells import JOINED, QUIET, RESTLESS, SPARED, TICKS_PER_S, UNREST, CellHistory, Cells
from edge.tracking.journey import BODY, SETTLE_S
from edge.tracking.observation import Observation
from edge.tracking.states import Event, Phase, Visibility
from edge.tracking.track import Track
from edge.tracking.tracker import Tracker

ONLY_LIGHT = "only a change of light"
_PATIENCE_S = 2.5
_DOUBT_S = 8.0
"""A track that came like an occupant gets this long to stir, before it becomes background."""


@dataclass(frozen=True)
class Needs:
    """What the zones made of the last frame's tracks, and what they ask for."""

    counted: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """By its id, the zones that take a track for an occupant."""
    least_size: float = 0
    wait_s: float = 0
    """The longest `confirm_after_s`."""


@dataclass(frozen=True)
class Verdict:
    mask: Bytes
    """The foreground, less what is only light or a ghost."""
    hold: Bytes
    absorb: Bytes | None
    share: float
    """How much of the view is foreground."""
    rejected: list[tuple[str, Rect]]
    """Blobs that started no track, and why."""
    dropped: list[Track]
    """Tracks that ended without counting."""


class Tracking:
    def __init__(self) -> None:
        self.tracker = Tracker()
        self.history = CellHistory()

    def look_away(self, visibility: Visibility, dt: float) -> None:
        """A frame that shows nothing. Occupants keep their places, and are checked when sight returns."""
        for track in self.tracker.tracks:
            track.show(visibility, dt)

    def step(
        self, cells: Cells, mask: Bytes, needs: Needs, view_area: float, dt: float, *, turning: bool
    ) -> Verdict:
        """`mask` is changed in place, and becomes the verdict's."""
        for track in self.tracker.tracks:
            track.tell(Event.COUNTED if track.id in needs.counted else Event.RELEASED)
            if cells.lit.rebased and track.confirmed and track.calm_s < SETTLE_S:
                # What lies behind it in the new light is only a guess, which it may leave as a ghost.
                track.journey.emerged, track.journey.start = 1, track.box
        least_pixels = needs.least_size * view_area
        count, labels = blobs.label(mask_of(cells.fill >= JOINED))
        found = blobs.measure(cells, labels, count, min(max(round(least_pixels / CELL**2 / 2), 2), 4))
        now = Observation(cells, labels, count, blobs.stir(cells) if found else 0, view_area, turning, dt)
        ghosts = [blob for blob in found if self._is_ghost(blob, now)]
        light = self.tracker.update([blob for blob in found if blob not in ghosts], now)
        actions = np.zeros(now.count + 1, np.uint8)
        actions[count:] = SHOW | HOLD
        rejected = []
        for reason, action, chosen in (GHOST, ABSORB, ghosts), (ONLY_LIGHT, HIDE, light):
            for blob in chosen:
                actions[blob.label] = action
                rejected += [(reason, blob.box)] if blob.box.area >= least_pixels else []
        if not (found or self.tracker.tracks or turning):
            rejected += [(FAINT, blob.box) for blob in blobs.faint(cells) if blob.box.area >= least_pixels]
        dropped = list(self._choose_actions(actions, needs, now))
        self._cut_out_ghosts(now, actions)
        hold, absorb = paint(labels, actions, cells.history, mask)
        return Verdict(
            mask, hold, absorb, cv2.countNonZero(cells.fill) * CELL**2 / view_area, rejected, dropped
        )

    def _is_ghost(self, blob: Blob, now: Observation) -> bool:
        """Still, and outlined in the empty scene. An occupant who matches what is behind them is spared."""
        # While the light jumps no movement is seen, so a walker would pass for a still ghost.
        if now.cells.lit.switched or not blob.measures.ghostly or blob.measures.moving(now.stir):
            return False
        return not any(
            track.confirmed
            and track.box.shared(blob.box)
            and (track.stationary or blob.box.area > track.box.area / 2)
            for track in self.tracker.tracks
        )

    def _choose_actions(self, actions: Bytes, needs: Needs, now: Observation) -> Iterator[Track]:
        """Yields the tracks that end without counting."""
        for track in list(self.tracker.tracks):
            promising = track.confirmed or track.belief.past > 0
            if track.still_s > (_DOUBT_S if promising else _PATIENCE_S) + needs.wait_s:
                track.tell(Event.DISMISSED)
            elif track.stay.unrest >= 1 and not track.confirmed:
                track.tell(Event.DISMISSED)
                now.cells.history[UNREST][track.box.cells(CELL)] = 2 * RESTLESS
            action = SHOW | HOLD if promising else _action_for_stranger(track, turning=now.turning)
            if track.state.phase is Phase.ENDED:
                self.tracker.tracks.remove(track)
                action = ABSORB
                if track.id not in needs.counted:
                    yield track
            elif track.belief.past >= SURE or (promising and track.journey.haunted):
                _spare(track, now.cells.history[SPARED])
            for part in track.parts:
                actions[part.label] = action

    def _cut_out_ghosts(self, now: Observation, actions: Bytes) -> None:
        """A ghost lies still while its maker steps out of it, so it is found among the quiet cells alone."""
        cells, makers = now.cells, [track for track in self.tracker.tracks if _may_drag_a_ghost(track)]
        if not makers:
            return
        quiet = (cells.fill >= JOINED) & (cells.history[QUIET] >= TICKS_PER_S // 2)
        count, patches = blobs.label(mask_of(quiet))
        actions[-1] = ABSORB
        for blob in blobs.measure(cells, patches, count, 6):
            if any(_is_ghost_of(track, blob) for track in makers):
                now.labels[patches == blob.label] = len(actions) - 1


def _action_for_stranger(track: Track, *, turning: bool) -> int:
    """Leaves and water must stay free to be learned, also before their ground is known to be restless."""
    measures = track.measures
    unsure = track.restless or 2 * measures.new > measures.cells
    ragged = measures.thickness < 1.5 and track.journey.outline < 0.5
    # An edge that a slightly wrong pose has shifted is lost as much as gained.
    if (unsure and ragged) or (turning and measures.ghost > -0.25):
        return HIDE
    return (HIDE if measures.transparency > 0.35 else SHOW) | (0 if track.restless else HOLD)


def _spare(track: Track, spared: Bytes) -> None:
    """An occupant's movements say nothing of the ground."""
    if track.stationary and track.template and not track.journey.haunted:
        where, shape = track.template.within(*spared.shape)
        spared[where][shape] = 255
    else:
        box = track.box.joined(track.journey.start) if track.journey.haunted else track.box
        spared[box.cells(CELL)] = 255


def _may_drag_a_ghost(track: Track) -> bool:
    lost = track.measures.lost_outline > 0.2 * track.measures.outline
    return track.moving and track.calm_s < SETTLE_S and (lost or track.journey.haunted)


def _is_ghost_of(track: Track, patch: Blob) -> bool:
    """Except on new ground it must be plain: someone who matches what is behind them loses some edges."""
    measures = patch.measures
    if 2 * measures.new > measures.cells and track.journey.start.shared(patch.box) > patch.box.area / 2:
        return measures.ghostly
    plain = min(measures.ghost, measures.lost_outline / (measures.outline or 1)) > BODY
    return plain and track.box.shared(patch.box) >= patch.box.area
