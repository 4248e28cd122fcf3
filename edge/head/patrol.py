"""Visits the presets in turn, and goes back to an occupant before `out_of_view_s` runs out."""

from dataclasses import dataclass
from itertools import count

from edge.head.moves import ROUGH_DEG, visit, wait
from edge.head.rig import Manoeuvre, Rig
from edge.pantilt.pose.commanded import Angles

GLANCE_S = 2.5
"""Long enough to see whether someone is still there."""
_SPARE_S = 3
"""For the delay, the last legs of a move, and a frame or two."""


@dataclass
class Post:
    place: Angles
    seen_at: float
    limit_s: float


class Rounds:
    """Where the occupied zones and the occupants are, and when each was last in view."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._posts: dict[str | int, Post] = {}

    def update(self) -> None:
        rig, posts = self._rig, self._posts
        report, settings = rig.report, rig.settings
        occupied = {name: zone for name, zone in report.zones.items() if zone.occupancy}
        zones = {name: zone for name, zone in settings.zones.items() if name in occupied}
        limits = {name: zone.rules(settings.occupancy).out_of_view_s for name, zone in zones.items()}
        tracks = {track.id: track.box for track in report.tracks if track.confirmed}
        for key, post in list(posts.items()):
            left = key not in zones if isinstance(key, str) else key not in tracks and rig.shows(post.place)
            if left or not occupied:
                del posts[key]
        for name, zone in zones.items():
            if name not in posts:
                place = rig.mount.angles(report.view.geometry.boundary(zone).mean(axis=0))
                posts[name] = Post(place, rig.t, limits[name])
            elif occupied[name].visible:
                posts[name].seen_at, posts[name].limit_s = rig.t, limits[name]
        for key, (x0, y0, x1, y1) in tracks.items():
            if key not in posts or (x0 > 0 and x1 < 1):
                place = rig.angles_of_point((x0 + x1) / 2, (y0 + y1) / 2)
                posts[key] = Post(place, rig.t, settings.occupancy.out_of_view_s)

    def due(self, via: Angles | None = None) -> Post | None:
        """The post that the head must go to now, or that could not wait for a glance at `via`."""
        rig = self._rig
        start = rig.t + (self._travel_s(rig.angles, via) + GLANCE_S if via else 0)

        def spare_s(post: Post) -> float:
            return post.seen_at + post.limit_s - start - self._travel_s(via or rig.angles, post.place)

        # With no time at all allowed out of view, the user wants such zones to clear.
        posts = (
            p for p in self._posts.values() if p.limit_s and (via or p.seen_at < rig.t) and spare_s(p) < 0
        )
        return min(posts, key=spare_s, default=None)

    def attend(self, post: Post) -> Manoeuvre:
        if post.seen_at < self._rig.t:
            yield from visit(self._rig, post.place, ROUGH_DEG)
        yield from wait(self._rig, GLANCE_S)
        post.seen_at = self._rig.t

    def _travel_s(self, start: Angles, end: Angles) -> float:
        ways = zip(self._rig.axes, start, end, strict=True)
        return _SPARE_S + max(abs(b - a) / self._rig.top_speed(axis) for axis, a, b in ways)


def patrol(rig: Rig, rounds: Rounds, *, linger: bool) -> Manoeuvre:
    """With `linger`, it first stays where it is, as at a preset."""
    if linger:
        yield from _dwell(rig, rounds)
    for turn in count():
        views = [preset.view for preset in rig.settings.presets.values()] or [(0, 0)]
        place = rig.angles_of_view(*views[turn % len(views)])
        while post := rounds.due(via=place):
            yield from rounds.attend(post)
        yield from visit(rig, place)
        yield from _dwell(rig, rounds)


def _dwell(rig: Rig, rounds: Rounds) -> Manoeuvre:
    since = rig.t
    yield
    while rig.t < since + rig.settings.head.dwell_s and not rounds.due():
        yield
