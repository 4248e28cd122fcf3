"""Watching changes no decision, and shows no frame under a pose that was never checked."""

import pytest

from edge.capture.simulated import DOOR, MIDDLE, SOFA, Person, Turn
from edge.pipeline.pipeline import Pipeline
from edge.pipeline.relay import Relay
from edge.settings.schema import Settings
from tests.support.following import PANE, error_deg, room, true_pose
from tests.support.watching import Watch

PRIVATE = {"privacy": {"pane": {"polygon": PANE}}}


def relayed(frames, exact=False, **settings):
    pipeline, relay = Pipeline(Settings(**settings)), Relay(exact=exact)
    return [seen for frame in frames for seen in relay.feed(pipeline, frame)] + relay.finish(pipeline)


@pytest.fixture(scope="module")
def visit():
    return list(room(Person(at=2.03, place=DOOR).walk(SOFA, MIDDLE).leave(), seconds=11, tilt_deg=11))


@pytest.mark.parametrize(("exact", "areas"), [(False, {}), (True, {}), (False, PRIVATE)])
def test_a_watcher_sees_every_frame_and_the_same_events(visit, exact, areas):
    settings = {"occupancy": {"clear_after_s": 0.7, "motion_clear_after_s": 0.3}, **areas}
    unwatched = [event for report in Watch(visit, **settings).reports for event in report.events]
    seen = relayed(visit, exact, **settings)
    assert [event for _, report in seen for event in report.events] == unwatched != []
    assert list(dict.fromkeys(frame.t for frame, _ in seen)) == [frame.t for frame in visit]


@pytest.mark.parametrize("back_after_s", [0.1, 9])
@pytest.mark.parametrize("at", [2.05, 2.15, 2.25, 2.35, 2.45])
def test_a_jolt_during_a_rest_uncovers_no_privacy_area(at, back_after_s):
    scene = room(Turn(at, 10, seconds=0), Turn(at + back_after_s, -10, seconds=0), seconds=3)
    seen = relayed(scene, **PRIVATE)
    assert len(seen) >= 26
    for frame, report in seen:
        assert not report.view.sure or error_deg(report.view, true_pose(scene, frame.t)) < 1, frame.t
