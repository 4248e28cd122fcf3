"""Kernels that find where small patches went, and the one camera movement that most of them agree on.

Patches are compared after removing their mean and contrast, so light does not move them. A patch on a
straight edge can tell movement only across that edge. Bare rooms offer little else, so each patch
carries a `grip`: the symmetric matrix (xx, xy, yy) that says in which directions it can be believed.
"""

import math

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import inline, kernel
from edge.pantilt.pose.geometry import Floats

Singles = NDArray[np.float32]

ALIKE = 0.75
"""The correlation from which two patches show the same thing."""
OUTSIDE = -2.0
"""In place of a correlation, for a patch that is not in the picture."""
EDGE_RATIO = 0.1
"""Along an edge, gradients weaker than this share of those across it are noise."""
ITERATIONS = 6
GUESSES = 32


@inline
def _dot(one: Singles, other: Singles) -> float:
    # Four sums, because the compiler may not reorder one, and would wait for each addition.
    a = b = c = d = np.float32(0)
    for i in range(0, len(one), 4):
        a += one[i] * other[i]
        b += one[i + 1] * other[i + 1]
        c += one[i + 2] * other[i + 2]
        d += one[i + 3] * other[i + 3]
    return float(a + b + c + d)


@inline
def _remove(values: Singles, direction: Singles) -> None:
    """Take out the part of `values` that lies along a unit vector."""
    part = np.float32(_dot(values, direction))
    for i in range(len(values)):
        values[i] -= part * direction[i]


@kernel
def describe(image: Bytes, corners: NDArray[np.int32], side: int) -> tuple[Singles, Floats]:
    """For each square patch of even side, return three filters and its grip.

    Applied to another patch of unit contrast, the filters give the correlation with this one, and how far
    right and down of this one it was cut. Patches must keep one pixel from the border.
    """
    count, area = len(corners), side * side
    filters, grips = np.empty((count, 3, area), np.float32), np.empty((count, 3))
    level = np.full(area, 1 / side, np.float32)
    for n in range(count):
        shape, gx, gy = filters[n, 0], filters[n, 1], filters[n, 2]
        for row in range(side):
            for column in range(side):
                x, y, i = corners[n, 0] + column, corners[n, 1] + row, row * side + column
                shape[i] = image[y, x]
                gx[i] = np.float32(image[y, x + 1]) - np.float32(image[y, x - 1])
                gy[i] = np.float32(image[y + 1, x]) - np.float32(image[y - 1, x])
        _remove(shape, level)
        contrast = math.sqrt(_dot(shape, shape)) + 1e-3
        for i in range(area):
            shape[i] *= np.float32(1 / contrast)
        for gradient in (gx, gy):
            _remove(gradient, level)
            _remove(gradient, shape)
        xx, xy, yy = _dot(gx, gx), _dot(gx, gy), _dot(gy, gy)
        spread, angle = math.hypot((xx - yy) / 2, xy), math.atan2(2 * xy, xx - yy) / 2
        strong, weak = (xx + yy) / 2 + spread + 1e-3, (xx + yy) / 2 - spread
        cos, sin = math.cos(angle), math.sin(angle)
        along = min(1.0, 2 * weak / strong) if weak > EDGE_RATIO * strong else 0.0
        grips[n, 0], grips[n, 1] = cos * cos + along * sin * sin, (1 - along) * cos * sin
        grips[n, 2] = sin * sin + along * cos * cos
        first, second = 2 * contrast / strong, 2 * contrast / weak if along else 0.0
        for i in range(area):
            u, v = (cos * gx[i] + sin * gy[i]) * first, (cos * gy[i] - sin * gx[i]) * second
            gx[i], gy[i] = cos * u - sin * v, sin * u + cos * v
    return filters, grips


@inline
def _compare(filters: Singles, patch: Singles, total: float) -> tuple[float, float, float, float]:
    """Return the correlation, the offset in x and y, and the patch's contrast."""
    mean = np.float32(total / len(patch))
    for i in range(len(patch)):
        patch[i] -= mean
    contrast = math.sqrt(_dot(patch, patch)) + 1e-3
    likeness, dx, dy = _dot(filters[0], patch), _dot(filters[1], patch), _dot(filters[2], patch)
    return likeness / contrast, dx / contrast, dy / contrast, contrast


