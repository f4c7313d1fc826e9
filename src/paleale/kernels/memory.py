"""Arrays that grow to gigabytes without ever being in memory twice."""

import mmap
from contextlib import suppress
from typing import Any

import numpy as np
import psutil
from numpy.typing import DTypeLike, NDArray

_HUGE_PAGE = 1 << 21
_MOVE_BYTES = 4 * _HUGE_PAGE
_PRIVATE: dict[str, Any] = {"flags": mmap.MAP_PRIVATE} if hasattr(mmap, "MAP_PRIVATE") else {}


def zeros(length: int, dtype: DTypeLike) -> NDArray[Any]:
    """A page-aligned array that takes up memory only where it has been written."""
    size = max(1, length * np.dtype(dtype).itemsize)
    try:
        pages = mmap.mmap(-1, size if size < _HUGE_PAGE // 8 else size + -size % _HUGE_PAGE, **_PRIVATE)
    except OSError as error:
        raise MemoryError(f"no room for {length:,} more numbers") from error
    # Weights are read at random, and with small pages most of that time goes on address look-ups.
    _advise(pages, "MADV_HUGEPAGE", 0, len(pages))
    return np.ndarray(length, dtype, pages)


def grown(array: NDArray[Any], used: int, needed: int) -> NDArray[Any]:
    """An array from `zeros` with room for `needed` elements, of which the first `used` are kept.

    If they must move, the old array's memory is given back piece by piece, and its contents are lost.
    """
    if needed <= len(array):
        return array
    # Room costs nothing until it is used, but a system may refuse more than it has.
    roomy = min(4 * len(array), psutil.virtual_memory().total * 3 // 4 // array.itemsize)
    larger = zeros(max(needed + needed // 8, roomy), array.dtype)
    source, target = array[:used].view(np.uint8), larger[:used].view(np.uint8)
    for start in range(0, len(source), _MOVE_BYTES):
        target[start : start + _MOVE_BYTES] = source[start : start + _MOVE_BYTES]
        _advise(array.base, "MADV_DONTNEED", start, _MOVE_BYTES)
    return larger


def _advise(pages: Any, advice: str, start: int, length: int) -> None:
    with suppress(AttributeError, OSError):  # Only a hint, and not every system has it.
        pages.madvise(getattr(mmap, advice), start, length)
