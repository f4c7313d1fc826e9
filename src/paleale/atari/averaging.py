"""Colour averaging: two consecutive frames blended as a phosphor screen would blend them."""

from functools import cache

import numpy as np

from paleale.atari.games import WIDTH
from paleale.atari.palette import Bytes, colours
from paleale.kernels.bits import lowest_bit, natural
from paleale.kernels.compiler import kernel
from paleale.kernels.vectors import load, store, unequal_bits

_CHUNK = 32


@cache
def blend_table(television: str) -> Bytes:
    """The palette byte that two colours blend to, shape (128, 128)."""
    rgb = colours(television).astype(np.int16)
    low, high = np.minimum(rgb[:, None], rgb[None]), np.maximum(rgb[:, None], rgb[None])
    mixed = (low + 77 * (high - low) // 100) & ~3
    distance = sum(np.abs(mixed[..., channel, None] - rgb[:, channel]) for channel in range(3))
    return (2 * np.argmin(distance, axis=-1)).astype(np.uint8)


class Averager:
    """Blends the two frames of an engine. An index's low bit is ignored."""

    def __init__(self, television: str, height: int) -> None:
        self._table = blend_table(television)
        self._keeps_equals = bool((self._table.diagonal() == np.arange(0, 256, 2)).all())
        self._blended = np.zeros((height, WIDTH), np.uint8)

    def __call__(self, frames: Bytes) -> Bytes:
        """The blend of `frames[0]` and `frames[1]`, valid until the next call."""
        _blend(frames, self._table, self._keeps_equals, self._blended)
        return self._blended


@kernel
def _blend(frames: Bytes, table: Bytes, keeps_equals: bool, blended: Bytes) -> None:
    size = blended.size
    pixels, result = frames.flat, blended.flat
    for start in range(0, size, _CHUNK):
        first, second = load(frames, start, _CHUNK), load(frames, size + start, _CHUNK)
        waiting = unequal_bits(first, second) if keeps_equals else (1 << _CHUNK) - 1
        store(blended, start, first & 0xFE)
        if waiting and start >= WIDTH:
            above = start - WIDTH
            changed = (first ^ load(frames, above, _CHUNK)) | (second ^ load(frames, size + above, _CHUNK))
            if unequal_bits(changed, 0) == 0:
                store(blended, start, load(blended, above, _CHUNK))
                continue
        while waiting:
            i = natural(start + lowest_bit(waiting))
            result[i] = table[pixels[i] >> 1, pixels[size + i] >> 1]
            waiting &= waiting - 1
