"""Decides which blobs belong to which tracks, through merges, splits and short gaps."""

import math
from collections.abc import Callable
from functools import reduce
from itertools import count

from edge.light.edges import CELL
from edge.presence.blobs import Blob
from edge.presence.boxes import Rect
from edge.presence.kalman import Kalman
from edge.presence.track import Track

MAX_TRACKS = 64
# How far a thing may stray from its prediction in a second, in widths of the picture.
_STRAY = 0.15
# The share of a track's size that must walk off for the rest to be something it left behind.
_BODY = 0.4
_OWN_LIFE_S = 2.0


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._ids = count(1)

    def start(self, box: Rect) -> Track:
        track = Track(next(self._ids), box, Kalman(*box.centre))
        self.tracks.append(track)
        return track

    def update(
        self, blobs: list[Blob], stir: float, dt: float, width: float, shown: Callable[[Rect], float]
    ) -> None:
        """`shown` gives the share of a box that is in view."""
        margin = CELL + _STRAY * width * dt
        reach = {track: track.box.joined(track.expected(dt)).grown(margin) for track in self.tracks}
        parts, strangers = _assign(reach, blobs, dt)
        for track in reach:
            track.kalman.predict(dt)
            track.age_s += dt
            track.still_s += dt
            if track not in parts:
                self._go_without(track, parts, dt, shown(track.box))
        for track, own in parts.items():
            whole = shown(track.box) > 0.9
            kept, parted = _split(track, own, stir)
            track.observe(kept, stir, dt, whole)
            for blob in parted:
                self._begin(blob, stir, dt, left_behind=not blob.evidence.moving(stir))
        for blob in strangers:
            if not blob.evidence.only_light:
                self._begin(blob, stir, dt, left_behind=False)

    def _begin(self, blob: Blob, stir: float, dt: float, left_behind: bool) -> None:
        if len(self.tracks) < MAX_TRACKS:
            track = self.start(blob.box)
            track.left_behind = left_behind
            track.found = not left_behind and 2 * blob.evidence.returned > blob.evidence.cells
            track.observe([blob], stir, dt, whole=True)

    def _go_without(self, track: Track, parts: dict[Track, list[Blob]], dt: float, shown: float) -> None:
        """A track with no blob of its own is merged into another's, out of view, or missing."""
        track.parts, track.moving = [], False
        host = next(
            (other for other, own in parts.items() if any(_covers(b.box, track.box) for b in own)), None
        )
        if host is not None and _distinct(track, host):
            track.missing_s = 0
            track.box = track.expected(dt)
        elif host is not None:
            host.take_over(track)
            self.tracks.remove(track)
        elif shown < 0.6:
            track.hidden_s += dt
            track.sound_s = track.kalman.vx = track.kalman.vy = 0
        else:
            track.missing_s += dt
            track.box = track.expected(dt) if track.missing_s < 0.5 else track.box


def _assign(
    reach: dict[Track, Rect], blobs: list[Blob], dt: float
) -> tuple[dict[Track, list[Blob]], list[Blob]]:
    """Give each track its likeliest blob, and then any other pieces that lie within its reach."""
    pairs = [
        (
            _likeness(track.expected(dt).grown(CELL), blob.box) * (2 if track.counted else 1),
            shared,
            track,
            blob,
        )
        for track, area in reach.items()
        for blob in blobs
        if (shared := area.shared(blob.box)) > 0
    ]
    parts: dict[Track, list[Blob]] = {}
    taken: set[int] = set()
    for _, _, track, blob in sorted(pairs, key=lambda pair: -pair[0]):
        if track not in parts and blob.label not in taken:
            parts[track] = [blob]
            taken.add(blob.label)
    for _, shared, track, blob in sorted(pairs, key=lambda pair: -pair[1]):
        if blob.label not in taken and track in parts and shared > 0.3 * blob.box.area:
            if not blob.evidence.only_light:
                parts[track].append(blob)
                taken.add(blob.label)
    return parts, [blob for blob in blobs if blob.label not in taken]


def _likeness(a: Rect, b: Rect) -> float:
    shared = a.shared(b)
    return shared / (a.area + b.area - shared)


def _covers(blob: Rect, track: Rect) -> bool:
    return blob.shared(track) > 0.5 * min(track.area, blob.area)


def _distinct(track: Track, host: Track) -> bool:
    """Whether two tracks in one blob are two things. Pieces of one body meet sooner than this."""
    if not (track.counted and host.counted):
        return False
    return (
        track.settled
        or host.settled
        or (track.arrived and host.arrived and track.age_s > _OWN_LIFE_S < host.age_s)
    )


def _split(track: Track, parts: list[Blob], stir: float) -> tuple[list[Blob], list[Blob]]:
    """Separate the pieces that are the track from those that have parted from it.

    The track goes with what moves, if that is big enough to be its body: so the person keeps it and
    the chair does not. Otherwise it stays with its largest piece, and the cat goes its own way.
    """
    if len(parts) == 1:
        return parts, []
    body = max(parts, key=_cells)
    movers = [part for part in parts if part.evidence.moving(stir) and not part.evidence.ghostly]
    enough = _BODY * min(_cells(body), track.walking_size / CELL**2 or math.inf)
    if movers and sum(map(_cells, movers)) >= enough:
        body = max(movers, key=_cells)
    near = max(2 * CELL, 0.25 * math.sqrt(body.box.area))
    kept = [body]
    for part in sorted(parts, key=lambda part: part.box.gap(body.box)):
        if part is not body and part.box.gap(reduce(Rect.joined, (piece.box for piece in kept))) <= near:
            kept.append(part)
    return kept, [part for part in parts if part not in kept]


def _cells(blob: Blob) -> int:
    return blob.evidence.cells
