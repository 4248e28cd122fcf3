"""Tracks that meet in one blob form a group, and keep their identities."""

from edge.tracking import blobs
from edge.tracking.blobs import Blob
from edge.tracking.journey import SETTLE_S
from edge.tracking.observation import Observation
from edge.tracking.states import Event
from edge.tracking.template import Claim, Template, divide
from edge.tracking.track import Track
from edge.tracking.votes import PERSON


def distinct(members: list[Track]) -> list[Track]:
    """Of the tracks in one blob, those that have had a life of their own. The first takes in the rest."""
    first, *rest = sorted(members, key=lambda k: (not k.stationary, not k.confirmed, -k.journey.age_s))
    kept = [first]
    for track in rest:
        old = track.journey.age_s > SETTLE_S
        own_life = (old or first.stationary) if track.confirmed else (old and track.restless)
        if first.confirmed and own_life:
            kept.append(track)
            continue
        track.tell(Event.MERGED)
        track.parts = []
        if track.belief.mover > first.belief.mover and not first.stationary:
            named = first.belief.votes if first.belief.votes.label == PERSON else track.belief.votes
            first.belief = track.belief._replace(votes=named)
    return kept


def shares(blob: Blob, members: list[Track], now: Observation) -> dict[Track, Blob]:
    """Divide the blob by where each member should be, and how it looks. One that is hidden gets nothing."""
    claims = []
    for track in members:
        expected = track.expected(now.dt)
        template = track.footprint(expected) or Template.of([blob], track.box, now.labels, now.cells)
        claims.append(Claim(template, expected, not track.stationary))
    first, now.count = now.count, now.count + len(members)
    divide(blob, claims, now.labels, first, now.cells)
    found = blobs.measure(now.cells, now.labels, now.count, 1)
    return {members[share.label - first]: share for share in found if share.label >= first}
