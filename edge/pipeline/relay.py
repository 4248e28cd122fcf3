"""Lets outputs see every frame, while the pipeline gets only those that it would get with nobody watching."""

from collections import deque
from dataclasses import replace

from edge.frame import MOST_PASSED, Decode, Frame
from edge.occupancy.events import Report
from edge.pipeline.pipeline import Pipeline

Seen = tuple[Frame, Report]


class Relay:
    """Passes over frames as a source's gate does, and pairs each with a report that holds for it.

    A frame that shows news has no such report until the pipeline has gone back for it, at most MOST_PASSED
    frames later. It waits for that if a privacy area depends on its pose, or with `exact`.
    """

    def __init__(self, *, exact: bool = False) -> None:
        self._exact = exact
        self._passed: deque[tuple[float, Decode]] = deque(maxlen=MOST_PASSED)
        self._waiting: list[Frame] = []
        self._newest: Frame | None = None
        """The last frame, if it was passed over."""

    def feed(self, pipeline: Pipeline, frame: Frame) -> list[Seen]:
        """The frames that can be shown now, in order. Only the last one's report can have events."""
        if newest := self._newest:
            self._passed.append((newest.t, newest.at))
        wanted = pipeline.wants(frame.t)
        if wanted and not self._passed:
            # Nobody watches, so the frame is already as the pipeline is to get it.
            return [(frame.at(frame.t) if frame.passed else frame, pipeline.process(frame))]
        self._passed.extend((frame.t - before, decode) for before, decode in frame.passed)
        frame = frame.at(frame.t)
        if wanted:
            return self._process(pipeline, frame)
        self._newest = frame
        if self._waiting or ((self._exact or pipeline.private) and pipeline.is_news(frame)):
            self._waiting.append(frame)
            return []
        return [(frame, pipeline.standing(frame.t))]

    def finish(self, pipeline: Pipeline) -> list[Seen]:
        """At the end of a recording, process its last frame if that was passed over. It may come twice."""
        del self._waiting[-1:]
        return self._process(pipeline, self._newest) if self._newest else []

    def _process(self, pipeline: Pipeline, frame: Frame) -> list[Seen]:
        passed = tuple((frame.t - then, decode) for then, decode in self._passed)
        waiting, self._waiting, self._newest = self._waiting, [], None
        self._passed.clear()
        report = pipeline.process(frame.at(frame.t, passed))
        retraced = {round(each.t, 6): each for each in pipeline.retraced}
        # A change that has come and gone is not looked into. It may have been a jolt of the camera.
        fallback = None if pipeline.private else report
        earlier = [(each, retraced.get(round(each.t, 6), fallback)) for each in waiting]
        quiet = [(each, replace(own, t=each.t, events=(), rejections=())) for each, own in earlier if own]
        return [*quiet, (frame, report)]
