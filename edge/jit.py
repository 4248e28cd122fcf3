"""How kernels are compiled.

numba's cache notices a change to a kernel's own file only. So a kernel may call helpers from its own
file and from `edge.lanes`, and from nowhere else.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, keep the result on disk, and let other threads run meanwhile."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def row_kernel(function: Function) -> Function:
    """A kernel that cannot allocate. Its slices skip reference counting, two atomic operations each."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function))


def inline(function: Function) -> Function:
    """A helper for kernels. It is merged into its caller, whose loop can then be vectorised."""
    return cast(Function, numba.njit(forceinline=True, error_model="numpy")(function))
