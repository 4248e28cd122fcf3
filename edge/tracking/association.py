"""Decides which blobs belong to which tracks."""

import math
from collections import defaultdict
from collections.abc import Sequence

from edge.light.edges import CELL
from edge.tracking.blobs import Blob
from edge.tracking.journey import BODY, width
from edge.tracking.states import Visibility
from edge.tracking.track import COAST_S, Track

Piece = list[Blob]
"""Blobs that lie close enough to be one body."""
_STRAY = 0.15
"""How far a thing may stray from its course in a second, in widths of the picture."""


def associate(
    tracks: Sequence[Track], blobs: Sequence[Blob], dt: float, view_area: float
) -> tuple[dict[Blob, list[Track]], dict[Track, list[Blob]]]:
    """Returns the tracks whose body each blob holds, and the other blobs that lie within each one's reach."""
    margin = CELL + _STRAY * width(view_area) * min(dt, COAST_S)
    pairs = []
    for track in tracks:
        expected = track.expected(dt).grown(CELL)
        reach, missing = track.box.joined(expected).grown(margin - CELL), track.lasted_s(Visibility.MISSING)
        for blob in blobs:
            # One that is missing cannot have got anywhere else without moving.
            if (near := reach.shared(blob.box)) and (
                not missing or blob.measures.moved or track.box.shared(blob.box)
            ):
                pairs.append((expected.shared(blob.box), near, expected.area, track, blob))
    bodies: dict[Blob, list[Track]] = defaultdict(list)
    placed: set[Track] = set()
    pairs.sort(key=lambda p: -(1 + p[3].confirmed) * p[0] / (p[2] + p[4].box.area - p[0]))
    # Each takes a blob that fits it. Failing that it shares one that covers it, or makes do with a scrap.
    for turn in range(3):
        for shared, _, area, track, blob in pairs:
            free, fits = blob not in bodies, blob.measures.pixels >= BODY * track.size
            covers = shared > BODY * min(area, blob.box.area)
            if track not in placed and (free and fits and shared, not free and covers, free)[turn]:
                bodies[blob].append(track)
                placed.add(track)
    others: dict[Track, list[Blob]] = defaultdict(list)
    taken = set(bodies)
    for _, near, _, track, blob in sorted(pairs, key=lambda pair: -pair[1]):
        if (
            track in placed
            and blob not in taken
            and near > 0.3 * blob.box.area
            and not blob.measures.only_light
        ):
            others[track].append(blob)
            taken.add(blob)
    return bodies, others


def pieces_of(parts: Sequence[Blob]) -> list[Piece]:
    """The largest comes first. A table or a belt can cut a body across, but little cuts it lengthwise."""
    pieces, rest = [], sorted(parts, key=lambda part: -part.measures.fill)
    while rest:
        piece, extent = [rest[0]], rest[0].box
        near = max(2 * CELL, 0.25 * math.sqrt(extent.area))
        for part in sorted(rest[1:], key=lambda part: part.box.gap(rest[0].box)):
            if part.box.gap(extent) <= near:
                piece.append(part)
                extent = extent.joined(part.box)
        pieces.append(piece)
        rest = [part for part in rest if part not in piece]
    return pieces
