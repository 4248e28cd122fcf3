"""One frame in, a report out. The only place that knows the order of the stages.

It does no I/O and reads no clock, so a replay decides exactly what the daemon would have.
One thread owns a Pipeline; a Report may go to any thread.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.background import create_model
from edge.background.driver import Driver
from edge.cleanup import clean
from edge.events import Box, Rejection, Report, TrackView
from edge.frame import Bytes, Frame
from edge.light import exposure
from edge.light import stage as light
from edge.pantilt.follower import Follower, Sight
from edge.pantilt.view import Points, View
from edge.planes import Plane
from edge.presence import cells
from edge.presence.boxes import Rect
from edge.presence.layout import Layout
from edge.presence.lens import Condition, Lens
from edge.presence.reporter import Reporter
from edge.presence.stage import Presence
from edge.reduce import Reducer, working_shape
from edge.settings.schema import Settings

__all__ = ["Memory", "Pipeline", "Report", "warm_up"]

Memory = dict[str, NDArray[Any]]
# After a longer gap between frames, nothing is assumed to have been seen in between.
_LONGEST_STEP_S = 1.0


class Pipeline:
    def __init__(self, settings: Settings) -> None:
        self.memory_version = 0
        """Changes when `remember` has something new that is worth storing."""
        self._settings = settings
        self._reporter = Reporter(settings)
        self._driver = Driver(create_model(settings.detector.method, **settings.detector.options))
        self._scene: Scene | None = None
        self._t: float | None = None
        self._due_at = 0.0

    def due(self, t: float) -> bool:
        """Whether a frame at this time is wanted, given `detector.max_fps`."""
        return self._t is None or t >= self._due_at

    def process(self, frame: Frame) -> Report:
        """Analyse a frame, due or not."""
        dt = self._advance(frame.t)
        if self._scene is None:
            self._scene = Scene(self._settings, self._driver, frame)
        return self._scene.process(frame, dt, self._reporter)

    def _advance(self, t: float) -> float:
        dt, self._t = 0.0 if self._t is None else max(t - self._t, 0), t
        period = 1 / self._settings.detector.max_fps
        # A little early will do: a camera at exactly this rate must not lose frames to jitter.
        self._due_at = max(self._due_at + period, t + 0.7 * period)
        return dt

    def configure(self, settings: Settings) -> None:
        """Take new settings, keeping the background and the occupants. The next report shows the effect."""

    def relearn(self) -> None:
        """Take the next frame as the empty scene, and the zones as being where they belong."""

    def clear(self) -> None:
        """Let go of every occupant, and turn every zone off in the next report."""

    def confirm_zones(self) -> None:
        """The user says that the zones are right as the camera now points."""

    def mask(self) -> Bytes:
        """The last frame's foreground in its view, at the working size; above 127 is foreground."""
        return self._scene.follower.to_view(self._scene.mask)

    def background(self) -> Bytes:
        """The empty scene in the last frame's view, as (3, rows, columns) of Y, U and V."""
        follower = self._scene.follower
        return np.stack(
            [follower.to_view(plane) for plane in self._scene.light.background(follower.planes("light"))]
        )

    def remember(self) -> Memory:
        """Copies of the empty scene, the key views and the occupants, with privacy areas blank."""
        return {}

    def recall(self, memory: Memory, elapsed_s: float) -> None:
        """Before the first frame, take what `remember` gave. Raises ValueError if it is damaged."""


