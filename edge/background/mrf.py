"""Refines any method's mask with a Markov random field on superpixels (after Schick et al. 2012).

The picture is cut into superpixels by SLIC. Each leans towards foreground by the share of it that the
mask covers, and neighbours pull each other towards one label, the harder the more alike their colours are.
So a hole in a coat is filled, and a speck on a wall is dropped.

Chosen here: mean-field inference in place of a graph cut. It gives probabilities, so cuts of several
sizes can be averaged, and no single superpixel that straddles an outline decides it.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import kernel

Labels = NDArray[np.int32]
Floats = NDArray[np.float32]

_SIDES = (4, 8, 16)
"""Of the superpixels, in pixels."""
_COMPACTNESS = 12.0
"""The difference in colour that weighs as much as a superpixel's side in distance."""
_EVEN_SHARE = 0.395
"""The share at which a superpixel leans neither way. Methods miss more of an object than they add."""
_LEANING = 3.0
_PULL = 16.0
_ALIKE = 4.0
"""The difference in colour, in levels, at which the pull has fallen to half."""
_OWN = 0.375
"""The weight of the mask itself around a pixel, which saves what is thinner than a superpixel."""
_CUT_ROUNDS = 3
_FIELD_ROUNDS = 10


def refine(mask: Bytes, picture: Bytes) -> Bytes:
    """Return a new mask. `picture` is (3, rows, columns) of Y, U and V."""
    refined = np.zeros_like(mask)
    for near in _regions(mask):
        found, colours = mask[near].copy(), picture[:, near[0], near[1]].astype(np.float32, order="C")
        belief = cv2.blur(found, (3, 3)) * np.float32(_OWN / 255)
        for side in _SIDES:
            labels, centres = _superpixels(colours, side)
            belief += (_infer(labels, centres, found, side) * ((1 - _OWN) / len(_SIDES))).take(labels)
        refined[near][belief > 0.5] = 255
    return refined


def _regions(mask: Bytes) -> Iterator[tuple[slice, slice]]:
    """The surroundings of each shape, so that the cost follows the foreground. A lone speck has no chance."""
    solid = cv2.threshold(cv2.blur(mask, (3, 3)), 255 / 2, 255, cv2.THRESH_BINARY)[1]
    around = cv2.dilate(solid, np.ones((2 * max(_SIDES) + 1,) * 2, np.uint8))
    for outline in cv2.findContours(around, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        # On one grid, the cut of a still picture stays the same from frame to frame.
        yield slice(top - top % max(_SIDES), top + height), slice(left - left % max(_SIDES), left + width)


def warm_up() -> None:
    refine(np.full((8, 8), 255, np.uint8), np.zeros((3, 8, 8), np.uint8))


@kernel
def _superpixels(colours: Floats, side: int) -> tuple[Labels, Floats]:
    """SLIC, from a grid of squares. Returns each pixel's superpixel, and their centres."""
    _, rows, columns = colours.shape
    down, across = -(-rows // side), -(-columns // side)
    labels = np.empty((rows, columns), np.int32)
    for y in range(rows):
        labels[y] = y // side * across + np.arange(columns) // side
    for _ in range(_CUT_ROUNDS):
        _assign(colours, _centres(colours, labels, down * across), side, labels)
    return labels, _centres(colours, labels, down * across)


@kernel
def _centres(colours: Floats, labels: Labels, count: int) -> Floats:
    """Each superpixel's mean Y, U, V, row and column, and then its area."""
    sums = np.zeros((count, 6), np.float32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            label = labels[y, x]
            for channel in range(3):
                sums[label, channel] += colours[channel, y, x]
            sums[label, 3] += y
            sums[label, 4] += x
            sums[label, 5] += 1
    for label in range(count):
        for part in range(5):
            sums[label, part] /= max(sums[label, 5], 1)
    return sums


@kernel
def _assign(colours: Floats, centres: Floats, side: int, labels: Labels) -> None:
    """Give each pixel to the nearest centre, in colour and place, of those within a side of it."""
    rows, columns = labels.shape
    nearest = np.full((rows, columns), np.inf, np.float32)
    weight = np.float32((_COMPACTNESS / side) ** 2)
    for label in range(len(centres)):
        luma, u, v, row, column, area = centres[label]
        if not area:
            continue
        for y in range(max(int(row) - side + 1, 0), min(int(row) + side + 1, rows)):
            for x in range(max(int(column) - side + 1, 0), min(int(column) + side + 1, columns)):
                # An unsigned index spares the test for a negative one.
                at = np.uint32(x)
                distance = weight * ((np.float32(y) - row) ** 2 + (np.float32(x) - column) ** 2)
                distance += (colours[0, y, at] - luma) ** 2
                distance += (colours[1, y, at] - u) ** 2 + (colours[2, y, at] - v) ** 2
                closer = distance < nearest[y, at]
                labels[y, at] = label if closer else labels[y, at]
                nearest[y, at] = distance if closer else nearest[y, at]


@kernel
def _borders(labels: Labels) -> Labels:
    """The two superpixels of every pair of adjacent pixels that are not in the same one."""
    rows, columns = labels.shape
    pairs, count = np.empty((2 * labels.size + 1, 2), np.int32), 0
    for y in range(rows):
        for x in range(columns):
            for other in (labels[y, min(x + 1, columns - 1)], labels[min(y + 1, rows - 1), x]):
                pairs[count, 0], pairs[count, 1] = labels[y, x], other
                count += other != labels[y, x]
    return pairs[:count]


@kernel
def _infer(labels: Labels, centres: Floats, mask: Bytes, side: int) -> Floats:
    """Each superpixel's probability of being foreground."""
    covered = np.zeros(len(centres), np.float32)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            covered[labels[y, x]] += mask[y, x] != 0
    leaning = _LEANING * (covered - _EVEN_SHARE * centres[:, 5]) / side**2
    pairs = _borders(labels)
    pulls = np.empty(len(pairs), np.float32)
    for n in range(len(pairs)):
        unlike = 0.0
        for channel in range(3):
            unlike += (centres[pairs[n, 0], channel] - centres[pairs[n, 1], channel]) ** 2
        pulls[n] = _PULL / (4 * side) / (1 + unlike / _ALIKE**2)
    # A spin runs from -1, surely background, to 1.
    spins = np.tanh(leaning / 2)
    for _ in range(_FIELD_ROUNDS):
        field = leaning.copy()
        for n in range(len(pairs)):
            field[pairs[n, 0]] += pulls[n] * spins[pairs[n, 1]]
            field[pairs[n, 1]] += pulls[n] * spins[pairs[n, 0]]
        spins = np.tanh(field / 2)
    probabilities: Floats = ((1 + spins) / 2).astype(np.float32)
    return probabilities