@kernel
def track(filters: Singles, image: Bytes, expected: Floats) -> Floats:
    """Look for each patch near where it is expected. Return its shift in x and y, and its correlation.

    `expected` is (3, n, 2), in array indices: the patch's centre, and the points one of its pixels right
    of and below that, which say how it is turned and stretched.
    """
    count, side = len(filters), round(math.sqrt(filters.shape[2]))
    half, found, patch = (side - 1) / 2, np.zeros((count, 3)), np.empty(side * side, np.float32)
    pixels, stride = image.ravel(), np.uint32(image.shape[1])
    for n in range(count):
        x, y = x0, y0 = expected[0, n, 0], expected[0, n, 1]
        ax, ay = expected[1, n, 0] - x, expected[1, n, 1] - y
        bx, by = expected[2, n, 0] - x, expected[2, n, 1] - y
        wide, high = half * (abs(ax) + abs(bx)) + 0.01, half * (abs(ay) + abs(by)) + 0.01
        found[n, 2] = OUTSIDE
        for _ in range(ITERATIONS):
            if not (wide <= x < image.shape[1] - 1 - wide and high <= y < image.shape[0] - 1 - high):
                found[n, 2] = min(found[n, 2], 0.0)
                break
            total = 0
            for row in range(side):
                # Sixteen binary places, of which eight weigh the neighbours.
                u = int((x - half * ax + (row - half) * bx) * 65536)
                v = int((y - half * ay + (row - half) * by) * 65536)
                du, dv = int(ax * 65536), int(ay * 65536)
                for column in range(side):
                    at = np.uint32((v >> 16) * stride + (u >> 16))
                    below, right, down = np.uint32(at + stride), (u >> 8) & 255, (v >> 8) & 255
                    upper = pixels[at] * (256 - right) + pixels[np.uint32(at + 1)] * right
                    lower = pixels[below] * (256 - right) + pixels[np.uint32(below + 1)] * right
                    value = (upper * (256 - down) + lower * down) >> 8
                    patch[np.uint32(row * side + column)] = value
                    total += value
                    u, v = u + du, v + dv
            found[n, 2], dx, dy, _contrast = _compare(filters[n], patch, total)
            x, y = x - dx * ax - dy * bx, y - dx * ay - dy * by
            if dx * dx + dy * dy < 0.01:
                break
        found[n, 0], found[n, 1] = x - x0, y - y0
    return found


@inline
def _pair(pixels: Bytes, at: int) -> int:
    # Unsigned, which spares each index the test for counting from the end.
    return int(np.int64(pixels[np.uint64(at)]) + pixels[np.uint64(at + 1)])


@kernel
def stayed(
    filters: Singles, corners: NDArray[np.int32], image: Bytes, limit: float, still: NDArray[np.bool_]
) -> float:
    """Mark the patches, described at half size, that are within `limit` of their place in a full-size image.

    Returns the sum of their contrasts there. This is all the work that a camera at rest needs.
    """
    side = round(math.sqrt(filters.shape[2]))
    pixels, patch, contrasts = image.ravel(), np.empty(side * side, np.float32), 0.0
    for n in range(len(filters)):
        left, top, total = 2 * corners[n, 0], 2 * corners[n, 1], 0
        for row in range(side):
            upper = (top + 2 * row) * image.shape[1] + left
            lower = upper + image.shape[1]
            for column in range(side):
                value = _pair(pixels, upper + 2 * column) + _pair(pixels, lower + 2 * column)
                patch[np.uint64(row * side + column)] = value
                total += value
        likeness, dx, dy, contrast = _compare(filters[n], patch, total)
        still[n] = likeness > ALIKE and dx * dx + dy * dy < limit * limit
        contrasts += contrast
    return contrasts


@kernel
def least_share(grips: Floats, chosen: NDArray[np.bool_], among: NDArray[np.bool_]) -> float:
    """The chosen patches' share of the grip, in the direction where it is least.

    Horizontal edges agree with any pan, so counting patches would not do.
    """
    least = 1.0
    for xx, xy, yy in ((1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.5, 1.0, 0.5), (0.5, -1.0, 0.5)):
        part, whole = 0.0, 0.5
        for n in range(len(grips)):
            if among[n]:
                grip = xx * grips[n, 0] + xy * grips[n, 1] + yy * grips[n, 2]
                whole += grip
                part += grip * chosen[n]
        least = min(least, part / whole)
    return least


