"""Models that have run for years, so that their counters pass the limits of 8, 16, 32 and 64-bit numbers."""

from operator import attrgetter

import numpy as np
import pytest

from edge.background import UNTRAINED_METHODS, create_model
from edge.background.classic import opencv
from edge.background.driver import Driver
from edge.background.model import MAX_STEPS
from edge.kernels.planes import allocate

SHAPE = 24, 32
BOX = np.s_[..., 6:18, 10:22]
INSIDE = np.s_[..., 10:14, 14:18]
NOTHING, EVERYTHING = np.zeros(SHAPE, np.uint8), np.full(SHAPE, 255, np.uint8)

COUNTERS = {
    "hybrid": ("_clock", "_chance._key"),
    "sigma-delta": ("_frame",),
    "vibe-reduced": ("_chance._key",),
    "vibe": ("_chance._key",),
    "mog2": ("_frames",),
    "knn": ("_frames",),
    "kde": ("_short._frame", "_long._frame"),
    "sacon": ("_turns._frame",),
    "w4": ("_periods._frame",),
    "lots": ("_ages._frame",),
    "temporal-median": ("_turns._frame",),
    "wallflower": ("_frame",),
}


def wall(level=100, box=False):
    picture = np.full((3, *SHAPE), 128, np.uint8)
    picture[0] = level
    if box:
        picture[0][BOX] = 235
    return picture


class Watcher:
    def __init__(self, method, **options):
        self.driver = Driver(create_model(method, **options))
        self.state = allocate(self.driver.planes, *SHAPE)

    def see(self, picture, dt=1.0, hold=NOTHING):
        return self.driver.step(self.state, picture, wall(), EVERYTHING, hold, dt)

    def luma(self):
        return self.driver.model.background(self.state[:-1])[0].mean()

    def set(self, path, value):
        owner, _, name = f"model.{path}".rpartition(".")
        assert isinstance(getattr(attrgetter(owner)(self.driver), name), int)
        setattr(attrgetter(owner)(self.driver), name, value)


@pytest.mark.parametrize("limit", [2**8, 2**16, 2**31, 2**32, 2**62])
@pytest.mark.parametrize("method", COUNTERS)
def test_a_model_detects_and_learns_as_its_counters_pass_a_limit(method, limit):
    watcher = Watcher(method)
    for _ in range(60):
        watcher.see(wall())
    for path in COUNTERS[method]:
        watcher.set(path, limit - 5)
    for _ in range(8):
        assert not watcher.see(wall()).any()
    assert watcher.see(wall(box=True), dt=0)[INSIDE].all()
    for _ in range(120):
        assert not watcher.see(wall(106)).any()
    assert watcher.luma() > 103


@pytest.mark.parametrize("method", ["single-gaussian", "sacon", "w4", "wallflower"])
def test_the_longest_patience_runs_out_before_its_16_bits_do(method):
    watcher = Watcher(method, patience=60000)
    for _ in range(60):
        watcher.see(wall())
    waited = watcher.state[-2]
    waited[BOX] = 60000 - 2 * MAX_STEPS
    # Time under a hold does not count, however long it is.
    for _ in range((2**16 - 60000) // MAX_STEPS + 5):
        watcher.see(wall(box=True), hold=EVERYTHING)
    assert [watcher.see(wall(box=True))[INSIDE].any() for _ in range(5)] == [True] * 3 + [False] * 2


def test_trust_in_an_old_background_stays_full():
    watcher = Watcher("hybrid")
    for _ in range(100):
        watcher.see(wall())
    for _ in range(100):
        assert watcher.see(wall(box=True))[INSIDE].all()


@pytest.mark.parametrize("method", ["mog2", "knn"])
def test_opencv_is_renewed_with_its_background_before_its_own_count_overflows(method, monkeypatch):
    monkeypatch.setattr(opencv, "_MOST_CALLS", 100)
    watcher = Watcher(method, history=50)
    watcher.see(wall())
    first = watcher.driver.model._subtractor
    for number in range(120):
        mask = watcher.see(wall(160))
        assert number < 60 or not mask.any()
    assert watcher.driver.model._subtractor is not first
    assert watcher.see(wall(160, box=True), dt=0)[INSIDE].all()


@pytest.mark.parametrize("limit", [2**31, 2**32])
def test_opencv_notices_a_moved_window_as_its_stamps_pass_a_limit(limit):
    watcher = Watcher("mog2")
    watcher.set("_stamped", limit - 5)
    watcher.see(wall())
    first = watcher.driver.model._subtractor
    assert watcher.see(wall(box=True), dt=0)[INSIDE].all()
    assert watcher.driver.model._subtractor is first
    stamps = watcher.state[-2]
    stamps[:] = np.roll(stamps, 1, axis=2)
    assert not watcher.see(wall()).any()
    assert watcher.driver.model._subtractor is not first


@pytest.mark.parametrize("method", UNTRAINED_METHODS)
def test_a_gap_of_years_between_frames_teaches_no_more_than_one_of_a_second(method):
    brief, long = Watcher(method), Watcher(method)
    for picture in (wall(), wall(110, box=True), wall(110), wall(box=True)):
        assert np.array_equal(long.see(picture, dt=1e9), brief.see(picture, dt=1))
    assert all(map(np.array_equal, long.state, brief.state))
