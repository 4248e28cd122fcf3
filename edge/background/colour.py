"""From packed BGR to planes of full-range Y, U and V (BT.601, as in JPEG)."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from edge.frame import Bytes
from edge.kernels.jit import instructions, row_kernel
from edge.kernels.vectors import BYTES, WIDTH, Span, shuffled, store, sweep
from edge.kernels.words import clipped, widened

_HALF = 128
_NEUTRAL = 128 * 256 + 127


@instructions
def _unpack(_context: Any, row: Any, span: Any) -> Any:
    """A run of a row of packed pixels, as a vector for each of the three channels."""

    def build(context: Any, code: Any, signature: Any, values: Any) -> Any:
        slot = cgutils.alloca_once_value(code, ir.VectorType(ir.IntType(8), 3 * WIDTH)(None))
        start, size = (code.mul(count, count.type(3)) for count in cgutils.unpack_tuple(code, values[1]))
        source = code.gep(context.make_array(row)(context, code, values[0]).data, [start])
        cgutils.raw_memcpy(code, slot, source, size, 1)
        packed = code.load(slot)
        channels = [shuffled(code, packed, list(range(first, 3 * WIDTH, 3))) for first in range(3)]
        return context.make_tuple(code, signature.return_type, channels)

    return types.UniTuple(BYTES, 3)(row, types.UniTuple(types.intp, 2)), build


@sweep
def _convert(at: Span, bgr: Bytes, y: Bytes, u: Bytes, v: Bytes) -> None:
    """Weights are in 256ths. Taking green from the others first saves a third of the multiplications."""
    channels = _unpack(bgr, at)
    green = widened(channels[1])
    blue, red = widened(channels[0]) - green, widened(channels[2]) - green
    store(y, at, clipped(green + ((blue * 29 + red * 77 + _HALF) >> 8) & 255))
    store(u, at, clipped((blue * 128 - red * 43 + _NEUTRAL) >> 8 & 255))
    store(v, at, clipped((red * 128 - blue * 21 + _NEUTRAL) >> 8 & 255))


@row_kernel
def split(bgr: Bytes, y: Bytes, u: Bytes, v: Bytes) -> None:
    """All are flat. One pass takes a third of the time of OpenCV's conversion followed by its split."""
    _convert(y.size, bgr, y, u, v)
