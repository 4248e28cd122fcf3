"""Follows blobs as tracks, through groups, splits and short gaps."""

import math
from copy import copy
from dataclasses import dataclass
from itertools import count

import numpy as np

from edge.light.edges import CELL
from edge.tracking import blobs
from edge.tracking.association import Piece, associate, box_of, pieces_of, size_of
from edge.tracking.belief import CERTAIN
from edge.tracking.blobs import Blob, Labels
from edge.tracking.boxes import Rect
from edge.tracking.cells import Cells
from edge.tracking.evidence import BODY, SETTLE_S, Evidence, ramp
from edge.tracking.states import Event, Phase, Visibility
from edge.tracking.template import Claim, Template, divide
from edge.tracking.track import Track

MAX_TRACKS = 64
_STOP_S = 1.0
_BARE = 0.7
"""The share of its place that a stationary track must bare to have left it."""


@dataclass
class Observation:
    """One frame, as the tracker needs it."""

    cells: Cells
    labels: Labels
    count: int
    """Of labels, 0 included. Dividing a blob adds some."""
    stir: float
    view_area: float
    turning: bool
    dt: float

    def shown(self, box: Rect) -> float:
        return int(np.count_nonzero(self.cells.valid[box.cells(CELL)])) * CELL**2 / box.area

    def moves(self, piece: Piece) -> bool:
        """While the camera turns, edges shimmer, so only a stride is believed."""
        measures = (part.measures for part in piece)
        return any(one.moving(self.stir) and (one.striding or not self.turning) for one in measures)


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._ids = count(1)

    def start(self, box: Rect) -> Track:
        track = Track(next(self._ids), box, Evidence(box))
        self.tracks.append(track)
        return track

    def update(self, found: list[Blob], now: Observation) -> list[Blob]:
        """Returns the blobs that no track has taken or shares. Tracks that end stay listed, as ENDED."""
        tracks = list(self.tracks)
        bodies, others = associate(tracks, found, now.dt, now.view_area)
        taken = {*bodies, *(blob for own in others.values() for blob in own)}
        parts: dict[Track, list[Blob]] = {}
        grouped: set[Track] = set()
        for blob, members in bodies.items():
            members = _distinct(members, others)
            parts |= {members[0]: [blob]} if len(members) == 1 else _divided(blob, members, now)
            grouped |= set(members) if len(members) > 1 else set()
        for track in tracks:
            if track.state.phase is not Phase.ENDED:
                own = parts.get(track, []) + others.get(track, [])
                self._follow(track, own, now, grouped=track in grouped)
        for blob in found:
            if blob not in taken and not blob.measures.only_light:
                self._begin([blob], now)
        return [blob for blob in found if blob not in taken and blob.measures.only_light]

    def _follow(self, track: Track, own: list[Blob], now: Observation, *, grouped: bool) -> None:
        shown = now.shown(track.box)
        alike = _check_place(track, now, self.tracks) if track.stationary and shown > BODY else None
        if grouped and size_of(own) < BODY * BODY * track.size:
            track.box = track.box if track.stationary else track.expected(now.dt)
            return track.show(Visibility.OCCLUDED, now.dt)
        if not own or all(part.measures.only_light for part in own):
            gone = shown > 1 - BODY
            track.calm_s = track.calm_s if gone else 0
            track.show(Visibility.MISSING if gone else Visibility.OUT_OF_VIEW, now.dt)
            track.parts = own
            return None
        pieces = pieces_of(own)
        body = _body(track, pieces, alike, now) if len(pieces) > 1 else pieces[0]
        for piece in pieces:
            if piece is not body:
                self._begin(piece, now, track, body)
                if track.stationary and size_of(piece) > BODY * size_of(body) and _has_lost_part(track, now):
                    track.evidence.remnant = max(track.evidence.remnant, _lowness(body, piece))
        return _observe(track, body, now, whole=shown > 0.9, grouped=grouped)

    def _begin(
        self, piece: Piece, now: Observation, parent: Track | None = None, body: Piece | None = None
    ) -> None:
        """A large piece of a track shares its past: two people may have come as one shape."""
        if len(self.tracks) >= MAX_TRACKS:
            return
        track, size = self.start(box_of(piece)), size_of(piece)
        if parent and body and parent.confirmed and size >= BODY * size_of(body) and not _restless(piece):
            past = track.evidence = copy(parent.evidence)
            past.centroid, past.age_s, past.life_s, past.bulk = None, _STOP_S, 0, size_of(body)
            behind = past.haunted or past.start.shared(track.box) > BODY * track.box.area
            past.remnant = (
                0 if any(part.measures.striding for part in piece) else max(behind, _lowness(piece, body))
            )
            track.belief, track.still_s = parent.belief, 0
        else:
            near = (k for k in self.tracks if k.confirmed and k.box.gap(track.box) < math.sqrt(k.size))
            track.evidence.offshoot = any(k.moving and size < BODY * k.size for k in near)
            track.still_s = 0
        _observe(track, piece, now, whole=True, grouped=False)


