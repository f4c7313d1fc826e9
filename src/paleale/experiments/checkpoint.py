"""Checkpoints: NumPy arrays in a zip file, which checksums each of them. Never pickle."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile
from zlib import error as CompressionError

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from paleale.errors import UsageError

_PIECE_BYTES = 1 << 22
_DAMAGE = (BadZipFile, CompressionError, EOFError, KeyError, ValueError, OSError, RuntimeError)
_DAMAGED_HEADER = (SyntaxError, TokenError, TypeError)


class Checkpoint:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive

    def read(self, name: str) -> NDArray[Any]:
        return self._read(name, None)

    def read_into(self, name: str, target: NDArray[Any]) -> None:
        self._read(name, target)

    def _read(self, name: str, target: NDArray[Any] | None) -> NDArray[Any]:
        with self._archive.open(f"{name}.npy") as member:
            npy.read_magic(member)
            shape, _, dtype = npy.read_array_header_1_0(member)
            size = self._archive.getinfo(f"{name}.npy").file_size - member.tell()
            if dtype.hasobject or np.prod(shape, dtype=float) * dtype.itemsize != size:
                raise ValueError(f"its {name} are not a plain array")
            if target is None:
                target = np.empty(shape, dtype)
            if (shape, dtype) != (target.shape, target.dtype):
                raise ValueError(f"its {name} have the wrong shape")
            # Reading to the member's end is what makes the zip module test its checksum.
            memory = target.reshape(-1).view(np.uint8)
            for start in range(0, size, _PIECE_BYTES):
                memory[start : start + _PIECE_BYTES] = np.frombuffer(member.read(_PIECE_BYTES), np.uint8)
        return target


@contextmanager
def read_checkpoint(path: Path) -> Iterator[Checkpoint]:
    """Open a checkpoint. Whatever shows within the block that it is unsound becomes one error."""
    try:
        with ZipFile(path) as archive:
            yield Checkpoint(archive)
    except PermissionError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UsageError:
        raise
    except _DAMAGE + _DAMAGED_HEADER as error:
        raise UsageError(
            f"{path} is damaged ({error}), and nothing was changed. Put back a copy, or move it "
            "away to train the same run again from its first frame."
        ) from None
