"""Byte arithmetic for kernels that stays 8 bits wide.

numba widens small integers to 64 bits at every operator, even `&`, and LLVM does not always narrow them
again. A vector then holds an eighth as many pixels. The operations here are given to LLVM as 8-bit
ones, and each becomes one to three instructions on x86 and on NEON. They take integers of any type, use
the low 8 bits, and can be called only from compiled code. A mask is a byte of 0 or 255.

Each also takes the vectors of `edge.kernels.vectors`. A byte beside a vector stands for itself in every lane.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from edge.kernels.jit import inline, instructions
from edge.kernels.vectors import BYTES, WIDTH, splat

Byte = Any
Operation = Callable[[Byte, Byte], Byte]


def _operation(build: Callable[[Any, Any, Any], Any]) -> Operation:
    """Make an operation on two bytes from a function that writes its LLVM instructions."""

    def lower(_context: Any, code: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return build(
            code, *(one if kind == signature.return_type else splat(code, one) for one, kind in pairs)
        )

    def typed(_context: Any, a: Any, b: Any) -> Any:
        kinds = [BYTES if kind == BYTES else types.uint8 for kind in (a, b)]
        return (BYTES if BYTES in kinds else types.uint8)(*kinds), lower

    return instructions(typed)


def _call(code: Any, name: str, a: Any, b: Any) -> Any:
    name += f".v{WIDTH}i8" if isinstance(a.type, ir.VectorType) else ".i8"
    return code.call(
        cgutils.get_or_insert_function(code.module, ir.FunctionType(a.type, [a.type] * 2), name), [a, b]
    )


def _built_in(name: str) -> Operation:
    return _operation(lambda code, a, b: _call(code, name, a, b))


least = _built_in("llvm.umin")
most = _built_in("llvm.umax")
plus = _built_in("llvm.uadd.sat")
"""a + b, stopping at 255."""
minus = _built_in("llvm.usub.sat")
"""a - b, stopping at 0."""
both = _operation(lambda code, a, b: code.and_(a, b))
"""a & b: a value where a mask is set, and 0 elsewhere."""
either = _operation(lambda code, a, b: code.or_(a, b))
"""a | b."""
unless = _operation(lambda code, a, b: code.and_(a, code.not_(b)))
"""a & ~b: a value where a mask is clear, and 0 elsewhere."""
below = _operation(lambda code, a, b: code.sext(code.icmp_unsigned("<", a, b), a.type))
"""The mask of a < b."""
at_least = _operation(lambda code, a, b: code.sext(code.icmp_unsigned(">=", a, b), a.type))
"""The mask of a >= b."""
shifted = _operation(lambda code, a, b: code.lshr(a, b))
"""a >> b, for a constant b below 8."""
distance = _operation(
    lambda code, a, b: code.sub(_call(code, "llvm.umax", a, b), _call(code, "llvm.umin", a, b))
)
"""|a - b|."""


@_operation
def mean(code: Any, a: Any, b: Any) -> Any:
    """Halfway between a and b, rounded up."""
    wide = ir.VectorType(ir.IntType(16), WIDTH) if isinstance(a.type, ir.VectorType) else ir.IntType(16)
    total = code.add(code.add(code.zext(a, wide), code.zext(b, wide)), wide(1))
    return code.trunc(code.lshr(total, wide(1)), a.type)


@inline
def towards(value: Byte, goal: Byte, stride: Byte) -> Byte:
    """Move `value` by at most `stride` levels towards `goal`."""
    return least(most(goal, minus(value, stride)), plus(value, stride))


@inline
def choose(mask: Byte, a: Byte, b: Byte) -> Byte:
    """a where the mask is set, and b where it is clear."""
    return either(both(a, mask), unless(b, mask))


@inline
def scramble(key: int, count: int) -> int:
    """62 random bits, the same on every machine: output `count` of SplitMix64 started at `key`.

    Too wide for a vector loop. Kernels draw once a row.
    """
    bits = np.uint64(key) + np.uint64(count + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(2)))
