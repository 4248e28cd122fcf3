"""Losing the place, finding it again, and starting afresh."""

import numpy as np
import pytest

from edge.capture import simulated as sim
from edge.pantilt.pose.align import Match
from edge.pantilt.pose.keyframes import best
from edge.settings.schema import Settings
from tests.support.following import PANE, Watch, room, watched

AREAS = {"zones": {"pane": {"polygon": PANE}}, "privacy": {"pane": {"polygon": PANE}}}
AWAY = sim.Turn(1, 150, seconds=0)


def test_a_jump_with_overlap_is_followed():
    registered = watched(room(sim.Turn(0.5, 22, 5, seconds=0), seconds=1)).registrations[-1]
    assert (registered.view.yaw_deg, registered.view.pitch_deg) == pytest.approx((22, 5), abs=0.3)


def test_a_sliver_that_agrees_by_chance_yields_to_a_fair_match_of_many_patches():
    sliver, broad = (
        Match(None, None, support, 1, None, None, None, np.ones(patches, bool))
        for support, patches in ((0.7, 8), (0.3, 27))
    )
    assert best([sliver, broad]) is best([broad, sliver]) is broad
    assert best([sliver]) is sliver


def test_a_jump_without_overlap_shows_nothing_from_its_first_frame():
    scene, watch = room(AWAY, sim.Turn(5, -150, seconds=0), seconds=6, fps=4), Watch(**AREAS)
    watch.run(scene, until=1)
    away = watch.run(scene, 1, 5)
    assert not any(registered.placed or registered.seen.any() or registered.view.sure for registered in away)
    assert (away[0].tracking, away[-1].tracking) == ("ok", "lost")
    back = watch.run(scene, 5)[-1]
    assert (back.tracking, back.view.sure, watch.known_share) == ("ok", True, 1)


def test_a_move_in_the_dark_is_found_with_the_light():
    scene, watch = room(sim.Darkness(0.5, 4), sim.Turn(1, 15), seconds=4.1), Watch()
    assert {registered.tracking for registered in watch.run(scene, until=4)} == {"ok"}
    assert watch.run(scene, 4)[0].view.yaw_deg == pytest.approx(15, abs=0.3)


def test_a_head_that_turns_into_the_dark_waits_for_light():
    scene = room(sim.Turn(0, 30, seconds=3), sim.Darkness(2, 16), seconds=17, fps=4)
    registrations = watched(scene, **AREAS).registrations
    assert registrations[60].tracking == "lost"
    assert not any(registered.afresh for registered in registrations)
    assert registrations[-1].view.yaw_deg == pytest.approx(30, abs=0.3)


def test_after_a_fresh_start_the_zones_need_checking_until_the_old_place_is_seen():
    scene, watch = room(AWAY, sim.Turn(14, -150, seconds=0), seconds=17, fps=2), Watch(**AREAS)
    registrations = watch.run(scene, until=14)
    assert sum(registered.afresh for registered in registrations) == 1
    assert (registrations[-1].tracking, registrations[-1].placed, registrations[-1].view.sure) == (
        "check_zones",
        True,
        False,
    )
    assert not watch.registration.panorama().picture()[0].any()
    back = watch.run(scene, 14)[-1]
    assert (back.tracking, back.view.sure) == ("ok", True)
    assert back.view.yaw_deg == pytest.approx(0, abs=0.2)


def test_a_restart_does_not_pass_for_a_check():
    scene = room(AWAY, seconds=13, fps=2)
    again = Watch(**AREAS)
    again.registration.recall(watched(scene, **AREAS).registration.remember())
    registrations = again.run(room(sim.Turn(-1, 150, seconds=0), seconds=12, fps=2))
    assert not any(registered.view.sure for registered in registrations)
    assert registrations[-1].tracking == "check_zones"


@pytest.mark.parametrize("further_deg", [0, 15])
def test_confirming_makes_the_present_view_home(further_deg):
    scene, watch = room(AWAY, sim.Turn(12, further_deg), seconds=16, fps=2), Watch(**AREAS)
    assert watch.run(scene, until=15)[-1].tracking == "check_zones"
    watch.registration.confirm()
    registered = watch.run(scene, 15)[0]
    assert (registered.tracking, registered.view.sure, registered.view.yaw_deg) == ("ok", True, 0)
    assert registered.afresh == bool(further_deg)


def test_confirming_a_camera_that_knows_its_place_changes_nothing():
    scene, watch = room(sim.Turn(0, 20, seconds=1), seconds=2), Watch(**AREAS)
    watch.run(scene, until=1.5)
    watch.registration.confirm()
    assert watch.run(scene, 1.5)[-1].view.yaw_deg == pytest.approx(20, abs=0.3)


def test_without_areas_there_is_nothing_to_check():
    scene, watch = room(AWAY, seconds=14, fps=2), Watch()
    assert watch.run(scene, until=13)[-1].tracking == "ok"
    watch.registration.configure(Settings.model_validate(AREAS))
    assert watch.run(scene, 13)[-1].tracking == "ok"
