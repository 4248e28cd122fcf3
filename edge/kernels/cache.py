"""Keeps compiled kernels on disk, in place of numba's own cache.

numba's notices a change to a kernel's own file only, so it runs old code after a helper or a constant
in another file has changed. It also fails at every start once a power cut has emptied one of its files,
and at import if it has nowhere to write.

Here each compiled kernel is one file that begins with a digest. The digest covers the rest of the file
and everything that the kernel was made from. A file that does not match is compiled again and replaced.

This stands on private parts of numba: a dispatcher's `_cache`, the `_reduce` and `_rebuild` that numba's own
cache calls, a library's module for linking, and `rtsys`. So it is used only with the releases that it was
tested with, and if one of those parts fails all the same, the kernel is compiled as if nothing were stored.
"""

import hashlib
import logging
import os
import pickle
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

log = logging.getLogger(__name__)
FORMAT = 1
TESTED_NUMBA = tuple(f"0.{minor}." for minor in range(61, 69))
"""How their versions begin. pyproject.toml allows the same ones."""
_DIGEST_BYTES = hashlib.sha256().digest_size
_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}
"""Their versions stand for their code."""
_may_compile = ContextVar("may_compile", default=True)


class NotStored(Exception):
    """A kernel would have to be compiled."""


@contextmanager
def stored_only() -> Iterator[None]:
    """Within this, the present thread gets NotStored where it would compile."""
    token = _may_compile.set(False)
    try:
        yield
    finally:
        _may_compile.reset(token)


def folders() -> list[Path]:
    """Kernels are looked for in each, and stored in the first that can be written.

    So those that root compiled at installation serve every user, and a service can still mend them.
    """
    shared = os.environ.get("NUMBA_CACHE_DIR") or Path(__file__).parents[1] / "__pycache__"
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111 (never raises)
    own = os.environ.get("CACHE_DIRECTORY") or Path(home, "edgewatch")
    return [Path(shared, "kernels"), Path(own, "kernels")]


def attach(dispatcher: Any) -> None:
    """Have this kernel stored, if that can be done safely."""
    if numba.__version__.startswith(TESTED_NUMBA):
        dispatcher._cache = KernelCache(dispatcher)
    else:
        _warn_of_slow_start(f"edgewatch has not been tested with numba {numba.__version__}")


class KernelCache:
    """What a numba dispatcher asks of its cache."""

    cache_path = None

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        with _optional():
            if payload := self._read(self._name(signature, context)):
                return _unpack(payload, context)
            if not _may_compile.get():
                raise NotStored
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with _optional():
            if compiled.library.has_dynamic_globals:
                log.warning("%s holds addresses, so it is compiled at every start", compiled.fndesc.qualname)
            else:
                self._write(self._name(signature, compiled.target_context), _pack(compiled))

    def flush(self) -> None:
        """Nothing stale can be loaded, so nothing need be removed."""

    def _read(self, name: str) -> bytes | None:
        recipe = self._recipe()
        for folder in folders():
            with suppress(OSError):
                stored = (folder / name).read_bytes()
                digest, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
                if digest == _digest(recipe, payload):
                    return payload
        return None

    def _write(self, name: str, payload: bytes) -> None:
        if not any(_store(folder / name, _digest(self._recipe(), payload) + payload) for folder in folders()):
            _warn_of_slow_start(f"{folders()[-1]} cannot be written")

    def _name(self, signature: Any, context: Any) -> str:
        """Variants that are in use side by side get a file each. New code takes over the old code's file."""
        function = self._dispatcher.py_func
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        config = numba.config
        switches = config.OPT, config.BOUNDSCHECK, config.LOOP_VECTORIZE, config.SLP_VECTORIZE
        variant = signature, context.codegen().magic_tuple(), sys.implementation.cache_tag, switches
        digest = _digest(repr(variant).encode(), _describe(enclosed))
        return f"{function.__module__}.{function.__name__}-{digest.hex()[:16]}"

    def _recipe(self) -> bytes:
        return _describe((FORMAT, numba.__version__, llvmlite.__version__, np.__version__, self._dispatcher))