def _lowness(piece: Piece, other: Piece) -> float:
    """Near 1 for what reaches only halfway up the other, as a chair or a parcel does beside a person."""
    return ramp(box_of(piece).height / box_of(other).height, 0.65, 0.45)


def _has_lost_part(track: Track, now: Observation) -> bool:
    covered = track.template.compare(now.labels, now.count, now.cells)[0] if track.template else None
    return covered is not None and bool(covered[0] > (1 - _BARE) * covered.sum())


def _restless(piece: Piece) -> bool:
    return 2 * sum(part.measures.restless for part in piece) > sum(part.measures.cells for part in piece)


def _distinct(members: list[Track], others: dict[Track, list[Blob]]) -> list[Track]:
    """Of the tracks in one blob, those that have had a life of their own. The rest are pieces of the first."""
    if len(members) == 1:
        return members
    first, *rest = sorted(members, key=lambda k: (not k.stationary, not k.confirmed, -k.evidence.age_s))
    kept = [first]
    for track in rest:
        old = track.evidence.age_s > SETTLE_S
        if first.confirmed and (
            (track.confirmed and (old or track.stationary or first.stationary)) or (old and track.restless)
        ):
            kept.append(track)
            continue
        track.tell(Event.MERGED)
        track.parts = []
        others[first] += others.pop(track, [])
        if track.belief.mover > first.belief.mover and not first.stationary:
            first.belief, first.evidence.trail = track.belief, track.evidence.trail
    return kept


def _divided(blob: Blob, members: list[Track], now: Observation) -> dict[Track, list[Blob]]:
    claims = []
    for track in members:
        expected = track.expected(now.dt)
        template = track.footprint(expected) or Template.of([blob], track.box, now.labels, now.cells)
        claims.append(Claim(template, expected, not track.stationary))
    first, now.count = now.count, now.count + len(members)
    divide(blob, claims, now.labels, first, now.cells)
    shares = blobs.measure(now.cells, now.labels, now.count, 1)
    return {members[share.label - first]: [share] for share in shares if share.label >= first}


def _check_place(track: Track, now: Observation, tracks: list[Track]) -> list[int] | None:
    """Whether a stationary track's own pixels have changed. Returns how many are as they were, by label."""
    if track.template is None:
        return None
    covered, alike = track.template.compare(now.labels, now.count, now.cells).tolist()
    if covered[0] > _BARE * sum(covered):
        track.tell(Event.SET_OFF)
        track.evidence.life_s = 0
        return None
    if covered[0] > (1 - _BARE) * sum(covered) and track.calm_s > SETTLE_S:
        track.template = None
    return list(alike)


