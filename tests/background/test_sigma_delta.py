import numpy as np
import pytest

import edge
from edge.background import create_model
from tests.support import references
from tests.support.twins import assert_twins

VARIANTS = ["plain", "conditional", "zipfian"]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(
    ("amplification", "low", "high"), [(2, 15, 255), (1, 1, 40), (3, 2, 255), (4, 120, 135)]
)
def test_equals_the_reference(variant, amplification, low, high):
    options = {"variant": variant, "amplification": amplification, "min_spread": low, "max_spread": high}
    assert_twins(create_model("sigma-delta", **options), references.SigmaDelta(**options), amplification)


def test_equals_the_reference_over_several_runs_of_pixels():
    assert_twins(create_model("sigma-delta"), references.SigmaDelta(), 0, shapes=[(67, 125)], frames=5)


@pytest.mark.parametrize(("variant", "moved"), [("plain", 32), ("conditional", 0), ("zipfian", 1)])
def test_how_far_each_variant_follows_a_change_in_32_frames(variant, moved):
    detector = edge.create_detector("sigma-delta", variant=variant, min_spread=9, max_spread=9)
    detector.apply(np.zeros((4, 4), np.uint8))
    for _ in range(32):
        assert detector.apply(np.full((4, 4), 200, np.uint8)).all()
    assert (detector.background() == moved).all()