@kernel
def _solve(normals: Floats, weights: Floats, stiffness: Floats, step: Floats) -> None:
    """Weighted least squares over the patches' (4, 5) normal equations, by Gauss-Jordan elimination."""
    system = np.zeros((4, 5))
    for n in range(len(weights)):
        if weights[n]:
            for i in range(4):
                for j in range(5):
                    system[i, j] += weights[n] * normals[n, i, j]
    for i in range(4):
        system[i, i] += stiffness[i]
    for i in range(4):
        for other in range(4):
            if other != i:
                factor = system[other, i] / system[i, i]
                for j in range(5):
                    system[other, j] -= factor * system[i, j]
    for i in range(4):
        step[i] = system[i, 4] / system[i, i]


@kernel
def _miss(flows: Floats, found: Floats, grips: Floats, step: Floats, slack: Floats, misses: Floats) -> float:
    """Write each patch's squared distance from where `step` puts it, in slacks. Return their capped sum."""
    cost = 0.0
    for n in range(len(found)):
        dx, dy = found[n, 0], found[n, 1]
        for i in range(4):
            dx, dy = dx - flows[n, 0, i] * step[i], dy - flows[n, 1, i] * step[i]
        miss = (grips[n, 0] * dx * dx + 2 * grips[n, 1] * dx * dy + grips[n, 2] * dy * dy) / slack[n] ** 2
        misses[n] = miss if found[n, 2] > ALIKE else np.inf
        cost += min(misses[n], 1.0)
    return cost


@kernel
def agree(
    offsets: Floats, found: Floats, grips: Floats, slack: Floats, stiffness: Floats
) -> tuple[Floats, Floats]:
    """Return the step (tilt, pan, roll, zoom) that explains most shifts, and each patch's squared miss.

    `offsets` are from the picture's centre in focal lengths; the step is in radians times the focal length.
    Steps drawn from three patches at a time compete, so that a large moving thing is outvoted rather than
    averaged in. `stiffness` holds each part of the step at zero where the patches say nothing.
    """
    count = len(found)
    flows, normals = np.empty((count, 2, 4)), np.empty((count, 4, 5))
    usable, usable_count = np.empty(count, np.int64), 0
    for n in range(count):
        x, y, flow = offsets[n, 0], offsets[n, 1], flows[n]
        flow[0, 0], flow[0, 1], flow[0, 2], flow[0, 3] = x * y, -1 - x * x, y, x
        flow[1, 0], flow[1, 1], flow[1, 2], flow[1, 3] = 1 + y * y, -x * y, -x, y
        for i in range(4):
            u = grips[n, 0] * flow[0, i] + grips[n, 1] * flow[1, i]
            v = grips[n, 1] * flow[0, i] + grips[n, 2] * flow[1, i]
            for j in range(4):
                normals[n, i, j] = u * flow[0, j] + v * flow[1, j]
            normals[n, i, 4] = u * found[n, 0] + v * found[n, 1]
        if found[n, 2] > ALIKE:
            usable[usable_count] = n
            usable_count += 1
    best, step, weights, misses = np.zeros(4), np.zeros(4), np.zeros(count), np.empty(count)
    least, chance = _miss(flows, found, grips, best, slack, misses), 1
    for _ in range(GUESSES if usable_count >= 3 else 0):
        weights[:] = 0
        for _pick in range(3):
            chance = chance * 48271 % 2147483647
            weights[usable[chance % usable_count]] = 1
        _solve(normals, weights, stiffness, step)
        cost = _miss(flows, found, grips, step, slack, misses)
        if cost < least:
            least, best, step = cost, step, best
    for _ in range(4):
        _miss(flows, found, grips, best, slack, misses)
        for n in range(count):
            # Tukey's weight, and more of it for a closer likeness.
            weights[n] = max(0.0, 1 - misses[n] / 2) ** 2 * 0.02 / (1.02 - min(found[n, 2], 1.0))
        _solve(normals, weights, stiffness, best)
    _miss(flows, found, grips, best, slack, misses)
    return best, misses
