"""The full analysis of one frame. The only place that knows the order of the stages."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edge.background.cleanup import clean
from edge.frame import Bytes, Frame, Timing
from edge.kernels.reduce import Reducer
from edge.light.exposure import Exposure, measure
from edge.light.health import Condition
from edge.light.stage import Window
from edge.occupancy.events import Rejection, Report
from edge.occupancy.reporter import Reporter
from edge.pantilt.registered import RegisteredFrame
from edge.pipeline.feedback import Feedback
from edge.pipeline.outlook import settled
from edge.pipeline.stages import Stages
from edge.tracking.cells import Cells
from edge.tracking.states import Visibility

_LONGEST_STEP_S = 1.5
"""After a longer gap between frames, nothing is assumed to have been seen in between."""
_SMEARING_SPEED = 100
"""In pixels a second. A picture smeared by a faster turn is looked at, but nothing is learned from it."""


def analyse(
    stages: Stages,
    reporter: Reporter,
    frame: Frame,
    timing: Timing,
    advise: Callable[[], None],
    *,
    raining: bool,
) -> Report:
    t, dt, picture = timing.t, timing.dt, stages.reduce.finish(frame)
    # The rain filter blends two frames, and the camera may have turned between them.
    raw = Reducer(*stages.shape)(frame) if raining else None
    exposure = measure(picture[0])
    stages.scheduler.noise = exposure.noise
    condition = stages.health.judge(exposure, t, dt)
    damaged = condition is Condition.DAMAGED
    registered = (
        _unsure(stages.registered) if damaged and stages.registered else stages.place(picture, t, raw)
    )
    if registered.speed or not registered.placed or damaged:
        stages.scheduler.alert(t)
    if registered.speed and not damaged:
        stages.health.note_turn(exposure)
    stages.tracking.history.pass_time(dt)
    rejections = [Rejection(t, "rain or snow")] if raining else []
    if condition is Condition.CLEAR and registered.placed:
        mask = _detect(stages, reporter, registered, exposure, timing, rejections)
        advise()
    else:
        mask = np.zeros_like(registered.seen)
        stages.tracking.look_away(
            Visibility.OUT_OF_VIEW if condition is Condition.CLEAR else Visibility.BLIND, dt
        )
        rejections += [Rejection(t, condition.value)] if damaged else []
    tracks = stages.tracks
    report = reporter.report(t, tracks, stages.health, registered, stages.layout, stages.in_view, rejections)
    occupants = [track for track in tracks if track.confirmed]
    stages.feedback = Feedback(
        mask,
        tuple(track.box for track in occupants),
        not any(track.moving for track in tracks),
        bool(occupants) and all(map(settled, occupants)),
        reporter.needs,
    )
    return report


def _detect(
    stages: Stages,
    reporter: Reporter,
    registered: RegisteredFrame,
    exposure: Exposure,
    timing: Timing,
    rejections: list[Rejection],
) -> Bytes:
    """Returns the foreground, and adds to `rejections`."""
    t, dt, feedback = timing.t, min(timing.dt, _LONGEST_STEP_S), stages.feedback
    planes, layout, light, held = stages.registration.planes, stages.layout, stages.known, stages.held
    model, valid, sharp = (
        planes("model"),
        layout.watched_cells,
        registered.speed <= _SMEARING_SPEED * timing.interval,
    )
    window = Window(registered.picture, layout.watched, valid, held, registered.warped, sharp, feedback.still)
    lit = stages.light.relight(light, window, exposure, timing)
    if lit is None or lit.switched:
        stages.scheduler.alert(t)
    if lit is None:
        rejections.append(Rejection(t, "a sudden change, passed over in case the frame was damaged"))
        last = feedback.foreground
        return np.zeros_like(held) if last is None or registered.speed or last.shape != held.shape else last
    if lit.reseed is not None:
        stages.driver.forget(model, lit.reseed)
    frozen = held | layout.unwatched
    mask = clean(stages.driver.step(model, lit.picture, light.reference, layout.watched, frozen, dt * sharp))
    history = planes("presence")
    fill = stages.tracking.history.update(history, lit, mask, held, valid, dt)
    cells, area = Cells(fill, valid, history[0], lit, light.reference[0]), registered.view_area
    verdict = stages.tracking.step(cells, mask, feedback.needs, area, dt, turning=registered.speed > 0)
    if not (lit.switched and feedback.resting):
        held &= layout.unwatched
        held |= verdict.hold
    if sharp:
        stages.light.learn(light, lit, held, layout.unwatched, t)
    if sharp and verdict.absorb is not None:
        absorb = verdict.absorb & layout.watched & ~held
        stages.light.absorb(light, lit.picture, absorb)
        stages.driver.forget(model, absorb)
    stages.health.note_foreground(verdict.share, t)
    stages.rebases += lit.rebased
    boxes = stages.in_view([box for _, box in verdict.rejected] + [track.box for track in verdict.dropped])
    rejections += [
        Rejection(t, reason, box) for (reason, _), box in zip(verdict.rejected, boxes, strict=False)
    ]
    for track, box in zip(verdict.dropped, boxes[len(verdict.rejected) :], strict=True):
        rejections += reporter.explain(track, box, t)
    rejections += [Rejection(t, "the light was switched")] if lit.switched else []
    return mask


def _unsure(registered: RegisteredFrame) -> RegisteredFrame:
    """The last placement, for a frame that was not placed: the camera may have moved since."""
    return replace(registered, view=replace(registered.view, sure=False))
