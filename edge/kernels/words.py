"""Vectors of signed 16-bit words, for arithmetic on pixels that does not fit a byte.

They take the operators +, -, *, & and >>, with another vector or an integer on the right, and wrap round.
"""

import operator
from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import overload

from edge.kernels.jit import instructions
from edge.kernels.vectors import BYTES, WORDS, in_llvm, splat

_INSTRUCTIONS = {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.and_: "and_",
    operator.rshift: "ashr",
}


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    def build(_context: Any, code: Any, signature: Any, values: Any) -> Any:
        right = values[1] if signature.args[1] == WORDS else splat(code, values[1])
        return getattr(code, instruction)(values[0], right)

    operation = instructions(lambda _context, a, b: (WORDS(WORDS, b if b == WORDS else types.int16), build))
    overload(symbol, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: operation(a, b)) if a == WORDS else None
    )


for _symbol, _instruction in _INSTRUCTIONS.items():
    _define(_symbol, _instruction)


@instructions
def widened(_context: Any, vector: Any) -> Any:
    """Bytes as words."""
    return WORDS(BYTES), lambda _context, code, _signature, values: code.zext(values[0], in_llvm(WORDS))


@instructions
def clipped(_context: Any, vector: Any) -> Any:
    """Words as bytes, stopping at 0 and 255."""

    def build(_context: Any, code: Any, _signature: Any, values: Any) -> Any:
        words = values[0]
        for beyond, limit in ("<", words.type(0)), (">", words.type(255)):
            words = code.select(code.icmp_signed(beyond, words, limit), limit, words)
        return code.trunc(words, in_llvm(BYTES))

    return BYTES(WORDS), build
