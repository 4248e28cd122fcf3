"""Someone who is missed for being faint or far off is at least given a reason, at their place."""

from dataclasses import replace

import numpy as np

from edge.capture import simulated as sim
from edge.tracking.belief import FAINT
from tests.support.watching import Watch


def faint_boxes(watch):
    return [one.box for report in watch.reports for one in report.rejections if one.reason == FAINT]


def crossed_by_a_faint_figure(scene, start):
    for frame in scene:
        y, left = frame.y.astype(np.int16), round(75 + 15 * (frame.t - start))
        y[100:140, left : left + 12] += 20 * (frame.t >= start)
        yield replace(frame, y=y.clip(0, 255).astype(np.uint8))


def test_a_figure_that_the_model_cannot_see_is_given_a_reason():
    watch = Watch(crossed_by_a_faint_figure(sim.Scene(seconds=18), 12))
    assert watch.spells() == []
    assert (boxes := faint_boxes(watch))
    assert all(
        left > 0.2 and top > 0.38 and right < 0.6 and bottom < 0.62 for left, top, right, bottom in boxes
    )


def test_a_plain_visit_is_not_called_faint():
    visitor = sim.Person(at=3).walk(sim.SOFA).leave()
    watch = Watch(sim.Scene(visitor, seconds=visitor.now + 5))
    assert len(watch.spells()) == 1
    assert faint_boxes(watch) == []
