from types import SimpleNamespace

import av
import numpy as np
import pytest
from click.testing import CliRunner

from edge.capture.simulated import (
    MIDDLE,
    SOFA,
    WINDOW,
    Balloon,
    Curtain,
    Fan,
    Furniture,
    Person,
    Pet,
    Plant,
    Scene,
    Screen,
)
from edge.capture.simulated.households import FAMILIES, household
from edge.cli.scorecard import scorecard
from edge.evaluation.scorecard import trial, truth
from edge.occupancy.events import Event
from edge.settings.schema import Settings


def report(t, state=None, tracks=()):
    events = [Event("occupancy", state, t, "all")] if state else []
    return SimpleNamespace(t=t, events=events, tracks=tracks)


def faults(scene, *reports):
    return trial.judge(scene, [report(0), *reports], 10).tally.faults


def test_furniture_hides_only_those_behind_it():
    chest, behind, before = Furniture(place=(0, 2.6)), Person(0, (0, 3.2)), Person(0, (0, 2.2))
    empty, hiding, open_room = Scene(chest), Scene(chest, behind), Scene(behind)
    hidden = open_room.mask(0) > hiding.mask(0)
    assert hidden.sum() > 500
    assert np.mean(hiding.frame(0).y[hidden] == empty.frame(0).y[hidden]) > 0.95
    share = 1 - hidden.sum() / np.count_nonzero(open_room.mask(0))
    assert hiding.sightings(0)[behind].unhidden == pytest.approx(share)
    assert Scene(chest, before).sightings(0)[before].unhidden == 1


@pytest.mark.parametrize("kind", [Fan, Balloon, Screen, Plant, Curtain])
def test_restless_things_move_in_their_time_and_are_no_foreground(kind):
    scene = Scene(kind(2, 5), noise=0)
    first, resting, moving, stopped, last = (scene.frame(t).y.astype(int) for t in (0, 2, 3.1, 5, 9))
    assert np.array_equal(first, resting) and np.array_equal(stopped, last)
    assert (abs(moving - resting) > 15).sum() > 100
    assert not scene.mask(3).any()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_seed_gives_one_scene_which_ends_empty(family):
    scene, again = household(family, 3), household(family, 3)
    assert np.array_equal(scene.frame(15).y, again.frame(15).y)
    assert scene.sightings(20) and not scene.sightings(scene.seconds - 17)


@pytest.mark.parametrize("seed", range(4))
def test_the_sitter_of_two_is_scored_throughout_and_outstays_the_visitor(seed):
    spans = truth.spans(list(truth.moments(household("two-people", seed))), excuse_pets=True)
    visit = [span for span in spans if span.occupied]
    assert [span.end for span in visit[:-1]] == [span.start for span in visit[1:]]
    assert 2 in [span.people for span in visit]
    assert visit[-1].people == 1 and visit[-1].end - visit[-1].start > 16


def test_nobody_must_be_found_before_they_move_or_while_long_hidden():
    still = Scene(Person(0, SOFA, seated=True).wait(5).stir(), seconds=10)
    assert [span[:3] for span in truth.spans(list(truth.moments(still)), excuse_pets=True)] == [
        (5.5, 10, True)
    ]
    hiding = Scene(Person(0, WINDOW).walk((0, 3.2)), Furniture(place=(0, 2.4), height=1.9), seconds=15)
    (span,) = truth.spans(list(truth.moments(hiding)), excuse_pets=True)
    assert 3 < span.end < 6


def test_a_pet_is_kept_apart_from_false_alerts():
    scene = Scene(Pet(5).walk(MIDDLE).leave(), seconds=40)
    reports = report(8, "on"), report(20, "off"), report(35, "on")
    assert faults(scene, *reports) == [(8, "pet"), (35, "false alert")]


def test_a_change_of_track_is_an_identity_switch():
    person = Person(0.5, SOFA)
    scene = Scene(person, seconds=10)
    box = scene.sightings(1)[person].box
    first, second, unsure = ([SimpleNamespace(id=n, box=box, confirmed=n < 3)] for n in (1, 2, 3))
    reports = report(1, "on", first), report(3, None, unsure), report(4, None, first), report(6, None, second)
    assert faults(scene, *reports) == [(6, "identity switch")]


def test_frames_that_are_passed_over_are_not_drawn(monkeypatch):
    scene, drawn = Scene(seconds=20), []
    monkeypatch.setattr(scene, "frame", lambda t, *more, draw=scene.frame: drawn.append(t) or draw(t, *more))
    reports = trial.play(scene, Settings())
    assert drawn == [report.t for report in reports] and len(drawn) < 100


def test_one_seed_is_replayed_with_other_settings_and_rendered(tmp_path):
    video = tmp_path / "seen.mp4"
    arguments = "--family two-people --seeds 4 --set occupancy.confirm_after_s=600 --render"
    result = CliRunner().invoke(scorecard, [*arguments.split(), str(video)], catch_exceptions=False)
    assert result.output.startswith("two-people 4: missed at ")
    assert "with a lost sitter 1" in " ".join(result.output.split())
    with av.open(video) as container:
        assert container.duration / 1e6 == pytest.approx(household("two-people", 4).seconds, abs=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("--seeds 9-3", "0-199"), ("--render a.mp4", "one scene"), ("--set nought=1", "nought")],
)
def test_mistakes_are_named(arguments, cause):
    result = CliRunner().invoke(scorecard, arguments.split(), catch_exceptions=False)
    assert result.exit_code == 2 and cause in result.output
