"""Compile a kernel: free of the GIL, and cached on disk without ever going stale."""

import contextlib
import hashlib
import inspect
import pickle
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, overload

import numba
import numpy as np
from filelock import FileLock
from numba.core.caching import FunctionCache

from mtsc_host.kit import vector

F = TypeVar("F", bound=Callable[..., Any])

# Lets sums be reordered and fused, and leaves NaN and infinity their meaning.
_REORDER = {"reassoc", "contract", "nsz"}


@overload
def jit(function: F, /) -> F: ...
@overload
def jit(
    *, inline: bool = False, reorder: bool = False, allocates: bool = True
) -> Callable[[F], F]: ...
def jit(
    function: Any = None, /, *, inline: bool = False, reorder: bool = False, allocates: bool = True
) -> Any:
    """Use as `@jit` or `@jit(...)`. Division by zero follows numpy.

    `inline` merges a small helper into its callers. `reorder` lets the compiler vectorise a plain
    loop that sums floats, at the price of last bits that depend on the CPU. A kernel that makes no
    array can set `allocates=False` to drop the reference counts, which threads would fight over.
    An `inline` helper follows its caller in that, so it must make no array either.
    """

    def decorate(function: Any) -> Any:
        kernel = numba.njit(
            function,
            nogil=True,
            error_model="numpy",
            forceinline=inline,
            fastmath=_REORDER if reorder else False,
            no_cfunc_wrapper=True,
            # Left unsaid, this is taken from the first caller, and a kernel's arrays would leak.
            **({} if allocates and inline else {"_nrt": allocates}),
        )
        with contextlib.suppress(RuntimeError):  # No folder is writable: compile every time.
            kernel._cache = _Cache(function)
        return kernel

    return decorate(function) if function else decorate


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's cache watches only a kernel's own file. This one watches all that the kernel uses.

    It also locks the folder: two processes that save different signatures at once would pick the
    same file name, and one of them would later load the other's code.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(OSError), self._lock():
            try:
                return super().load_overload(signature, context)
            except (EOFError, pickle.UnpicklingError):
                self.flush()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError), self._lock():
            super().save_overload(signature, compiled)

    def _lock(self) -> FileLock:
        return FileLock(Path(self.cache_path) / "kernels.lock", timeout=10, poll_interval=0.005)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), self._dependencies

    @cached_property
    def _dependencies(self) -> str:
        # Vector operators and the options above reach a kernel without being named in it.
        parts = {_digest(vector.__file__), _digest(__file__), *_describe(self._py_func, set())}
        return hashlib.sha256(b"".join(sorted(parts))).hexdigest()


def _describe(value: Any, seen: set[int]) -> Iterator[bytes]:
    """What a kernel's machine code takes from `value`: source files and frozen constants."""
    # A kernel and an intrinsic each wrap a Python function.
    value = getattr(value, "py_func", None) or getattr(value, "_defn", value)
    if isinstance(value, np.ndarray):
        yield hashlib.sha256(pickle.dumps((value.dtype.str, value.shape, value.tobytes()))).digest()
    elif isinstance(value, int | float | str | np.generic):
        yield repr(value).encode()
    elif isinstance(value, type) and issubclass(value, tuple):
        yield repr(getattr(value, "_fields", ())).encode()
    elif isinstance(value, tuple):
        for position, item in enumerate(value):
            yield from (b"%d%b" % (position, part) for part in _describe(item, seen))
    elif isinstance(value, FunctionType) and id(value) not in seen:
        seen.add(id(value))
        yield _digest(inspect.getfile(value))
        for name, used in _used_by(value):
            yield from (name.encode() + part for part in _describe(used, seen))


def _used_by(function: FunctionType) -> Iterator[tuple[str, Any]]:
    names = sorted(_names(function.__code__))
    cells = (cell.cell_contents for cell in function.__closure__ or ())
    pending = [(name, function.__globals__[name]) for name in names if name in function.__globals__]
    pending += zip(function.__code__.co_freevars, cells, strict=True)
    modules = {"numpy", "numba", "math", "operator"}  # These are not followed.
    for name, value in pending:
        if not isinstance(value, ModuleType):
            yield name, value
        elif value.__name__ not in modules:
            modules.add(value.__name__)
            pending += ((name, vars(value)[name]) for name in names if name in vars(value))


def _names(code: CodeType) -> set[str]:
    nested = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*nested)


@cache
def _digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
