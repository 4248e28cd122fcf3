"""One frame in, a report out.

It does no I/O and reads no clock, so a replay decides exactly what the daemon would have.
One thread owns a Pipeline; a Report may go to any thread.
"""

from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from edge.background import create_model
from edge.background.driver import Driver
from edge.frame import Bytes, Frame
from edge.kernels.reduce import Reducer
from edge.light import reference
from edge.occupancy import layout
from edge.occupancy.admission import Recognition
from edge.occupancy.events import Report
from edge.occupancy.reporter import Reporter
from edge.pantilt import registration
from edge.pantilt.panorama import Panorama
from edge.pantilt.pose.commanded import Commanded
from edge.pipeline import outlook
from edge.pipeline.adviser import Adviser
from edge.pipeline.analysis import analyse
from edge.pipeline.home import Home
from edge.pipeline.stages import Memory, Stages
from edge.settings.schema import Settings
from edge.tracking import template

__all__ = ["Memory", "Pipeline", "Report", "warm_up"]


class Pipeline:
    def __init__(self, settings: Settings, *, every_frame: bool = False) -> None:
        """With `every_frame`, no frame is let off with a glance, so each has a mask of its own."""
        self._every_frame = every_frame
        self._report: Report | None = None
        """The last one, while it may stand for the next frame too."""
        self._settings = settings
        self._reporter = Reporter(settings)
        self._driver = _driver(settings)
        self.home = Home(settings, self._build)
        self._changes = 0
        self._adviser: Adviser | None = None
        self.retraced: list[Report] = []
        """The reports of the frames that the last `process` went back for."""

    def wants(self, t: float) -> bool:
        """Whether a frame at this time is needed now, or may ride on a later one. Any thread may ask."""
        stages = self._stages
        return self._report is None or stages is None or t >= stages.scheduler.rest_until

    def process(self, frame: Frame) -> Report:
        """Take a frame, wanted or not. Where a glance shows no news, the last report stands."""
        stages, t = self.home.stages_for(frame), frame.t
        scheduler, luma = stages.scheduler, stages.reduce.begin(frame)
        stages.glance(scheduler, luma)
        if frame.passed and scheduler.urgent(t):
            self.retraced = [self.process(each) for each in (*frame.look_back(), replace(frame, passed=()))]
            return _told_at(t, self.retraced)
        self.retraced = []
        gap = scheduler.advance(t, len(frame.passed))
        if raining := stages.rain.apply(
            luma, t, gap, turning=bool(stages.registered and stages.registered.speed > 1)
        ):
            stages.glance(scheduler, luma)
        if self._report is None or self._thorough(stages) or scheduler.due(t):
            report = self._report = analyse(
                stages,
                self._reporter,
                frame,
                scheduler.analyse(t),
                partial(self._advise, stages, frame),
                raining=raining,
            )
            scheduler.expect(t, outlook.plan(stages, self._reporter))
        else:
            report = self.standing(t)
        if not (self._thorough(stages) or stages.rain.falling(t)):
            scheduler.rest(t, min(zone.rules.confirm_after_s for zone in self._reporter.zones.values()))
        return report

    def expect_head(self, commanded: Commanded, *, attentive: bool) -> None:
        """Before `process`, take what the head was told. While `attentive`, every frame is analysed."""
        if stages := self._stages:
            stages.registration.expect(commanded)
            if attentive:
                stages.scheduler.wake()

    def consult(self, adviser: Adviser | None) -> None:
        """From now on, let this recogniser label the tracks."""
        self._adviser = adviser
        self._reporter.recognition = Recognition.WORKING if adviser else Recognition.NONE

    def _advise(self, stages: Stages, frame: Frame) -> None:
        if self._adviser and self._settings.detector.enabled:
            self._adviser.advise(stages, frame, self._settings)
            self._reporter.recognition = Recognition.WORKING if self._adviser.working else Recognition.FAILING

    def standing(self, t: float) -> Report:
        """The last report, for a frame that is not analysed."""
        assert self._report
        return replace(self._report, t=t, events=(), rejections=())

    def is_news(self, frame: Frame) -> bool:
        """Whether a glance at an unwanted frame would ask for its analysis. Asking changes nothing."""
        stages = self._running()
        if not self.home.expects(frame):
            return True
        scheduler = copy(stages.scheduler)
        stages.glance(scheduler, Reducer(*stages.shape).begin(frame))
        return scheduler.urgent(frame.t)

    @property
    def private(self) -> bool:
        return bool(self._settings.privacy)

    def _thorough(self, stages: Stages) -> bool:
        return self._every_frame or stages.registration.wary

    def _build(self, rows: int, columns: int) -> Stages:
        self._report = None
        return Stages(self._settings, self._driver, rows, columns)

    @property
    def _stages(self) -> Stages | None:
        return self.home.stages

    def configure(self, settings: Settings) -> None:
        """Take new settings, keeping the background and the occupants. The next report shows the effect."""
        old, new, stages = self._settings.detector, settings.detector, self._stages
        if (old.method, old.options, old.refine) != (new.method, new.options, new.refine):
            self._driver = _driver(settings)
        self.home.configure(settings)
        self._reporter.configure(settings)
        if stages:
            stages.registration.configure(settings)
            stages.layout = layout.Layout(settings, stages.registration)
            if stages.registered:
                stages.layout.update(stages.registered)
            if stages.driver is not self._driver:
                stages.use(self._driver)
            if (settings.ignore, settings.privacy) != (self._settings.ignore, self._settings.privacy):
                stages.tracking.history.distrust()
        self._settings, self._report = settings, None

    def relearn(self) -> None:
        """Take the next frame as the empty scene. Where the camera points stays known."""
        self._reporter.clear("the scene was learned anew")
        self._changes, self._report = self._changes + 1, None
        if self._stages:
            self._stages.forget()

    def clear(self) -> None:
        """Let go of every occupant, and turn every zone off in the next report."""
        self._reporter.clear("cleared by a command")
        self._report = None
        if stages := self._stages:
            stages.tracks.clear()
            stages.tracking.history.distrust()
            stages.light.forget(stages.known, stages.held)

    def confirm_zones(self) -> None:
        """The user says that the zones are right as the camera now points."""
        self._report = None
        self.home.confirm()

    def mask(self) -> Bytes:
        """The last frame's foreground in its view, at the working size; above 127 is foreground."""
        stages = self._running()
        assert stages.feedback.foreground is not None
        return stages.registration.to_view(stages.feedback.foreground)

    def background(self) -> Bytes:
        """The empty scene in the last frame's view, as (3, rows, columns) of Y, U and V."""
        stages = self._running()
        scene = stages.light.background(stages.known)
        in_view = np.stack([stages.registration.to_view(plane) for plane in scene])
        return stages.registration.fit_to_show(in_view)

    def panorama(self) -> Panorama:
        """All the ground seen so far, with privacy areas black."""
        return self._running().registration.panorama()

    def _running(self) -> Stages:
        if self._stages is None or self._stages.registered is None:
            raise ValueError("There is no picture yet.")
        return self._stages

    @property
    def memory_version(self) -> int:
        """Changes when `remember` has something new that is worth storing."""
        if self._stages is None:
            return 0
        occupied = any(zone.occupancy.on for zone in self._reporter.zones.values())
        # Occupants shift and stir all the time, so while there are any it is always worth storing again.
        return hash(
            (
                self._changes,
                self._stages.rebases,
                self._stages.registration.version,
                self._stages.scheduler.analysed_at if occupied else 0,
            )
        )

    def remember(self) -> Memory:
        """Copies of the empty scene, the keyframes and the occupants, with privacy areas blank."""
        return self.home.remember()

    def recall(self, memory: Memory, elapsed_s: float) -> None:
        """Before the first frame, take what `remember` gave. Raises ValueError if it is damaged."""
        self.home.recall(memory, elapsed_s)


def _told_at(t: float, reports: list[Report]) -> Report:
    """The last report with the news of them all, none of it back-dated."""
    events = tuple(replace(event, t=t) for report in reports for event in report.events)
    rejections = tuple(rejection for report in reports for rejection in report.rejections)
    return replace(reports[-1], events=events, rejections=rejections)


def _driver(settings: Settings) -> Driver:
    return Driver(
        create_model(settings.detector.method, **settings.detector.options), settings.detector.refine
    )


def warm_up(settings: Settings) -> None:
    """Compile, or load, every kernel that these settings need, so that none is compiled while watching."""
    pipeline = Pipeline(settings, every_frame=True)
    scene = np.random.default_rng(0).integers(60, 200, (16, 20), np.uint8).repeat(8, 0).repeat(8, 1)
    for number in range(6):
        luma = scene.copy()
        luma[20:90, : 10 * number] = 10
        pipeline.process(Frame(luma, None, None, number / 4, full_range=False))
    reference.warm_up()
    template.warm_up()
    layout.warm_up()
    registration.warm_up()
