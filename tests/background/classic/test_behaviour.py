"""What sets each method apart, the vote, and options that contradict each other."""

import numpy as np
import pytest

import edge
from edge.errors import InputError

SCENE = np.random.default_rng(0).integers(60, 120, (32, 40), np.uint8)


def shares(method, frames, **options):
    detector = edge.create_detector(method, **options)
    return [np.mean(detector.apply(frame) > 0) for frame in frames]


def patched(level):
    frame = SCENE.copy()
    frame[8:16, 8:18] = level
    return frame


def test_wallflower_predicts_a_flicker_and_sees_it_miss_a_beat():
    beats = [patched(150 + 30 * (-1) ** t) for t in range(151)]
    found = shares("wallflower", [*beats, beats[-1]])
    assert found[1] > 0
    assert not any(found[100:-1])
    assert found[-1] == 80 / SCENE.size


def test_wallflower_returns_to_its_backup_when_the_light_does():
    lit = SCENE + 100
    found = shares("wallflower", [SCENE, lit, lit, patched(250), patched(250)])
    # Had it taken the frame in which the light went off, the patch would be background.
    assert found == [0, 1, 0, 1, 80 / SCENE.size]


def test_lots_drops_a_patch_of_light_and_a_thing_at_rest():
    bright = SCENE + 70
    lamp = bright.copy()
    lamp[8:16, 8:18] = lamp[8:16, 8:18] * 1.3
    assert shares("running-average", [bright, lamp])[1] > 0
    assert shares("lots", [bright, lamp]) == [0, 0]
    assert shares("lots", [SCENE, patched(250), patched(250)]) == [0, 80 / SCENE.size, 0]


def test_lots_raises_its_threshold_for_a_while_when_the_light_jumps():
    faint = SCENE + 20
    faint[8:16, 8:18] += 20
    assert shares("lots", [SCENE, faint]) == [0, 0]
    assert shares("lots", [SCENE, np.where(faint - SCENE > 20, faint, SCENE)])[1] > 0


@pytest.mark.parametrize(
    "methods", [["sigma-delta", "mog2", "temporal-median"], ["frame-difference", "kalman", "vibe", "sacon"]]
)
def test_vote_is_the_strict_majority_of_its_voters(methods):
    options = {methods[1]: {"threshold": 30}}
    vote = edge.create_detector("vote", methods=methods, options=options)
    voters = [edge.create_detector(method, **options.get(method, {})) for method in methods]
    rng, seen = np.random.default_rng(0), set()
    for _ in range(20):
        frame = SCENE + rng.integers(0, 40, SCENE.shape, np.uint8)
        votes = sum(voter.apply(frame) // 255 for voter in voters)
        assert np.array_equal(vote.apply(frame), 255 * (2 * votes > len(voters)))
        seen |= set(votes.flat)
    assert seen >= {1, 2, 3}
    assert np.array_equal(
        vote.background(), np.sort([v.background() for v in voters], axis=0)[len(voters) // 2]
    )


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("running-average", {"alpha": 0}, "alpha = 0"),
        ("running-average", {"alpha": float("nan")}, "alpha = nan"),
        ("running-average", {"window": 8, "absorb_after": 8}, "absorb_after = 8 must be below window = 8"),
        ("gaussian-mixture", {"rate": "fast"}, "'weight' or 'density'"),
        ("temporal-median", {"samples": 50}, "must be odd"),
        ("wallflower", {"order": 50}, "order = 50 must be below history = 50"),
        ("mog2", {"history": 1}, "history = 1"),
        ("vote", {"methods": ["kde"]}, "at least 2"),
        ("vote", {"methods": ["kde", "vote"]}, "cannot include vote"),
        ("vote", {"methods": ["kde", "kalmann"]}, "Did you mean 'kalman'"),
        ("vote", {"options": {"w4": {}}}, "options for 'w4'"),
        ("vote", {"options": {"kde": {"threshold": 2}}}, "kde option threshold = 2"),
    ],
)
def test_bad_options_are_named(method, options, message):
    with pytest.raises(InputError, match=message):
        edge.create_detector(method, **options)
