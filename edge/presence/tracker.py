"""Decides which blobs belong to which tracks, through merges, splits and short gaps."""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from edge.light.edges import CELL
from edge.pantilt.registration import RegisteredFrame
from edge.presence.blobs import Blob
from edge.presence.boxes import Rect
from edge.presence.kalman import Kalman
from edge.presence.rules import width
from edge.presence.track import BODY, Track

Pair = tuple[float, float, Track, Blob]
MAX_TRACKS = 64
# How far a thing may stray from its prediction in a second, in widths of the picture.
_STRAY = 0.15
_OWN_LIFE_S = 2.0
_LONGEST_STRAY_S = 0.5


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._ids = count(1)

    def start(self, box: Rect) -> Track:
        track = Track(next(self._ids), box, box, Kalman(*box.centre))
        self.tracks.append(track)
        return track

    def update(self, blobs: list[Blob], stir: float, dt: float, registered: RegisteredFrame) -> list[Blob]:
        """Returns the blobs that are only light, and so start no track."""
        margin = CELL + _STRAY * width(registered.view_area) * min(dt, _LONGEST_STRAY_S)
        reach = {track: track.box.joined(track.expected(dt)).grown(margin) for track in self.tracks}
        parts, strangers = _assign(reach, blobs, dt)
        for track in reach:
            track.kalman.predict(dt)
            track.age_s += dt
            track.still_s += dt
            if track not in parts:
                self._go_without(track, parts, dt, _shown(track.box, registered))
        for track, own in parts.items():
            whole = _shown(track.box, registered) > 0.9
            kept, parted = _split(track, own, stir)
            if kept:
                track.observe(kept, stir, dt, whole, turning=registered.speed > 0)
            else:
                track.parts, track.moving, track.missing_s = [], False, math.inf
            for blob in parted:
                self._begin(blob, stir, dt, left_behind=not blob.evidence.moving(stir))
        for blob in strangers:
            if not blob.evidence.only_light:
                self._begin(blob, stir, dt, left_behind=False)
        for holder in self.tracks:
            if holder.counted and holder.moving:
                for track in self.tracks:
                    track.offshoot = track.offshoot or _at_hand(track, holder)
        return [blob for blob in strangers if blob.evidence.only_light]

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
            track.go_unseen(dt)
        else:
            track.missing_s += dt


def _shown(box: Rect, registered: RegisteredFrame) -> float:
    """The share of a box that is in view."""
    return np.count_nonzero(registered.seen[box.cells(1)]) / box.area


def _assign(
    reach: dict[Track, Rect], blobs: list[Blob], dt: float
) -> tuple[dict[Track, list[Blob]], list[Blob]]:
    """Give each track its likeliest blob, and then any other pieces that lie within its reach."""
    pairs = [pair for track, area in reach.items() for pair in _candidates(track, area, blobs, dt)]
    parts: dict[Track, list[Blob]] = {}
    taken: set[int] = set()
    for claim, _, track, blob in sorted(pairs, key=lambda pair: -pair[0]):
        if claim >= 0 and track not in parts and blob.label not in taken:
            parts[track] = [blob]
            taken.add(blob.label)
    for _, shared, track, blob in sorted(pairs, key=lambda pair: -pair[1]):
        within = shared > 0.3 * blob.box.area and not blob.evidence.only_light
        if within and blob.label not in taken and track in parts:
            parts[track].append(blob)
            taken.add(blob.label)
    return parts, [blob for blob in blobs if blob.label not in taken]


def _candidates(track: Track, reach: Rect, blobs: list[Blob], dt: float) -> Iterator[Pair]:
    """Each blob within reach, with the claim to it as the body (below 0: none) and the area shared."""
    near = [(shared, blob) for blob in blobs if (shared := reach.shared(blob.box)) > 0]
    if track.missing_s:
        # It cannot have got anywhere else without moving.
        near = [(shared, blob) for shared, blob in near if blob.evidence.moved or track.box.shared(blob.box)]
    expected = track.expected(dt).grown(CELL)
    # While its body is in another's blob, a track must not make do with a passing foot.
    least = BODY * min(track.size, max((_size(blob) for _, blob in near), default=0))
    for shared, blob in near:
        claim = _likeness(expected, blob.box) * (2 if track.counted else 1)
        if track.settled and blob.box.area > 1.2 * expected.area:
            claim /= 4  # Someone has walked up to a sitter: the blob goes with the walker.
        yield claim if _size(blob) >= least or not track.settled else -1, shared, track, blob


def _at_hand(track: Track, holder: Track) -> bool:
    """A small thing that an occupant may have moved: a book put down, a drawer pulled out."""
    small = not track.arrived and track.size < BODY * holder.size
    return small and holder.box.gap(track.box) < math.sqrt(holder.size)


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
    """Separate the pieces that are the track from those that have parted from it."""
    body = _body(track, parts, stir)
    if body is None:
        return [], parts
    near = max(2 * CELL, 0.25 * math.sqrt(body.box.area))
    kept, extent = [body], body.box
    for part in sorted(parts, key=lambda part: part.box.gap(body.box)):
        if part is not body and part.box.gap(extent) <= near:
            kept.append(part)
            extent = extent.joined(part.box)
    return kept, [part for part in parts if part not in kept]


def _body(track: Track, parts: list[Blob], stir: float) -> Blob | None:
    """The piece that the track goes with, or None if that piece has just gone out of sight.

    It goes with what moves, if that is big enough: so the person keeps it and the chair does not.
    Otherwise it stays with its largest piece, and the cat goes its own way.
    """
    lead, track.lead = track.lead, None
    largest = max(parts, key=_size)
    movers = [part for part in parts if part.evidence.moving(stir) and not part.evidence.ghostly]
    led = [
        part
        for part in parts
        if lead is not None and lead.shared(part.box) > 0.5 * min(part.box.area, lead.area)
    ]
    enough = BODY * min(_size(largest), track.walking_size or math.inf)
    if movers and sum(map(_size, movers)) >= enough:
        body = max(movers, key=_size)
    elif lead is None:
        return largest
    elif not led:
        return None
    else:
        body = max(led, key=_size)
    if len(parts) > 1 and body.evidence.striding:
        track.lead = body.box
    return body


def _size(blob: Blob) -> float:
    return blob.evidence.pixels