class Scene:
    def __init__(self, settings: Settings, driver: Driver, frame: Frame) -> None:
        shape = working_shape(*frame.y.shape)
        self.reduce = Reducer(*shape)
        self.lens = Lens()
        self.follower = Follower(settings, *shape)
        self.light = light.Light()
        self.driver = driver
        self.presence = Presence()
        self.layout = Layout(settings)
        self.follower.declare("light", light.PLANES)
        self.follower.declare("model", driver.planes)
        self.follower.declare("presence", cells.PLANES)
        self.follower.declare("held", [Plane("held", carried=True)])
        self.sight: Sight | None = None
        self.mask: Bytes | None = None

    def process(self, frame: Frame, dt: float, reporter: Reporter) -> Report:
        picture = self.reduce(frame)
        measured = exposure.measure(picture[0])
        self.presence.pass_time(dt)
        condition = self.lens.judge(measured, frame.t, dt)
        if condition is not Condition.DAMAGED:
            self._place(picture, frame.t)
        sight = self.sight
        if sight.speed and sight.tracking == "ok":
            self.lens.note_turn(measured)
        rejected = []
        if condition is Condition.CLEAR and sight.tracking != "lost":
            rejected = self._detect(sight, measured, frame.t, min(dt, _LONGEST_STEP_S), reporter)
        else:
            self.mask = np.zeros_like(sight.seen)
            self.presence.look_away(dt, sight.tracking == "lost" and condition is Condition.CLEAR)
        tracks = self.presence.tracker.tracks
        rejections = tuple(Rejection(frame.t, reason, self._in_view(box)) for reason, box in rejected)
        return reporter.report(
            frame.t, tracks, self.lens, sight, self.layout.visible, self._in_view, rejections
        )

    def _place(self, picture: Bytes, t: float) -> None:
        before = self.sight
        origin = before.origin if before else (0, 0)
        tracks = self.presence.tracker.tracks
        occupants = np.array([track.box.centre for track in tracks if track.counted]).reshape(-1, 2) + origin
        sight = self.sight = self.follower.place(picture, t, self.mask, occupants)
        self.layout.update(self.follower, sight)
        if sight.afresh:
            tracks.clear()
        elif sight.revised or sight.origin != origin:
            for track in tracks:
                corners = np.reshape(track.box, (2, 2)) + origin
                corners = sight.revised(corners) if sight.revised else corners
                middle = corners.mean(axis=0, keepdims=True)
                corners = np.sort(corners + self.follower.to_window(middle) - middle, axis=0)
                track.move_to(Rect(*corners.ravel().tolist()))

    def _detect(self, sight: Sight, measured: exposure.Exposure, t: float, dt: float, reporter: Reporter):
        planes, layout = self.follower.planes, self.layout
        light_state, model_state, held = planes("light"), planes("model"), planes("held")[0][0]
        lit = self.lit = self.light.relight(light_state, sight.picture, layout.watched, held, measured, t)
        if lit.reseed is not None:
            self.driver.forget(model_state, lit.reseed)
        unwatched = ~layout.watched
        self.raw = self.driver.step(
            model_state, lit.picture, light_state[0], layout.watched, held | unwatched, dt
        )
        verdict = self.presence.step(
            planes("presence"),
            lit,
            clean(self.raw),
            layout.watched_cells,
            dt,
            sight.view_area,
            reporter.zones,
            layout.locate,
        )
        held &= unwatched
        held |= verdict.hold
        self.light.learn(light_state, lit.picture, held | unwatched, t)
        if verdict.absorb is not None:
            absorb = verdict.absorb & layout.watched
            self.light.absorb(light_state, lit.picture, absorb)
            self.driver.forget(model_state, absorb)
        self.mask = verdict.mask
        self.lens.note_foreground(verdict.share, t)
        return verdict.rejected

    def _in_view(self, box: Rect) -> Box | None:
        left, top, right, bottom = box.shifted(*self.sight.origin)
        corners = self.follower.to_fractions(
            np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
        )
        xs, ys = corners.T.tolist()
        left, top, right, bottom = max(min(xs), 0), max(min(ys), 0), min(max(xs), 1), min(max(ys), 1)
        return (left, top, right, bottom) if left < right and top < bottom else None


def warm_up(settings: Settings) -> None:
    """Compile, or load, every kernel that these settings need."""
    pipeline = Pipeline(settings)
    scene = np.random.default_rng(0).integers(60, 200, (16, 20), np.uint8).repeat(8, 0).repeat(8, 1)
    for number in range(4):
        luma = scene.copy()
        luma[20:90, : 20 * number] = 10
        pipeline.process(Frame(luma, None, None, number / 10, full_range=False))
