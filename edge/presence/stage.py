"""The presence stage: from a foreground mask to tracks, and to what the models must hold or absorb."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from edge.frame import Bytes
from edge.kernels.planes import Planes
from edge.light.edges import CELL
from edge.light.stage import Lit
from edge.pantilt.registration import RegisteredFrame
from edge.presence import blobs, fate, ghosts, rules
from edge.presence.boxes import Rect
from edge.presence.cells import Cells, CellWatch
from edge.presence.layout import Layout
from edge.presence.paint import ABSORB, HIDE, paint
from edge.presence.tracker import Tracker
from edge.presence.zones import ALL, ZoneWatch

Rejected = tuple[str, Rect]
# For this long after the reference was taken anew, anyone who moves may have been taken into it.
_AFTER_REBASE_S = 10
_TRAIL = 0.04
_CROWD = 3


@dataclass(frozen=True)
class Verdict:
    mask: Bytes
    """The foreground, less what is only light or a ghost."""
    hold: Bytes
    absorb: Bytes | None
    share: float
    """How much of the view is foreground."""
    rejected: list[Rejected]


class Presence:
    def __init__(self, zones: Mapping[str, ZoneWatch]) -> None:
        self.tracker = Tracker()
        self.cell_watch = CellWatch()
        self._zones = zones

    @property
    def undecided(self) -> bool:
        """Whether some track may be about to count, or to end."""
        return any(
            not (track.counted and track.settled) and not track.hidden_s for track in self.tracker.tracks
        )

    @property
    def empty(self) -> bool:
        """Whether nothing is followed, and no zone is waiting to turn off."""
        return not (
            self.tracker.tracks or any(zone.occupancy.on or zone.motion.on for zone in self._zones.values())
        )

    @property
    def quickest_s(self) -> float:
        """The least time in which someone new can count in any zone."""
        return min(zone.rules.confirm_after_s for zone in self._zones.values())

    @property
    def waiting(self) -> list[str]:
        """The zones in which a movement could still turn a state on."""
        return [name for name, zone in self._zones.items() if not (zone.occupancy.on and zone.motion.on)]

    def reaches(self, layout: Layout) -> list[Rect]:
        """Where those who move may soon be, unless that could turn on a zone or mix up two of them."""
        waiting, tracks = self.waiting, [track for track in self.tracker.tracks if not track.hidden_s]
        if ALL in waiting or not all(track.counted for track in tracks):
            return []
        reach = {track: track.reach for track in tracks}
        movers = [track for track in tracks if track.moving or not track.settled]
        if any(reach[one].shared(reach[other]) for one in movers for other in tracks if other is not one):
            return []
        boxes = [reach[track] for track in movers]
        return [] if waiting and layout.touches(boxes, waiting) else boxes

    @property
    def moving(self) -> bool:
        return any(track.moving for track in self.tracker.tracks)

    @property
    def crowded(self) -> bool:
        return sum(bool(track.counted and track.moving) for track in self.tracker.tracks) >= _CROWD

    @property
    def at_rest(self) -> bool:
        occupants = [track for track in self.tracker.tracks if track.counted]
        return bool(occupants) and all(track.at_rest for track in occupants)

    def look_away(self, dt: float, *, out_of_view: bool) -> None:
        """A frame that shows nothing. Occupants keep their places, and are checked when sight returns."""
        for track in self.tracker.tracks:
            track.still_s += dt
            track.go_unseen(dt if out_of_view else 0)

    def step(
        self,
        state: Planes,
        lit: Lit,
        mask: Bytes,
        held: Bytes,
        registered: RegisteredFrame,
        layout: Layout,
        dt: float,
    ) -> Verdict:
        """`mask` is changed in place, and becomes the verdict's."""
        cells = self.cell_watch.update(state, lit, mask, held, layout.watched_cells, dt)
        least_pixels = min(zone.rules.min_size for zone in self._zones.values()) * registered.view_area
        found = blobs.find(cells, min(max(round(least_pixels / CELL**2 / 2), 2), 4))
        fates = np.zeros(found.count + 2, np.uint8)
        rejected = [
            item for item in self._follow(found, fates, lit, registered, dt) if item[1].area >= least_pixels
        ]
        for track in self.tracker.tracks:
            track.relit = track.relit or (lit.rebased and not track.settled)
        rejected += self._judge(cells, found, fates, layout, registered.view_area)
        self._cut_out_ghosts(cells, found, fates)
        hold, absorb = paint(found.labels, fates, cells.history, mask)
        share = cv2.countNonZero(cells.fill) * CELL**2 / registered.view_area
        return Verdict(mask, hold, absorb, share, rejected)

    def _follow(
        self, found: blobs.Labelled, fates: Bytes, lit: Lit, registered: RegisteredFrame, dt: float
    ) -> Iterator[Rejected]:
        candidates = []
        for blob in found.blobs:
            # While the light jumps no movement is seen, so a walker would pass for a still ghost.
            if not lit.switched and ghosts.stands_alone(blob, found.stir, self.tracker.tracks):
                fates[blob.label] = ABSORB
                yield rules.GHOST, blob.box
            else:
                candidates.append(blob)

        for blob in self.tracker.update(candidates, found.stir, dt, registered):
            fates[blob.label] = HIDE
            yield fate.ONLY_LIGHT, blob.box

    def _judge(
        self, cells: Cells, found: blobs.Labelled, fates: Bytes, layout: Layout, view_area: float
    ) -> Iterator[Rejected]:
        for track in list(self.tracker.tracks):
            if track.parts:
                if track.moving and not track.stepped:
                    trail = cells.uncovered(track.box.joined(track.first_box).grown(CELL))
                    track.stepped = trail >= 1 + _TRAIL * track.evidence.cells
                track.arrived = rules.has_arrived(track, view_area)
                track.inside = layout.locate(track, found.labels)
                for name in track.inside:
                    self._zones[name].admit(track, view_area)
            reason = None if track.counted else fate.dismissal(track, self._zones, view_area)
            over = reason is not None or (bool(track.counted) and fate.has_left(track, self._zones))
            if over:
                self.tracker.tracks.remove(track)
            if reason is not None and (reason != rules.TOO_SMALL or track.arrived):
                yield reason, track.box
            for part in track.parts:
                fates[part.label] = ABSORB if over else fate.of_pixels(track, self._zones, view_area)

    def _cut_out_ghosts(self, cells: Cells, found: blobs.Labelled, fates: Bytes) -> None:
        rebased = self.cell_watch.trusted_s < _AFTER_REBASE_S
        movers = [k for k in self.tracker.tracks if k.moving and not k.settled and (k.emerged or rebased)]
        if movers:
            fates[-1] = ABSORB
            for where in ghosts.dragged(cells, movers):
                found.labels[where] = len(fates) - 1
