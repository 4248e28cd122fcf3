import numpy as np
import pytest

from edge.evaluation.measures import HIGHER_IS_BETTER, Counts, average, average_ranks


def test_counts_equal_a_plain_count():
    chance = np.random.default_rng(0)
    truth = chance.choice(np.uint8([0, 50, 85, 170, 255]), (37, 53))
    mask, roi = chance.choice(np.uint8([0, 255]), (2, 37, 53))
    counts = Counts()
    counts.add(truth, mask, roi)
    pairs = list(zip(truth[roi > 0].tolist(), mask[roi > 0].tolist(), strict=True))
    assert counts == Counts(
        tp=pairs.count((255, 255)),
        fp=pairs.count((0, 255)) + pairs.count((50, 255)),
        fn=pairs.count((255, 0)),
        tn=pairs.count((0, 0)) + pairs.count((50, 0)),
        shadow=pairs.count((50, 0)) + pairs.count((50, 255)),
        shadow_fp=pairs.count((50, 255)),
    )


def test_the_measures():
    assert Counts(tp=30, fp=20, fn=10, tn=140, shadow=8, shadow_fp=2).measures() == pytest.approx(
        {
            "recall": 0.75,
            "specificity": 0.875,
            "fpr": 0.125,
            "fnr": 0.25,
            "pwc": 15,
            "precision": 0.6,
            "f_measure": 2 / 3,
            "shadow_fpr": 0.25,
        }
    )


def test_finding_nothing_scores_zero_but_nothing_to_find_is_left_out():
    blind, empty, perfect = (Counts(tn=9, **more).measures() for more in ({"fn": 5}, {}, {"tp": 5}))
    assert (blind["precision"], blind["f_measure"]) == (0, 0)
    assert (empty["precision"], empty["f_measure"], empty["fpr"]) == (None, None, 0)
    mean = average([blind, empty, perfect])
    assert (mean["f_measure"], mean["shadow_fpr"]) == (0.5, None)


def test_ranks_are_averaged_over_measures_and_categories_and_shared_by_equals():
    def row(merit):
        return {name: merit if higher else -merit for name, higher in HIGHER_IS_BETTER.items()}

    methods = {
        "a": {"x": row(3), "y": row(1)},
        "b": {"x": row(2), "y": row(1)},
        "c": {"x": {**row(1), "fpr": -9}, "y": row(2)},
    }
    expected = {"a": (8 / 7 + 2.5) / 2, "b": (15 / 7 + 2.5) / 2, "c": (19 / 7 + 1) / 2}
    assert average_ranks(methods) == pytest.approx(expected)
