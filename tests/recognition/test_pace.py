"""Looks are few, and detection never waits long for one."""

import math
import threading
from itertools import islice

import pytest

from edge.capture.simulated import DOOR, MIDDLE, SOFA, WINDOW, Fan, Person, Pet, Scene, Screen
from edge.recognition.recogniser import SILENT_S, Recogniser
from edge.recognition.workers import apart
from edge.runtime.worker import Worker
from edge.tracking.belief import Odds
from edge.tracking.groups import distinct
from tests.support.oracle import Oracle, advised
from tests.support.waiting import PATIENCE_S, until
from tests.support.watching import Watch, between

QUICK = {"clear_after_s": 2}
ARRIVAL = Scene(Person(2).walk(MIDDLE), seconds=5)


@pytest.fixture(scope="module")
def unaided_s():
    return Watch(ARRIVAL).spells()[0][0]


@pytest.mark.parametrize(
    "answers",
    [{}, {"late_s": 0.5}, {"late_s": math.inf}, {"error": RuntimeError("broken")}, {"blind_from": 0}],
    ids=["prompt", "late", "never", "failing", "empty"],
)
def test_an_arrival_is_hardly_later_whatever_the_network_does(unaided_s, answers):
    ((on, _),) = advised(Oracle(ARRIVAL, **answers)).feed(ARRIVAL).spells()
    assert on <= unaided_s + 0.3 + 1e-6


def test_a_track_that_takes_in_one_being_looked_at_does_not_wait_for_ever():
    watch, frames = advised(Oracle(ARRIVAL, late_s=0.5)), iter(ARRIVAL)
    stages = watch.feed([next(frames)]).pipeline.home.stages
    subject = until(
        lambda: watch.feed([next(frames)]) and [k for k in stages.tracks if k.belief.votes.awaited]
    )[0]
    older = stages.tracking.tracker.start(subject.box)
    older.journey.age_s, subject.belief = 1, subject.belief._replace(came=Odds(1, 0))
    assert distinct([subject, older]) == [older] and older.belief.votes.awaited
    watch.feed(islice(frames, 4))
    assert older in stages.tracks and not older.belief.votes.awaited


def test_late_answers_still_name_a_walker_and_let_a_pet_go():
    scene = Scene(Pet(1, scale=2).walk(WINDOW).sit(), Person(11).walk(MIDDLE), seconds=16)
    watch = advised(Oracle(scene, late_s=0.5), occupancy=QUICK).feed(between(scene, 0, 11))
    assert (watch.last.zones["all"].occupancy, watch.last.zones["all"].animal) == (False, True)
    watch.feed(between(scene, 11))
    assert {track.label: track.confirmed for track in watch.last.tracks} == {"animal": False, "person": True}


@pytest.mark.parametrize("fault", ["hangs", "raises"])
def test_a_broken_worker_is_told_of_once_and_no_zone_waits_for_its_labels(fault, caplog):
    mended, asked, worker = threading.Event(), [], Worker("looks", backlog=1)

    def detect(picture):
        asked.append(picture)
        if fault == "raises" and not mended.is_set():
            raise RuntimeError("out of memory")
        mended.wait(PATIENCE_S)
        return []

    scene = Scene(Person(SILENT_S + 2).walk(MIDDLE), seconds=80)
    recogniser = Recogniser(apart(detect, worker))
    watch = advised(recogniser, occupancy={"labels": ["person"]}).feed(between(scene, 0, 0.1))
    until(lambda: asked, "the first look")
    watch.feed(between(scene, 0.1, SILENT_S + 6))
    assert watch.last.zones["all"].occupancy and not recogniser.working
    (warning,) = caplog.messages
    assert ("out of memory" if fault == "raises" else "no answer") in warning
    assert fault == "raises" or len(asked) == 1
    mended.set()
    later = between(scene, SILENT_S + 6)
    until(lambda: watch.feed([next(later)]) and recogniser.working)
    worker.stop(PATIENCE_S)


@pytest.mark.parametrize(
    "parts",
    [[], [Person(1).walk(SOFA).sit()], [Person(0, SOFA, seated=True)]],
    ids=["empty", "came and sat", "there from the start"],
)
def test_a_still_room_takes_at_most_one_look_in_twenty_seconds(parts):
    oracle = Oracle(scene := Scene(*parts, seconds=95, fps=3))
    assert advised(oracle).feed(scene).last.zones["all"].occupancy == bool(parts)
    assert 1 <= oracle.looks_between(15, 95) <= 4


def test_a_fan_and_a_screen_soon_lose_the_networks_interest():
    oracle = Oracle(scene := Scene(Fan(), Screen(), seconds=55, fps=4))
    assert advised(oracle).feed(scene).spells() == []
    assert oracle.looks_between(15, 55) <= 6


def test_a_crowd_that_is_never_recognised_takes_about_a_look_a_second():
    crowd = [Person(0.5 + 1.2 * n, colour=(40 * n, 200 - 30 * n, 90)).walk(WINDOW).leave() for n in range(6)]
    oracle = Oracle(scene := Scene(*crowd, seconds=16), blind_from=0)
    advised(oracle).feed(scene)
    assert 16 < len(oracle.looks) <= 12 + 3 + 16


def test_in_a_crowd_a_dog_is_still_recognised():
    way = [WINDOW, MIDDLE, SOFA] * 9
    crowd = [Person(0.5 + 1.5 * n, colour=(60 * n, 200 - 50 * n, 90)).walk(*way[n:]) for n in range(4)]
    scene = Scene(*crowd, Pet(9, scale=2).walk(DOOR).sit(), seconds=14)
    assert advised(Oracle(scene)).feed(scene).last.zones["all"].animal
