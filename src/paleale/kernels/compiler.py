"""The decorators that compile every kernel, and the cache that keeps the results.

Kernels run without reference counting, so they allocate nothing, and without `fastmath`, so
their results do not depend on the CPU.
"""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache, NullCache

from paleale.files import cache_folder

Record = Any  # A NumPy record, which compiled code passes by reference.
# An array of one record. Python hands kernels this: a bare record takes microseconds to pass.
Boxed = Any

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (paleale[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_PATIENCE = 180  # Seconds to wait for another process to compile a kernel.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    dispatcher = numba.njit(nogil=True, forceinline=False, **_OPTIONS)(function)
    # Numba's own `cache=True` watches only the file that holds the function, and would run stale
    # code after an edit to a callee. Here the folder's name depends on every imported source.
    folder = cache_folder() / "kernels" / source_digest(function.__module__)
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    dispatcher._cache = _NoCache()
    try:
        with suppress(OSError, RuntimeError):  # The folder cannot be written.
            folder.mkdir(parents=True, exist_ok=True)
            on_disk = _KernelCache(function)
            if Path(on_disk.cache_path).is_relative_to(folder):
                dispatcher._cache = on_disk
    finally:
        numba.config.CACHE_DIR = users_folder
    return dispatcher


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, into each of its callers."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call, leaving it to LLVM whether to inline it."""
    return numba.njit(forceinline=False, no_cpython_wrapper=True, **_OPTIONS)(function)


@cache
def source_digest(module: str) -> str:
    """A hash of a module's source, of all the package's modules that it imports, and of Numba."""
    sources: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in sources:
            sources[name], imported = _source_and_imports(name)
            waiting += imported
    options = numba.__version__, numba.config.BOUNDSCHECK, numba.config.OPT
    return hashlib.sha256(repr((sorted(sources.items()), options)).encode()).hexdigest()[:16]


@cache
def _source_and_imports(module: str) -> tuple[str, list[str]]:
    path = _SOURCE_ROOT.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    imported = []
    for parent, names in _IMPORT.findall(source):
        imported += [parent, *(f"{parent}.{name}" for name in re.findall(r"\b[a-z]\w*", names))]
    return hashlib.sha256(source.encode()).hexdigest(), imported


class _KernelCache(FunctionCache):
    """Holds a lock from a miss until the result is saved, so that one of many workers compiles.

    The lock also keeps writers apart: Numba writes index and code separately, and could swap them.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._lock_path = Path(self.cache_path) / f"{function.__name__}.lock"

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (compiled := self._load(signature, context)) is None:
            _announce("Compiling the kernels for this job. That is done once, and takes up to a minute.")
            # A lock that was made before a fork cannot be used after it.
            self._lock = FileLock(self._lock_path, timeout=_PATIENCE)
            with suppress(OSError):
                self._lock.acquire()
            if (compiled := self._load(signature, context)) is not None:
                self._lock.release(force=True)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # A full disk costs the next start a compile, and need not stop this one.
            if self._lock.is_locked:
                super().save_overload(signature, compiled)
        self._lock.release(force=True)

    def _load(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except EOFError, UnpicklingError:  # Cut short, as by a power failure.
            with suppress(OSError):
                self.flush()
            return None


class _NoCache(NullCache):
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce("Compiling paleale's kernels. To keep them, set PALEALE_CACHE to a writable folder.")


@cache
def _announce(message: str) -> None:
    logging.getLogger("paleale").warning(message)
