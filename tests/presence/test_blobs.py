import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.presence import blobs
from edge.presence.cells import Cells
from edge.presence.kalman import Kalman


def cells_of(fill):
    return Cells(fill, np.full_like(fill, 255), np.zeros_like(fill), np.zeros((8, *fill.shape), np.uint8))


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.integers(0, 2**32), st.integers(1, 13), st.integers(1, 13), st.floats(0, 1))
def test_blobs_are_the_connected_components(seed, rows, columns, share):
    fill = np.uint8(255) * (np.random.default_rng(seed).random((rows, columns)) < share)
    _, _, stats, _ = cv2.connectedComponentsWithStats(fill, connectivity=8)
    expected = sorted(
        (4 * x, 4 * y, 4 * (x + w), 4 * (y + h), area) for x, y, w, h, area in stats[1:].tolist()
    )
    assert (
        sorted((*blob.box, blob.evidence.cells) for blob in blobs.find(cells_of(fill), 1).blobs) == expected
    )


def test_only_the_largest_of_a_great_many_blobs_are_followed():
    fill = np.zeros((60, 80), np.uint8)
    fill[::2, ::2] = fill[51:, 71:] = 255
    found = blobs.find(cells_of(fill), 1).blobs
    assert len(found) == blobs.MAX_BLOBS
    assert found[0].evidence.cells > 81


def test_the_filter_learns_a_steady_speed():
    kalman = Kalman(0, 0)
    for step in range(1, 15):
        kalman.predict(0.1)
        kalman.correct(5 * step, -2 * step)
    assert (round(kalman.vx), round(kalman.vy)) == (50, -20)
