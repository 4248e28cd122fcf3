"""Follows blobs as tracks, through groups, splits and short gaps."""

import math
from dataclasses import replace
from itertools import count

from edge.tracking import groups
from edge.tracking.association import Piece, associate, pieces_of
from edge.tracking.blobs import Blob, box_of, size_of
from edge.tracking.boxes import Rect
from edge.tracking.journey import BODY, SETTLE_S, Journey
from edge.tracking.observation import Observation
from edge.tracking.states import Event, Phase, State, Visibility
from edge.tracking.stay import Stay, lowness
from edge.tracking.template import Comparison
from edge.tracking.track import CHANGED, STOP_S, Track

MAX_TRACKS = 64


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._ids = count(1)

    def start(self, box: Rect) -> Track:
        track = Track(next(self._ids), box, Journey(box))
        self.tracks.append(track)
        return track

    def find(self, box: Rect) -> Track | None:
        """Start a track on someone whom the empty scene has in it."""
        if len(self.tracks) >= MAX_TRACKS:
            return None
        track = self.start(box)
        track.state, track.size, track.calm_s = (
            State(Phase.STATIONARY, Visibility.BLENDED),
            box.area / 2,
            STOP_S,
        )
        track.journey.emerged, track.journey.age_s, track.still_s = 1, SETTLE_S, STOP_S
        return track

    def update(self, found: list[Blob], now: Observation) -> list[Blob]:
        """Returns the blobs that are only light. Tracks that end stay listed, as ENDED."""
        tracks, grouped = list(self.tracks), set()
        bodies, parts = associate(tracks, found, now.dt, now.view_area)
        taken = {*bodies, *(blob for own in parts.values() for blob in own)}
        for blob, members in bodies.items():
            kept = groups.distinct(members)
            parts[kept[0]] += [
                part for track in members if track not in kept for part in parts.pop(track, [])
            ]
            grouped |= set(kept) if len(kept) > 1 else set()
            for track, share in (
                groups.shares(blob, kept, now) if len(kept) > 1 else {kept[0]: blob}
            ).items():
                parts[track].append(share)
        for track in tracks:
            if track.state.phase is not Phase.ENDED:
                self._follow(track, parts[track], now, grouped=track in grouped)
        strangers = [blob for blob in found if blob not in taken]
        for blob in strangers:
            if not blob.measures.only_light:
                self._begin([blob], now)
        return [blob for blob in strangers if blob.measures.only_light]

    def _follow(self, track: Track, own: list[Blob], now: Observation, *, grouped: bool) -> None:
        in_view, rooted = now.shown(track.box) > 1 - BODY, track.rooted(now.view_area)
        place = _check_place(track, now) if track.stationary and in_view and not rooted else None
        if grouped and size_of(own) < BODY * BODY * track.size:
            track.box = track.box if track.stationary else track.expected(now.dt)
            track.show(Visibility.OCCLUDED, now.dt)
        elif not _is_trace(track, own):
            pieces = pieces_of(own)
            body = _body(track, pieces, place, now) if len(pieces) > 1 else pieces[0]
            for piece in pieces:
                if piece is not body:
                    self._begin(piece, now, (track, body))
            track.observe(body, now, place and place.of(body), grouped=grouped)
        elif in_view and rooted:
            track.tell(Event.STOPPED)
            track.box = track.journey.start
            track.show(Visibility.BLENDED, now.dt)
        else:
            track.show(Visibility.MISSING if in_view else Visibility.OUT_OF_VIEW, now.dt)
            track.parts = own

    def _begin(self, piece: Piece, now: Observation, split: tuple[Track, Piece] | None = None) -> None:
        """`split` is the track that the piece has parted from, with the piece that the track keeps."""
        if len(self.tracks) >= MAX_TRACKS:
            return
        track, size = self.start(box_of(piece)), size_of(piece)
        near = (k for k in self.tracks if k.confirmed and k.box.gap(track.box) < math.sqrt(k.size))
        track.journey.offshoot = any(other.moving and size < BODY * other.size for other in near)
        if split:
            _inherit(track, piece, *split, now)
        track.observe(piece, now)


def _inherit(track: Track, piece: Piece, parent: Track, body: Piece, now: Observation) -> None:
    """A large piece shares its parent's past, since two people may have come as one shape."""
    past, striding = parent.journey, any(part.measures.striding for part in piece)
    bulk = max(size_of(body), parent.stay.bulk / 2)
    behind = past.start.shared(track.box) > BODY * min(track.box.area, past.start.area)
    if past.haunted and behind and not now.moves(piece) and not parent.rooted(now.view_area):
        track.still_s, track.stay.ghost = math.inf, 1
    elif parent.confirmed and size_of(piece) >= BODY * bulk and not _restless(piece):
        # Either piece may be the dog, so neither is known for good until it has been looked at again.
        parent.belief = parent.belief._replace(votes=parent.belief.votes.shared())
        track.journey, track.belief = replace(past, centroid=None, age_s=STOP_S), parent.belief
        doubt = max(behind, lowness(track.box.height, box_of(body).height))
        track.stay = Stay(bulk=bulk, remnant=0 if striding else doubt)


def _is_trace(track: Track, own: list[Blob]) -> bool:
    """Whether these blobs are too little to be the track: light, or the stirring of what it passed."""
    if all(part.measures.only_light for part in own):
        return True
    return track.confirmed and size_of(own) < BODY * track.stay.bulk and _restless(own)


def _restless(piece: Piece) -> bool:
    return 2 * sum(part.measures.restless for part in piece) > sum(part.measures.cells for part in piece)


def _check_place(track: Track, now: Observation) -> Comparison | None:
    """Whether a stationary track's own pixels have changed. Returns None once it has set off."""
    if track.template is None:
        return None
    place = track.template.compare(now.labels, now.count, now.cells)
    if place.bare > 1 - CHANGED:
        track.tell(Event.SET_OFF)
        return None
    if place.bare > CHANGED and track.calm_s > SETTLE_S:
        track.template = None
    return place


def _body(track: Track, pieces: list[Piece], place: Comparison | None, now: Observation) -> Piece:
    """The piece that a track goes with.

    A stationary one stays with its own pixels. Otherwise it goes with what moves, if that is big enough:
    so the person keeps it and the chair does not, but the cat goes its own way.
    """
    if place and not track.journey.haunted:
        same = max(pieces, key=lambda piece: place.of(piece).kept)
        if place.of(same).kept > CHANGED:
            return same
    enough = BODY * min(size_of(pieces[0]), track.stay.bulk or math.inf)
    for piece in pieces:
        if (
            size_of(piece) >= enough
            and now.moves(piece)
            and not (piece[0].measures.ghostly or _restless(piece))
        ):
            if not (place and (fit := place.of(piece)).covered > CHANGED * fit.total):
                track.tell(Event.SET_OFF)
            return piece
    return pieces[0]
