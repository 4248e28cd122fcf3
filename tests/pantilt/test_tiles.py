"""The tiled mosaic behaves as one large array would."""

import numpy as np
import pytest

from edge.kernels.planes import Plane
from edge.pantilt.mosaic.tiles import Mosaic, Region

PLANES = (
    Plane("samples", depth=3),
    Plane("time", np.uint32, cell=4, carried=True),
    Plane("gain", np.float32, 2, 8),
)


@pytest.mark.parametrize("turn", [0, 256])
def test_any_walk_of_the_window_keeps_every_value(turn):
    chance, width = np.random.default_rng(0), turn or 2048
    whole = [
        np.zeros((plane.depth, 2048 // plane.cell, width // plane.cell), plane.dtype) for plane in PLANES
    ]
    mosaic = Mosaic(Region(0, 0, 96, 72), turn)
    mosaic.declare("owner", PLANES)
    for _ in range(300):
        left, top = (
            np.array(mosaic.rect[:2]) + 8 * chance.integers(-3, 4, 2) * chance.choice([1, 1, 5])
        ).tolist()
        rows, columns = (
            mosaic.rect.shape if chance.random() < 0.8 else (8 * chance.integers(1, 16, 2)).tolist()
        )
        mosaic.move(Region(left, top, left + columns, top + rows))
        for plane, array, truth in zip(PLANES, mosaic.planes("owner"), whole, strict=True):
            ys = np.arange(top // plane.cell, (top + rows) // plane.cell) % truth.shape[1]
            xs = np.arange(left // plane.cell, (left + columns) // plane.cell) % truth.shape[2]
            assert array.flags.c_contiguous
            assert np.array_equal(array, truth[:, ys[:, None], xs])
            array[:] = truth[:, ys[:, None], xs] = chance.integers(0, 255, array.shape)


def test_the_oldest_plain_ground_gives_way_and_its_uncarried_planes_first():
    mosaic = Mosaic(Region(0, 0, 64, 64))
    mosaic.declare("owner", PLANES)
    window_only = mosaic.nbytes
    for column in range(1, 5):
        for array in mosaic.planes("owner"):
            array[:] = 1
        mosaic.move(Region.of_tile((column, 0)))

    def kept():
        return {column: len(tile.arrays) for (column, _), tile in mosaic.tiles.items()}

    mosaic.trim(mosaic.nbytes - 1, precious={(0, 0)})
    assert kept() == {0: 3, 1: 1, 2: 3, 3: 3}
    mosaic.trim(window_only + 2 * 16 * 16 * 4, precious={(0, 0)})
    assert kept() == {0: 1, 3: 1}
    mosaic.declare("owner", PLANES)
    assert mosaic.nbytes == window_only
