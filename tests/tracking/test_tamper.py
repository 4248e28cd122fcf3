import pytest

from edge.capture import simulated as sim
from tests.support.watching import Watch, between


@pytest.mark.parametrize("harm", [sim.Covered, sim.Blinded, sim.Defocused])
def test_a_lens_that_cannot_see_raises_tamper_until_it_can(harm):
    watch = Watch(sim.Scene(harm(4, 14), seconds=20))
    ((on, off),) = watch.spells("tamper")
    assert 7 < on < 11
    assert 14 < off < 17
    assert watch.events("dark") == []
    assert watch.spells() == []


def test_a_moment_of_cover_raises_nothing():
    assert Watch(sim.Scene(sim.Covered(4, 6), seconds=12)).events("tamper") == []


def test_a_sitter_is_still_held_after_the_lens_was_covered():
    scene = sim.Scene(sim.Person(at=2).walk(sim.SOFA).sit(30), sim.Covered(12, 20), seconds=28)
    assert [off for _, off in Watch(scene, occupancy={"clear_after_s": 3}).spells()] == [None]


def test_a_grainy_night_picture_is_not_tampering_and_still_shows_a_visitor():
    night = sim.Scene(sim.Infrared(), sim.Person(at=12).walk(sim.SOFA), noise=14, seconds=18)
    watch = Watch(sim.Scene(seconds=5)).feed(between(night, 5))
    assert watch.events("tamper") == []
    assert [on > 12 for on, _ in watch.spells()] == [True]


def test_a_dim_and_grainy_room_is_not_tampering():
    scene = sim.Scene(sim.LightsOff(2, 20, level=0.25), seconds=10, noise=8, fps=5)
    assert Watch(scene).events("tamper") == []
