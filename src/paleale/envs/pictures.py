"""Palette screens as RGB or grey pictures."""

from functools import cache

import numpy as np

from paleale.atari.engine import Bytes
from paleale.atari.games import WIDTH
from paleale.atari.palette import grey_table, rgb_table
from paleale.kernels.bits import natural
from paleale.kernels.compiler import kernel
from paleale.kernels.vectors import load, store, unequal_bits

_CHUNK = 32


@cache
def _padded_table(television: str, channels: int) -> Bytes:
    table = np.zeros((256, 4), np.uint8)
    table[:, :channels] = rgb_table(television) if channels == 3 else grey_table(television)[:, None]
    return table


def picture(screen: Bytes, television: str, channels: int, out: Bytes | None = None) -> Bytes:
    """With 3 channels shape (height, 160, 3), and with 1 (height, 160)."""
    shape = (*screen.shape, 3) if channels == 3 else screen.shape
    out = np.empty(shape, np.uint8) if out is None else checked_buffer(out, shape)
    _look_up(screen, _padded_table(television, channels), channels, out.reshape(-1))
    return out


def checked_buffer(buffer: Bytes, shape: tuple[int, ...]) -> Bytes:
    if buffer.shape != shape or buffer.dtype != np.uint8 or not buffer.flags.carray:
        raise ValueError(f"The buffer must be a writable, contiguous uint8 array of shape {shape}.")
    return buffer


@kernel
def _look_up(screen: Bytes, table: Bytes, channels: int, out: Bytes) -> None:
    pixels, last_chunk = screen.flat, screen.size - _CHUNK
    for start in range(0, last_chunk, _CHUNK):
        if start >= WIDTH and not unequal_bits(
            load(screen, start, _CHUNK), load(screen, start - WIDTH, _CHUNK)
        ):
            for at in range(channels * start, channels * (start + _CHUNK), _CHUNK):
                store(out, at, load(out, at - channels * WIDTH, _CHUNK))
        else:
            for i in range(_CHUNK):  # Each store spills into the next pixel, which then overwrites that.
                store(out, channels * (start + i), load(table, 4 * pixels[natural(start + i)], 4))
    for i in range(last_chunk, screen.size):
        for channel in range(channels):
            out[channels * i + channel] = table[pixels[i], channel]
