import numpy as np

from edge.kernels.planes import Plane, allocate


def test_planes_are_apart_and_each_begins_on_a_cache_line_of_its_own():
    planes = allocate([Plane("a", depth=3), Plane("b", np.int64, cell=4), Plane("c", np.float32)], 64, 64)
    assert [plane.shape for plane in planes] == [(3, 64, 64), (1, 16, 16), (1, 64, 64)]
    for plane in planes:
        assert plane.flags.carray
        assert plane.ctypes.data % 64 == 0
        assert not plane.any()
        plane.fill(-1 if plane.itemsize > 1 else 255)
    assert len({plane.ctypes.data % 4096 for plane in planes}) == 3
