"""Reads what a kernel was compiled to."""

import re

import numba

_FLOATING = re.compile(r"\b(?:half|float|double)\b")
_BLOCK = re.compile(r"^[\w.]+:.*?(?=^\S)", re.MULTILINE | re.DOTALL)


def llvm_of(kernel):
    """The optimised LLVM of a kernel that has been called. Cached code keeps none, so it is compiled anew."""
    assert kernel.signatures, f"{kernel.__name__} has not been called"
    options = {name: value for name, value in kernel.targetoptions.items() if name != "nopython"}
    fresh = numba.njit(**options, no_cpython_wrapper=True, no_cfunc_wrapper=True)(kernel.py_func)
    fresh.compile(kernel.signatures[0])
    return fresh.inspect_llvm(kernel.signatures[0])


def floating_point(llvm):
    """The instructions that use it."""
    return [line for line in llvm.splitlines() if line.startswith("  ") and _FLOATING.search(line)]


def _is_vector_loop(block):
    """One that LLVM made, or the end of a `sweep`'s body. Its run of less than 32 pixels does not count."""
    if block.startswith("vec"):
        return block.startswith("vector.body")
    return "store <32 x i8>" in block and "memcpy" not in block


def byte_loops(llvm, widest=16):
    """The vector loops that take at least 16 pixels at a time, in lanes of at most `widest` bits."""
    loops = []
    for block in filter(_is_vector_loop, _BLOCK.findall(llvm)):
        # The pattern of a shuffle is a vector of i32 that costs nothing.
        code = "\n".join(line for line in block.splitlines() if "shufflevector" not in line)
        vectors = [(int(lanes), int(bits)) for lanes, bits in re.findall(r"<(\d+) x i(\d+)>", code)]
        if any(lanes >= 16 and bits == 8 for lanes, bits in vectors) and max(b for _, b in vectors) <= widest:
            loops.append(block)
    return loops
