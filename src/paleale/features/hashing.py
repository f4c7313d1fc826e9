"""LSH: random sparse vectors over (colour, pixel), each of which hashes the screen to one bucket.

A vector's bucket is the sum, modulo the number of buckets, of its random terms at the coordinates
that the screen has too. The sums are kept up to date from the pixels that change.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from paleale.atari.engine import Bytes
from paleale.atari.games import WIDTH
from paleale.features.active import Ids
from paleale.features.extractor import Changes
from paleale.features.layout import HASH_BUCKETS, HASH_VECTORS, Layout
from paleale.kernels.bits import lowest_bit, natural
from paleale.kernels.compiler import inline, kernel
from paleale.kernels.vectors import load, store, unequal_bits

_ONES = 1000  # In each vector.
_SEED = 0
_CHUNK = 32  # It divides the width.
_ENTRY = np.dtype([("vector", np.int16), ("term", np.int16)])

Entries = NDArray[np.void]


def random_vectors(coordinates: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where each vector has its ones, as colour × pixels + y × 160 + x, and its term for each."""
    # The legacy generator's stream is frozen, so ids mean the same under every NumPy.
    generator, shape = np.random.RandomState(_SEED), (HASH_VECTORS, _ONES)
    places = np.sort(generator.randint(coordinates - _ONES + 1, size=shape, dtype=np.int64))
    return places + np.arange(_ONES), generator.randint(HASH_BUCKETS, size=shape, dtype=np.int64)


@cache
def _by_coordinate(coordinates: int) -> tuple[Ids, Entries]:
    """The vectors that have a one at coordinate c are `entries[starts[c] : starts[c + 1]]`."""
    places, terms = random_vectors(coordinates)
    order = np.argsort(places, axis=None)
    entries = np.empty(len(order), _ENTRY)
    entries["vector"], entries["term"] = order // _ONES, terms.ravel()[order]
    return np.bincount(places.ravel() + 1, minlength=coordinates + 1).cumsum(dtype=np.int32), entries


class Hashes:
    def __init__(self, layout: Layout) -> None:
        pixels = layout.height * WIDTH
        self._colour_bits = layout.colour_bits
        self._starts, self._entries = _by_coordinate(layout.colours * pixels)
        self._shown = np.zeros((layout.height, WIDTH), np.uint8)
        black = self._entries[: self._starts[pixels]]
        self._sums = np.bincount(black["vector"], black["term"], HASH_VECTORS).astype(np.int32)
        self._active = np.empty(HASH_VECTORS, np.int32)
        self._changed_ids = np.empty(2 * HASH_VECTORS, np.int32)
        self._on = self._off = 0
        self.reset()

    def reset(self) -> None:
        self._active[:] = -1

    def advance(self, observation: Bytes, remember: bool) -> None:
        _update_sums(observation, self._shown, *self._colour_bits, self._starts, self._entries, self._sums)
        self._on, self._off = _choose_buckets(self._sums, self._active, self._changed_ids)

    def changes(self) -> Changes:
        return Changes(self._changed_ids, self._on, self._off)

    def active(self) -> Ids:
        return self._active[self._active >= 0]


@inline
def _add_terms(starts: Ids, entries: Entries, coordinate: int, sign: int, sums: Ids) -> None:
    for i in range(natural(starts[natural(coordinate)]), starts[natural(coordinate + 1)]):
        sums[natural(entries[i].vector)] += sign * entries[i].term


@kernel
def _update_sums(
    screen: Bytes, shown: Bytes, mask: int, shift: int, starts: Ids, entries: Entries, sums: Ids
) -> None:
    for y in range(len(screen)):
        for left in range(0, WIDTH, _CHUNK):
            at = y * WIDTH + left
            pixels = load(screen, at, _CHUNK)
            differing = unequal_bits(pixels, load(shown, at, _CHUNK))
            while differing:
                x = natural(left + lowest_bit(differing))
                old, new = (shown[y, x] & mask) >> shift, (screen[y, x] & mask) >> shift
                _add_terms(starts, entries, old * screen.size + y * WIDTH + x, -1, sums)
                _add_terms(starts, entries, new * screen.size + y * WIDTH + x, 1, sums)
                differing &= differing - 1
            store(shown, at, pixels)


@kernel
def _choose_buckets(sums: Ids, active: Ids, ids: Ids) -> tuple[int, int]:
    on = 0
    for vector in range(HASH_VECTORS):
        feature = vector * HASH_BUCKETS + natural(sums[vector]) % HASH_BUCKETS
        ids[natural(on)], ids[natural(HASH_VECTORS + on)] = feature, active[vector]
        on += feature != active[vector]
        active[vector] = feature
    off = on if ids[HASH_VECTORS] >= 0 else 0  # After a reset, there is nothing to turn off.
    for i in range(off):
        ids[natural(on + i)] = ids[HASH_VECTORS + i]
    return on, off
