"""Runs of 32 pixels as values, for kernels that stop early wherever a whole run is settled.

LLVM vectorises only a loop without branches, and then tests at each row whether its arrays overlap.
A function made by `sweep` has neither limit. It works on vectors of bytes with `edge.kernels.lanes`,
and on vectors of 16-bit words with `edge.kernels.words`. Like any index in a kernel, a span is not checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from edge.kernels.jit import inline, instructions

WIDTH = 32
"""In bytes, one register of AVX2, or a pair of NEON's."""
Span = tuple[int, int]
"""The first pixel of a run, and its length."""
Vector = Any

_SPAN = types.UniTuple(types.intp, 2)
_INDEX = ir.IntType(32)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        super().__init__(f"{WIDTH} x {dtype}")
        self.dtype = dtype


def in_llvm(kind: Any) -> Any:
    return ir.VectorType(ir.IntType(kind.dtype.bitwidth), WIDTH)


register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, in_llvm(kind)))
BYTES, WORDS = _VectorType(types.uint8), _VectorType(types.int16)


def sweep(body: Callable[..., None]) -> Callable[..., None]:
    """Turn `body(span, *arguments)` into a helper `(count, *arguments)` that covers so many pixels.

    The last run overlaps the one before, so doing a pixel twice must be the same as doing it once.
    """
    run = inline(body)

    def cover(count: int, *arguments: Any) -> None:
        if count >= WIDTH:
            for start in range(0, count, WIDTH):
                run((min(start, count - WIDTH), WIDTH), *arguments)
        elif count > 0:
            run((0, count), *arguments)

    return inline(cover)


def sweep_once(body: Callable[..., None]) -> Callable[..., None]:
    """As `sweep`, for a body that may do no pixel twice. Its last run is short, and slow."""
    run = inline(body)

    def cover(count: int, *arguments: Any) -> None:
        rest = count % WIDTH
        for start in range(0, count - rest, WIDTH):
            run((start, WIDTH), *arguments)
        if rest:
            run((count - rest, rest), *arguments)

    return inline(cover)


def shuffled(code: Any, vector: Any, lanes: list[int]) -> Any:
    return code.shuffle_vector(vector, vector, ir.VectorType(_INDEX, WIDTH)([_INDEX(lane) for lane in lanes]))


def splat(code: Any, value: Any) -> Any:
    """LLVM's vector with this value in every lane."""
    first = code.insert_element(ir.VectorType(value.type, WIDTH)(ir.Undefined), value, _INDEX(0))
    return shuffled(code, first, [0] * WIDTH)


def _vector_of(row: Any) -> Any:
    if isinstance(row, types.Array) and (row.ndim, row.layout) == (1, "C"):
        return {kind.dtype: kind for kind in (BYTES, WORDS)}.get(row.dtype)
    return None


def _address(context: Any, code: Any, kind: Any, row: Any, span: Any) -> Any:
    return code.gep(context.make_array(kind)(context, code, row).data, [code.extract_value(span, 0)])


@instructions
def load(_context: Any, row: Any, span: Any) -> Any:
    """A run of a row of uint8 or int16. The lanes beyond a short run are 0."""

    def build(context: Any, code: Any, signature: Any, values: Any) -> Any:
        # For a whole run, LLVM drops the slot and the copy.
        slot = cgutils.alloca_once_value(code, in_llvm(signature.return_type)(None))
        source, length = _address(context, code, row, *values), code.extract_value(values[1], 1)
        cgutils.raw_memcpy(code, slot, source, length, row.dtype.bitwidth // 8)
        return code.load(slot)

    return (kind(row, _SPAN), build) if (kind := _vector_of(row)) else None


@instructions
def store(_context: Any, row: Any, span: Any, vector: Any) -> Any:
    """The other way from `load`."""

    def build(context: Any, code: Any, _signature: Any, values: Any) -> None:
        slot = cgutils.alloca_once_value(code, values[2])
        target, length = _address(context, code, row, *values[:2]), code.extract_value(values[1], 1)
        cgutils.raw_memcpy(code, target, slot, length, row.dtype.bitwidth // 8)

    return (types.void(row, _SPAN, vector), build) if vector == _vector_of(row) else None


@instructions
def filled(_context: Any, byte: Any) -> Any:
    """The vector with this byte in every lane."""
    return BYTES(types.uint8), lambda _context, code, _signature, values: splat(code, values[0])


@instructions
def anywhere(_context: Any, vector: Any) -> Any:
    """Whether any byte is not 0."""

    def build(_context: Any, code: Any, _signature: Any, values: Any) -> Any:
        bits = code.bitcast(code.icmp_unsigned("!=", values[0], in_llvm(BYTES)(None)), ir.IntType(WIDTH))
        return code.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(BYTES), build


def stretching(times: int) -> Callable[[Any, Span], Vector]:
    """Make a `load` for a coarser row, which has one value for every so many pixels."""

    @instructions
    def stretch(_context: Any, vector: Any) -> Any:
        lanes = [lane // times for lane in range(WIDTH)]
        return vector(vector), lambda _context, code, _signature, values: shuffled(code, values[0], lanes)

    return inline(lambda row, span: stretch(load(row, (span[0] // times, span[1] // times))))


@inline
def beside(span: Span, pixels: int) -> Span:
    """The run that begins so many pixels further on."""
    return span[0] + pixels, span[1]