@contextmanager
def _optional() -> Iterator[None]:
    try:
        yield
    except NotStored:
        raise
    except Exception as error:  # A private part that has changed can raise anything.
        _warn_of_slow_start(f"numba {numba.__version__} cannot keep them ({type(error).__name__}: {error})")


@cache
def _warn_of_slow_start(reason: str) -> None:
    """Once for each reason, and not for each kernel."""
    log.warning("Kernels are compiled at every start, since %s", reason)


def _pack(compiled: Any) -> bytes:
    """Without the empty environments of numba's own routines, which would import their modules: 6 MB."""
    from numba.core.serialize import dumps

    *parts, environments = compiled._reduce()
    needed = [env for env in environments if env.consts or not _is_library(env.globals["__name__"])]
    return bytes(dumps((*parts, needed)))


def _unpack(payload: bytes, context: Any) -> Any:
    from numba.core.compiler import CompileResult
    from numba.core.runtime import rtsys

    # Stored code needs only the runtime. The compiler's own tables take 0.2 s and 15 MB to load.
    rtsys.initialize(context)
    parts = pickle.loads(payload)
    compiled = CompileResult._rebuild(context, *parts)
    _, _, (_, bitcode) = parts[0]
    _parse_on_demand(compiled.library, bitcode)
    return compiled


def _parse_on_demand(library: Any, bitcode: bytes) -> None:
    """The parsed bitcode, 11 MB in all, is of use only if a caller has to be compiled."""
    from llvmlite.binding import parse_bitcode

    # Checked now, since nothing could fall back in the middle of a caller's compilation.
    kept = getattr(library, "_shared_module", None)
    if kept is not None and library._get_module_for_linking() is kept:
        library._shared_module, library._get_module_for_linking = None, partial(parse_bitcode, bitcode)


def _digest(first: bytes, second: bytes) -> bytes:
    return hashlib.sha256(first + second).digest()


def _store(path: Path, content: bytes) -> bool:
    draft = path.with_name(f"{path.name}.{uuid.uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()
        return False
    return True


def _describe(value: object) -> bytes:
    return "\0".join(_ingredients(value, set())).encode()


def _ingredients(value: Any, seen: set[object]) -> Iterator[str]:
    """All that compiling `value` would read: its code, and its helpers and constants wherever they live."""
    if hasattr(value, "py_func"):
        yield repr(sorted(value.targetoptions.items()))
        yield from _function(value.py_func, seen)
    elif isinstance(function := getattr(value, "_defn", value), FunctionType):
        # An intrinsic or an overload, of which numba may find more elsewhere in the same file.
        yield function.__qualname__
        if not _is_library(function.__module__) and function not in seen:
            yield hashlib.sha256(Path(function.__code__.co_filename).read_bytes()).hexdigest()
            yield from _function(function, seen)
    elif isinstance(value, CodeType):
        yield repr((value.co_code, value.co_names, value.co_varnames, value.co_argcount))
        yield from _ingredients(value.co_consts, seen)
    elif isinstance(value, (tuple, list)):
        yield f"{type(value).__name__} {getattr(value, '_fields', len(value))}"
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, (set, frozenset)):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif isinstance(value, type):
        yield f"{value!r} {getattr(value, '_fields', '')} {getattr(value, '__members__', '')}"
    else:
        yield f"{type(value).__name__} {value!r}"


def _function(function: Any, seen: set[object]) -> Iterator[str]:
    yield function.__qualname__
    if function in seen:
        return
    seen.add(function)
    names = sorted(_names(function.__code__))
    used = [cell.cell_contents for cell in function.__closure__ or ()]
    used += [function.__globals__[name] for name in names if name in function.__globals__]
    # This grows as it is read, to follow names such as package.module.helper.
    for value in used:
        if isinstance(value, ModuleType) and not _is_library(value.__name__):
            members = (vars(value)[name] for name in names if name in vars(value))
            used += [member for member in members if not any(member is known for known in used)]
    yield from _ingredients([function.__code__, function.__defaults__, *used], seen)


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
