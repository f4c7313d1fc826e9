"""BASS and RAM: some bits, and the AND of every two of them.

With n bits, bit i has the id i, and the pair of bits i < j has n + j(j − 1)/2 + i.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from paleale.atari.engine import Bytes
from paleale.features.active import Ids
from paleale.features.extractor import Changes, Extractor
from paleale.kernels.bits import natural, unsigned
from paleale.kernels.compiler import kernel


class Conjunctions:
    def __init__(self, bits: int, read_bits: Callable[[Bytes], Bytes]) -> None:
        """`read_bits` turns an observation into a new array of that many zeros and ones."""
        self._read_bits = read_bits
        self._now = self._before = self._none = np.zeros(bits, np.uint8)
        self._scratch = np.empty((2, bits), np.int32)
        self._changed_ids = np.empty(0, np.int32)

    @classmethod
    def of_ram(cls, bits: int) -> Conjunctions:
        return cls(bits, partial(np.unpackbits, bitorder="little"))

    @classmethod
    def of_features(cls, bits: int, primitives: Extractor) -> Conjunctions:
        return cls(bits, partial(_as_bits, bits, primitives))

    def reset(self) -> None:
        self._now = self._none

    def advance(self, observation: Bytes, remember: bool) -> None:
        self._before, self._now = self._now, self._read_bits(observation)

    def changes(self) -> Changes:
        kept = _features_among(self._now & self._before)
        on, off = _features_among(self._now) - kept, _features_among(self._before) - kept
        if on + off > len(self._changed_ids):
            self._changed_ids = np.empty(2 * (on + off), np.int32)
        _list_difference(self._now, self._before, self._scratch, self._changed_ids, 0)
        _list_difference(self._before, self._now, self._scratch, self._changed_ids, on)
        return Changes(self._changed_ids, on, off)

    def active(self) -> Ids:
        ids = np.empty(_features_among(self._now), np.int32)
        _list_difference(self._now, self._none, self._scratch, ids, 0)
        return ids


def _as_bits(count: int, primitives: Extractor, screen: Bytes) -> Bytes:
    bits = np.zeros(count, np.uint8)
    primitives.advance(screen, True)
    bits[primitives.active()] = 1
    return bits


def _features_among(bits: Bytes) -> int:
    ones = int(np.count_nonzero(bits))
    return ones * (ones + 1) // 2


@kernel
def _list_difference(bits: Bytes, others: Bytes, scratch: Ids, ids: Ids, written: int) -> None:
    """Write, in rising order of their higher bit, the features that `bits` has and `others` lacks."""
    ones, unshared = scratch[0], scratch[1]
    one_count = unshared_count = 0
    for bit in range(len(bits)):
        if not bits[bit]:
            continue
        partners, count = (unshared, unshared_count) if others[bit] else (ones, one_count)
        first_pair = len(bits) + bit * (bit - 1) // 2
        for i in range(count):
            ids[unsigned(written + i)] = first_pair + partners[i]
        written += count
        if not others[bit]:
            ids[natural(written)] = unshared[natural(unshared_count)] = bit
            written, unshared_count = written + 1, unshared_count + 1
        ones[natural(one_count)] = bit
        one_count += 1
