"""Blobs, and how one is divided among the members of a group."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.light.edges import CELL
from edge.tracking import blobs, cells
from edge.tracking.boxes import Rect
from edge.tracking.template import Claim, Template, divide


def found_in(levels):
    """Takes the brightness of each cell, where 0 is the empty scene."""
    fill, blank = np.uint8(255) * (levels > 0), np.zeros_like(levels)
    luma = levels.repeat(CELL, 0).repeat(CELL, 1)
    lit = SimpleNamespace(picture=np.stack([luma, 0 * luma, 0 * luma]), edges=blank)
    frame = cells.Cells(fill, ~blank, np.stack([blank] * cells.PLANES[0].depth), lit, 0 * luma)
    count, labels = blobs.label(fill)
    return blobs.measure(frame, labels, count, 1), labels, frame


def components(mask):
    left = {(x, y) for y, x in np.argwhere(mask).tolist()}
    while left:
        group = [left.pop()]
        for x, y in group:
            touching = {(x + i, y + j) for i in (-1, 0, 1) for j in (-1, 0, 1)} & left
            left -= touching
            group += touching
        yield np.array(group)


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.integers(0, 2**32), st.integers(1, 12), st.integers(1, 13), st.floats(0, 1))
def test_blobs_are_the_connected_components(seed, rows, columns, share):
    mask = np.random.default_rng(seed).random((rows, columns)) < share
    expected = [
        (*CELL * group.min(0), *CELL * (group.max(0) + 1), CELL**2 * len(group), *group.sum(0))
        for group in components(mask)
    ]
    found, _, _ = found_in(np.uint8(mask))
    measured = [(*one.box, one.measures.pixels, one.measures.sum_x, one.measures.sum_y) for one in found]
    assert sorted(measured) == sorted(expected)


def test_only_the_largest_of_a_great_many_blobs_are_followed():
    levels = np.zeros((60, 80), np.uint8)
    levels[::2, ::2] = levels[51:, 71:] = 1
    found, _, _ = found_in(levels)
    assert len(found) == blobs.MAX_BLOBS
    assert max(blob.measures.cells for blob in found) > 81


@pytest.mark.parametrize("left", [6, 8, 10, 12])
@pytest.mark.parametrize("error", [-1, 0, 1])
def test_a_walker_in_front_of_a_sitter_is_given_their_own_cells(left, error):
    """`error` is how many cells the walker is from where they were expected."""
    levels = np.zeros((20, 30), np.uint8)
    levels[8:16, 9:15], levels[3:18, 1:5] = 60, 200
    found, labels, frame = found_in(levels)
    walker, sitter = (Template.of([blob], blob.box, labels, frame) for blob in found)
    walker = walker.shifted(CELL * (left + error - 1))

    levels[3:18, 1:5], levels[3:18, left : left + 4] = 0, 200
    (both,), labels, frame = found_in(levels)
    divide(both, [Claim(sitter, sitter.box, False), Claim(walker, walker.box, True)], labels, 2, frame)
    assert np.array_equal(labels, 2 * (levels == 60) + 3 * (levels == 200))


def test_two_who_look_alike_are_divided_by_place_and_other_blobs_are_left_alone():
    levels = np.zeros((12, 20), np.uint8)
    levels[2:10, 2:14], levels[2:5, 6:10], levels[2, 7:9] = 90, 0, 90
    (pair, speck), labels, frame = found_in(levels)
    places = Rect(8, 8, 32, 40), Rect(32, 8, 56, 40)
    divide(
        pair, [Claim(Template.of([pair], box, labels, frame), box, False) for box in places], labels, 3, frame
    )
    assert (labels[5:10, 2:8] == 3).all() and (labels[5:10, 8:14] == 4).all()
    assert (labels[2, 7:9] == speck.label).all()
