"""A vote over 5x5 pixels. On a mask it is a median filter, at a tenth of the cost of a general one."""

from edge.frame import Bytes
from edge.kernels.jit import inline, row_kernel
from edge.kernels.lanes import at_least, both, either, plus
from edge.kernels.planes import Band
from edge.kernels.vectors import WIDTH, Span, anywhere, beside, filled, load, store, sweep

REACH = 2
MARGIN = 2 * REACH
HALF = 38
"""Just over half of the 75 points that 25 pixels can give."""
_STRIP = 16
"""Rows that vote together, and only in the columns where they have points."""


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


@inline
def _has_points(rows: Bytes, start: int) -> bool:
    at, found = (start, WIDTH), filled(0)
    for y in range(len(rows)):
        found = either(found, load(rows[y], at))
    return bool(anywhere(found))


@inline
def _extent(rows: Bytes) -> tuple[int, int]:
    """Columns outside which these rows have no points."""
    left, right = 0, rows.shape[1]
    while left < right and right >= WIDTH and not _has_points(rows, min(left, right - WIDTH)):
        left += WIDTH
    while left + WIDTH <= right and not _has_points(rows, right - WIDTH):
        right -= WIDTH
    return left, right


@inline
def _vote_in_row(points: Bytes, y: int, start: int, needed: int, sums: Bytes, out: Bytes) -> None:
    last, count = len(points) - 1, len(out)
    a, b, c = points[max(y - 2, 0), start:], points[max(y - 1, 0), start:], points[y, start:]
    d, e = points[min(y + 1, last), start:], points[min(y + 2, last), start:]
    _sum_down(count, (a, b, c, d, e), sums)
    sums[0] = sums[1] = sums[2]
    sums[count + 2] = sums[count + 3] = sums[count + 1]
    _sum_across(count, sums, needed, out)


@row_kernel
def vote(points: Bytes, needed: int, sums: Bytes, mask: Bytes, band: Band) -> None:
    """Write where the points around a pixel reach `needed`, repeating the border.

    A pixel gives 0 to 3 points, and 255 counts as 3. `sums` is scratch for the columns and MARGIN more.
    """
    columns = points.shape[1]
    for top in range(band[0], band[1], _STRIP):
        bottom = min(top + _STRIP, band[1])
        strip = mask[top:bottom].reshape(-1)
        for i in range(strip.size):
            strip[i] = 0
        left, right = _extent(points[max(top - REACH, 0) : bottom + REACH])
        # Never less than a whole vector, which would be slower.
        start = max(min(left - REACH, columns - WIDTH), 0)
        stop = min(max(right + REACH, start + WIDTH), columns)
        for y in range(top, bottom if left < right else top):
            _vote_in_row(points, y, start, needed, sums, mask[y, start:stop])
