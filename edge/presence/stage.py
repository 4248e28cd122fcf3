"""The presence stage: from a foreground mask to tracks, and to what the models must hold or absorb."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from edge.frame import Bytes
from edge.light.edges import CELL
from edge.light.stage import Lit
from edge.planes import Planes
from edge.presence import blobs, cells, rules
from edge.presence.boxes import Rect
from edge.presence.paint import ABSORB, HIDE, HOLD, paint
from edge.presence.track import Track
from edge.presence.tracker import Tracker
from edge.presence.zones import ALL, ZoneWatch
from edge.reduce import halve

_GAP_S = 1.5
_STRANGER_GAP_S = 0.25
_DOUBT_S = 1.5
_STRANGER_DOUBT_S = 0.3
# How long a change that has not moved is given to prove itself, before it becomes background.
_STRANGER_STILL_S = 2.5
_LEFT_BEHIND_S = 5.0
_STRANGER_LIFE_S = 20.0
_CALMING_PER_S = 6
_RAIN_INTERVAL_S = 0.21


@dataclass(frozen=True)
class Verdict:
    mask: Bytes
    """The foreground, less what is only light or a ghost."""
    hold: Bytes
    absorb: Bytes | None
    share: float
    """How much of the view is foreground."""
    rejected: list[tuple[str, Rect]]


class Presence:
    def __init__(self) -> None:
        self.tracker = Tracker()
        self.tick = 1
        """A clock for the cells, which runs on from one start of the daemon to the next."""
        self._last_tick = 0
        self._owed = 0.0
        self._trusted_since = 0
        self._calming = 0.0

    def pass_time(self, dt: float) -> None:
        ticks, self._owed = divmod(self._owed + dt * cells.TICKS_PER_S + 1e-6, 1)
        self.tick += int(ticks)

    def look_away(self, dt: float, out_of_view: bool) -> None:
        """A frame that shows nothing. Occupants keep their places, and are checked when sight returns."""
        for track in self.tracker.tracks:
            track.parts, track.moving = [], False
            track.still_s += dt
            track.hidden_s += dt if out_of_view else 0
            track.sound_s = 0

    def prune(self, zones: Iterable[ZoneWatch]) -> None:
        self.tracker.tracks = [
            track for track in self.tracker.tracks if any(zone.holds(track) for zone in zones)
        ]

    def step(
        self,
        state: Planes,
        lit: Lit,
        mask: Bytes,
        valid: Bytes,
        dt: float,
        view_area: float,
        zones: dict[str, ZoneWatch],
        locate: Callable[[Track, Bytes], frozenset[str]],
    ) -> Verdict:
        fill = halve(halve(mask)) & (valid == 255).view(np.uint8) * np.uint8(255)
        self._watch_cells(state, lit, fill, valid, dt)
        smallest = min(zone.rules.min_size for zone in zones.values()) * view_area / CELL**2
        found = blobs.find(fill, valid, lit.edges, state[0], max(round(min(smallest / 2, 4)), 2))
        fates = np.zeros(found.count + 1, np.uint8)
        candidates = [blob for blob in found.blobs if not self._plain_ghost(blob, found.stir, fates)]
        self.tracker.update(
            candidates, found.stir, dt, math.sqrt(view_area * 4 / 3), lambda box: _shown(box, valid)
        )
        rejected = []
        for blob in candidates:
            fates[blob.label] = HIDE if blob.evidence.only_light else 0
        for track in list(self.tracker.tracks):
            if track.parts:
                track.arrived = track.arrived or rules.has_arrived(track, view_area)
                track.inside = locate(track, found.labels)
                for name in track.inside:
                    zones[name].admit(track, view_area)
            ending = _ending(track, zones, view_area)
            if ending is not None:
                self.tracker.tracks.remove(track)
                if not track.counted:
                    rejected.append((ending, track.box))
            for part in track.parts:
                fates[part.label] = ABSORB if ending else 0 if track.restless and not track.arrived else HOLD
        hold, absorb = paint(found.labels, fates, state[0], mask)
        return Verdict(mask, hold, absorb, cv2.countNonZero(fill) * CELL**2 / view_area, rejected)

    def _watch_cells(self, state: Planes, lit: Lit, fill: Bytes, valid: Bytes, dt: float) -> None:
        history, ticks = state[0], self.tick - self._last_tick
        if lit.rebased:
            self._trusted_since = self.tick
        cells.note_returns(valid, state[1][0], self.tick, self._last_tick, self._trusted_since, history)
        luma = cv2.copyMakeBorder(halve(halve(lit.picture[0])), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        cells.note_movement(luma, valid, ticks, dt < _RAIN_INTERVAL_S, lit.switched, history)
        calming, self._calming = divmod(self._calming + dt * _CALMING_PER_S, 1)
        cells.note_foreground(fill, ticks, int(calming), history)
        self._last_tick = self.tick

    def _plain_ghost(self, blob: blobs.Blob, stir: float, fates: Bytes) -> bool:
        """Absorb a still ghost at once, unless it may be part of someone who has settled."""
        if not blob.evidence.ghostly or blob.evidence.moving(stir):
            return False
        for track in self.tracker.tracks:
            if (
                track.counted
                and track.box.shared(blob.box)
                and (track.settled or blob.box.area > track.box.area / 2)
            ):
                return False
        fates[blob.label] = ABSORB
        return True


def _shown(box: Rect, valid: Bytes) -> float:
    return np.count_nonzero(valid[box.cells(CELL)]) * CELL**2 / box.area


def _ending(track: Track, zones: dict[str, ZoneWatch], view_area: float) -> str | None:
    """Why the track ends now, or None if it goes on."""
    if track.counted:
        over = track.missing_s > _GAP_S or track.doubt_s > _DOUBT_S
        lapsed = not any(zones[name].holds(track) for name in track.inside if name in zones)
        return "over" if over or (lapsed and (track.still_s > _STRANGER_STILL_S or not track.parts)) else None
    if track.doubt_s > _STRANGER_DOUBT_S and track.evidence is not None:
        return "only a change of light" if track.evidence.only_light else "a ghost of something that has gone"
    patience_s = _LEFT_BEHIND_S if track.left_behind else _STRANGER_STILL_S
    watching = [zones[name].rules for name in track.inside if name in zones] or [zones[ALL].rules]
    wait_s = max(rule.confirm_after_s for rule in watching)
    waited = track.still_s > patience_s + wait_s or track.age_s > _STRANGER_LIFE_S + wait_s
    if waited or track.missing_s > _STRANGER_GAP_S:
        return rules.objection(track, watching[0], view_area) or "gone before confirm_after_s"
    return None
