"""How kernels are compiled. They may use helpers and constants from any file: see `edge.kernels.cache`."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

from edge.kernels.cache import attach

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and let other threads run meanwhile."""
    return _cached(function)


def row_kernel(function: Function) -> Function:
    """A kernel that cannot allocate. Its slices skip reference counting, two atomic operations each."""
    try:
        resolve_name("numba.core.cpu:CPUTargetOptions._nrt")
    except (ImportError, AttributeError):
        # The option is private. Without it the results are the same.
        return _cached(function)
    return _cached(function, _nrt=False)


def inline(function: Function) -> Function:
    """A helper for kernels. It is merged into its caller, whose loop can then be vectorised."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))


def instructions(define: Callable[..., Any]) -> Callable[..., Any]:
    """A helper written as LLVM instructions. `define` takes a context and the types of its arguments."""
    return cast(Callable[..., Any], intrinsic(define))


def _cached(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    attach(dispatcher)
    return cast(Function, dispatcher)