def _body(track: Track, pieces: list[Piece], alike: list[int] | None, now: Observation) -> Piece:
    """The piece that a track goes with.

    A stationary one stays with its own pixels. Otherwise it goes with what moves, if that is big enough:
    so the person keeps it and the chair does not, but the cat goes its own way.
    """
    if track.evidence.haunted:
        alike = None
    if alike and track.template:
        same = [sum(alike[part.label] for part in piece) for piece in pieces]
        if max(same) > (1 - _BARE) * np.count_nonzero(track.template.shape):
            return pieces[same.index(max(same))]
    enough = BODY * min(size_of(pieces[0]), track.evidence.bulk or math.inf)
    movers = (
        piece
        for piece in pieces
        if now.moves(piece) and piece[0].measures.ghost < 0.15 and not _restless(piece)
    )
    body = next((piece for piece in movers if size_of(piece) >= enough), pieces[0])
    if body is not pieces[0] or now.moves(body):
        track.tell(Event.SET_OFF)
    return body


def _observe(track: Track, body: Piece, now: Observation, *, whole: bool, grouped: bool) -> None:
    past, before, dt, box = track.evidence, track.measures, now.dt, box_of(body)
    moving = now.moves(body)
    if not whole and (now.turning or not moving):
        box = box.joined(track.box)
    track.observe(body, box, dt, moving=moving, whole=whole and not grouped)
    measures = track.measures
    past.note_look(measures, dt)
    last, past.centroid = past.centroid, complex(*measures.centroid)
    if moving and last is not None and not measures.only_light:
        step, growth = past.centroid - last, CELL * (math.sqrt(measures.cells) - math.sqrt(before.cells)) / 2
        steady = abs(measures.cells - before.cells) < 0.25 * measures.cells
        past.note_step(
            step, growth, box, dt, borne_out=track.stationary or steady or _bears_out(track, step, now)
        )
    if moving and not past.trail:
        past.trail = now.cells.uncovered(box.joined(past.start).grown(CELL)) >= 1 + 0.04 * measures.cells
    if (past.haunted or not track.stationary) and track.calm_s == 0:
        past.bulk = max(track.size, past.bulk * math.exp(-dt / SETTLE_S))
    if whole and not grouped:
        if not moving and track.calm_s < SETTLE_S:
            past.note_rest(measures, measures.pixels)
        elif track.calm_s >= SETTLE_S and not past.doubt_s:
            past.bulk = min(past.bulk, track.size)
        past.note_life(measures, track.size, dt, moving=moving)
    if track.still_s > _STOP_S or (track.belief.came[0] >= CERTAIN and not track.restless):
        past.unrest_s = 0
    else:
        past.unrest_s += dt * (15 if track.restless and measures.moved > 0.1 * measures.cells else 1)
    sure = track.belief.came[0] >= CERTAIN and track.belief.came[1] >= 0
    coming = {} if sure else past.coming(measures, box, track.size, now.view_area, track.calm_s)
    track.belief = track.belief.updated(coming, past.staying())
    _keep_template(track, body, now, grouped=grouped)


def _bears_out(track: Track, step: complex, now: Observation) -> bool:
    """Whether the last template fits the picture at least as well after this step as before it."""
    if not track.template:
        return False
    own = [part.label for part in track.parts]
    stayed, stepped = (
        template.compare(now.labels, now.count, now.cells)[:, own].sum()
        for template in (track.template, track.template.shifted(step.real, step.imag))
    )
    return bool(stepped >= max(stayed, BODY * track.measures.cells))


def _keep_template(track: Track, body: Piece, now: Observation, *, grouped: bool) -> None:
    stopping = track.state.phase is Phase.MOVING and track.calm_s >= _STOP_S
    if stopping:
        track.tell(Event.STOPPED)
    if stopping or track.template is None or not (track.stationary or grouped):
        track.template = Template.of(body, box_of(body), now.labels, now.cells)
        if track.stationary:
            track.evidence.start = track.box
    elif track.stationary and track.calm_s >= _STOP_S:
        own = np.zeros(now.count, np.bool_)
        own[[part.label for part in body]] = True
        track.template.recolour(now.cells, now.labels, own)
