"""No picture leaves with a privacy area blacked out in the wrong place."""

from dataclasses import replace

import numpy as np
import pytest

from edge.capture import simulated as sim
from tests.support.following import PANE, error_deg, room, true_pose
from tests.support.watching import Watch

PRIVACY = {"pane": {"polygon": PANE}}
HIDDEN_TURNS = {
    "covered": (sim.Covered(1, 5), sim.Turn(2, 20)),
    "dark": (sim.Darkness(1, 5), sim.Turn(2, 20)),
    "dim": (sim.LightsOff(1, 5, level=0.05), sim.Turn(3, 20)),
    "dim jump": (sim.LightsOff(1, 5, level=0.06), sim.Turn(4.3, 25, seconds=0)),
    "jump in rain": (sim.Rain(0, 6), sim.Turn(2, 20, seconds=0)),
    "turn in rain": (sim.Rain(0, 6), sim.Turn(2, 60, seconds=2)),
}


@pytest.mark.parametrize("name", HIDDEN_TURNS)
def test_a_view_that_is_sure_is_right_to_within_its_margin(name):
    scene = room(*HIDDEN_TURNS[name], seconds=6, fps=5)
    watch = Watch(scene, privacy=PRIVACY)
    for report in watch.reports:
        error = error_deg(report.view, true_pose(scene, report.t))
        assert not report.view.sure or error <= report.view.margin * report.view.lens_deg, report.t
    assert watch.last.view.sure


def test_the_panorama_does_not_show_a_frame_that_was_never_placed():
    watch = Watch(room(seconds=1), privacy=PRIVACY)
    before = watch.pipeline.panorama().picture()
    turned = room(sim.Turn(0, 20, seconds=0), seconds=2).frame(1)
    luma = turned.y.copy()
    luma[120:] = 128
    assert not watch.feed([replace(turned, y=luma)]).last.view.sure
    assert np.array_equal(watch.pipeline.panorama().picture(), before)
