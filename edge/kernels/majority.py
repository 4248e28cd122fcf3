"""A vote over 5x5 pixels. On a mask it is a median filter, at a tenth of the cost of a general one."""

from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import at_least, both, plus

MARGIN = 4
HALF = 38
"""Just over half of the 75 points that 25 pixels can give."""


@row_kernel
def vote(points: Bytes, needed: int, sums: Bytes, mask: Bytes) -> None:
    """Write where the points around a pixel reach `needed`, repeating the border.

    A pixel gives 0 to 3 points, and 255 counts as 3. `sums` is scratch for the columns and MARGIN more.
    """
    rows, columns = points.shape
    for y in range(rows):
        a, b, c = points[max(y - 2, 0)], points[max(y - 1, 0)], points[y]
        d, e, out = points[min(y + 1, rows - 1)], points[min(y + 2, rows - 1)], mask[y]
        for x in range(columns):
            sums[x + 2] = both(a[x], 3) + both(b[x], 3) + both(c[x], 3) + both(d[x], 3) + both(e[x], 3)
        sums[0] = sums[1] = sums[2]
        sums[columns + 2] = sums[columns + 3] = sums[columns + 1]
        for x in range(columns):
            total = plus(plus(plus(sums[x], sums[x + 1]), plus(sums[x + 2], sums[x + 3])), sums[x + 4])
            out[x] = at_least(total, needed)
