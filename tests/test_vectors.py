import operator

import numba
import numpy as np
import pytest

from edge.kernels import lanes
from edge.kernels.vectors import WIDTH, anywhere, filled, load, store, stretching, sweep, sweep_once
from edge.kernels.words import clipped, widened
from tests.test_lanes import PLAIN, A, B


def swept(body, sweeping=sweep):
    cover = sweeping(body)
    return numba.njit(lambda count, *arguments: cover(count, *arguments))


@pytest.mark.parametrize("name", PLAIN)
def test_an_operation_on_vectors_is_exact_for_every_pair_of_bytes(name):
    operation, out = getattr(lanes, name), np.empty(A.size, np.uint8)
    apply = swept(lambda at, a, b, out: store(out, at, operation(load(a, at), load(b, at))))
    apply(out.size, A.astype(np.uint8), B.astype(np.uint8), out)
    assert np.array_equal(out, PLAIN[name])


@pytest.mark.parametrize(("cover", "step"), [(sweep, lanes.most), (sweep_once, lanes.plus)])
def test_a_sweep_covers_its_pixels_and_no_others(cover, step):
    add = swept(lambda at, a, out: store(out, at, step(load(a, at), load(out, at))), cover)
    source = np.arange(1, 200, dtype=np.uint8)
    for count in range(3 * WIDTH):
        out = np.zeros_like(source)
        add(count, source, out)
        assert np.array_equal(out, source * (source <= count))


def test_one_lane_is_enough_and_those_beyond_a_short_run_do_not_count():
    mark = swept(lambda at, a, out: store(out, at, filled(anywhere(load(a, at)))))
    for lane, row in enumerate(np.eye(WIDTH, dtype=np.uint8)):
        for count in 5, WIDTH:
            out = np.empty(count, np.uint8)
            mark(count, row, out)
            assert out.tolist() == [lane < count] * count


@pytest.mark.parametrize("symbol", [operator.add, operator.sub, operator.mul, operator.and_, operator.rshift])
def test_words_are_int16(symbol):
    a, b = np.arange(-(2**15), 2**15, dtype=np.int16), (B % 16).astype(np.uint8)
    apply = swept(lambda at, a, b, out: store(out, at, symbol(symbol(load(a, at), widened(load(b, at))), 3)))
    apply(a.size, a, b, out := np.empty_like(a))
    assert np.array_equal(out, symbol(symbol(a, b), 3))


def test_words_are_clipped_to_bytes():
    words, out = np.arange(-(2**15), 2**15, dtype=np.int16), np.empty(2**16, np.uint8)
    swept(lambda at, a, out: store(out, at, clipped(load(a, at))))(out.size, words, out)
    assert np.array_equal(out, words.clip(0, 255))


def test_a_coarse_row_is_stretched():
    load_cells = stretching(4)
    stretch = swept(lambda at, cells, out: store(out, at, load_cells(cells, at)))
    for cells in 3, 8, 21:
        row, out = np.arange(cells, dtype=np.uint8), np.empty(4 * cells, np.uint8)
        stretch(out.size, row, out)
        assert np.array_equal(out, row.repeat(4))


def test_a_row_with_gaps_is_refused():
    row = np.zeros(2 * WIDTH, np.uint8)
    with pytest.raises(numba.TypingError):
        swept(lambda at, a, out: store(out, at, load(a, at)))(WIDTH, row[::2], row)
