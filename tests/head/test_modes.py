"""Following and patrolling, in a closed loop with the pipeline."""

from dataclasses import replace

import pytest

from edge.capture import simulated as sim
from tests.support.steering import Flight, crossing, fidget, on_circle, random_head

FOLLOW = {"mode": "follow"}
SOFA = {"polygon": [[0.39, 0.44], [0.77, 0.44], [0.81, 0.85], [0.35, 0.85]]}


@pytest.mark.parametrize("seed", [0, 1])
def test_a_walker_stays_in_view_and_then_fidgets_in_peace(seed):
    walker, began = crossing(1, seed)
    ended, seated = walker.now, fidget(walker, 8)
    flight = Flight(random_head(seed), walker, known=True, head=FOLLOW)
    flight.run(began)
    while flight.t < ended:
        flight.step()
        assert walker in flight.scene.sightings(flight.t)
    flight.run(walker.now)
    assert [state for state, _ in flight.events("occupancy")] == ["on"]
    assert abs(flight.poses[-1].yaw_deg) > 75 and flight.aims[-1][0] < seated


def test_it_keeps_to_one_person_and_goes_home_after_them():
    first = sim.Person(at=1).walk(sim.WINDOW, sim.ARMCHAIR).wait(4)
    stays_until = first.now
    first.leave()
    second = sim.Person(at=4, colour=(200, 90, 40)).walk(sim.MIDDLE).leave()
    flight = Flight(sim.DrivenHead(), first, second, known=True, head=FOLLOW | {"return_after_s": 2})
    flight.run(stays_until)
    assert flight.poses[-1].yaw_deg > 45
    flight.run(first.now + 12)
    assert flight.miss_deg((0, 0)) < 1


@pytest.mark.parametrize(("label", "followed"), [("person", True), ("animal", False), ("vehicle", False)])
def test_only_people_are_followed(label, followed):
    flight = Flight(sim.DrivenHead(), sim.Person(at=1).walk(on_circle(50, 2.6)), known=True, head=FOLLOW)
    process = flight.pipeline.process

    def labelled(frame):
        report = process(frame)
        return replace(report, tracks=tuple(replace(track, label=label) for track in report.tracks))

    flight.pipeline.process = labelled
    flight.run(7)
    assert bool(flight.aims) == followed


@pytest.mark.parametrize("zones", [{}, {"sofa": SOFA}])
def test_a_patrol_visits_each_preset_and_is_back_before_an_occupant_lapses(zones):
    sitter, views = sim.Person(at=0.5).walk(sim.SOFA).sit(), {"left": (-70, 0), "right": (70, 5)}
    presets = {name: {"view": view} for name, view in views.items()}
    settings = {"presets": presets, "zones": zones, "occupancy": {"out_of_view_s": 16, "clear_after_s": 1}}
    flight, visited = Flight(sim.DrivenHead(), sitter, known=True, head={"dwell_s": 30}, **settings), set()
    flight.run(sitter.now + 2)
    flight.set_mode("patrol")
    while flight.t < 55:
        flight.step()
        visited |= {name for name, view in views.items() if flight.miss_deg(view) < 1}
    assert visited == set(views)
    for zone in "all", *zones:
        assert [state for state, _ in flight.events("occupancy", zone)] == ["on"]
