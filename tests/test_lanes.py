import numba
import numpy as np
import pytest

from edge.kernels import lanes

A, B = np.indices((256, 256)).reshape(2, -1)
PLAIN = {
    "least": np.minimum(A, B),
    "most": np.maximum(A, B),
    "plus": np.minimum(A + B, 255),
    "minus": np.maximum(A - B, 0),
    "both": A & B,
    "either": A | B,
    "unless": A & ~B,
    "below": 255 * (A < B),
    "at_least": 255 * (A >= B),
    "mean": (A + B + 1) // 2,
    "distance": abs(A - B),
}


def over_all_pairs(operation):
    @numba.njit
    def apply(a, b, out):
        for x in range(out.size):
            out[x] = operation(a[x], b[x])

    out = np.empty_like(A)
    apply(A, B, out)
    return out


@pytest.mark.parametrize("name", PLAIN)
def test_an_operation_is_exact_for_every_pair_of_bytes(name):
    assert np.array_equal(over_all_pairs(getattr(lanes, name)), PLAIN[name])


def test_towards_never_overshoots():
    moved = over_all_pairs(numba.njit(lambda a, b: lanes.towards(a, b, 3)))
    assert np.array_equal(moved, A + np.clip(B - A, -3, 3))


def test_scramble_is_splitmix64():
    # The generator's published first outputs for the seed 1234567.
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [lanes.scramble(1234567, count) for count in range(3)] == [bits >> 2 for bits in published]
