"""A vote over 5x5 pixels. On a mask it is a median filter, at a tenth of the cost of a general one."""

from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import at_least, both, plus
from edge.kernels.vectors import Span, beside, load, store, sweep

MARGIN = 4
HALF = 38
"""Just over half of the 75 points that 25 pixels can give."""


@sweep
def _sum_down(at: Span, rows: tuple[Bytes, ...], sums: Bytes) -> None:
    total = both(load(rows[0], at), 3)
    for k in range(1, 5):
        total = plus(total, both(load(rows[k], at), 3))
    store(sums, beside(at, 2), total)


@sweep
def _sum_across(at: Span, sums: Bytes, needed: int, out: Bytes) -> None:
    total = load(sums, at)
    for k in range(1, 5):
        total = plus(total, load(sums, beside(at, k)))
    store(out, at, at_least(total, needed))


@row_kernel
def vote(points: Bytes, needed: int, sums: Bytes, mask: Bytes) -> None:
    """Write where the points around a pixel reach `needed`, repeating the border.

    A pixel gives 0 to 3 points, and 255 counts as 3. `sums` is scratch for the columns and MARGIN more.
    """
    rows, columns = points.shape
    for y in range(rows):
        a, b, c = points[max(y - 2, 0)], points[max(y - 1, 0)], points[y]
        d, e = points[min(y + 1, rows - 1)], points[min(y + 2, rows - 1)]
        _sum_down(columns, (a, b, c, d, e), sums)
        sums[0] = sums[1] = sums[2]
        sums[columns + 2] = sums[columns + 3] = sums[columns + 1]
        _sum_across(columns, sums, needed, mask[y])
