import cv2
import numpy as np

from edge.background.colour import split


def test_agrees_with_opencv_to_one_level_and_keeps_greys_exact():
    levels = np.arange(0, 256, 5, dtype=np.uint8)
    bgr = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(-1, 1, 3)
    planes = np.empty((3, len(bgr)), np.uint8)
    split(bgr.ravel(), *planes)
    expected = cv2.cvtColor(bgr, cv2.COLOR_BGR2YCrCb)[:, 0, [0, 2, 1]].T
    assert abs(planes.astype(int) - expected).max() <= 1
    grey = np.ptp(bgr[:, 0], axis=1) == 0
    assert np.array_equal(planes[0, grey], levels)
    assert (planes[1:, grey] == 128).all()
