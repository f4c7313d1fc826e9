"""The states that a search has seen, each kept as a 128-bit fingerprint.

A fingerprint is two sums Σ kᵢ·byteᵢ mod 2⁶⁴ with random kᵢ. Two different states differ in some
byte by less than 2⁸, so one sum is equal for at most a share 2⁻⁵⁷ of the choices of k, whatever
the states are, and both for 2⁻¹¹⁴. Among n states the chance of any clash is below n²/2¹¹⁵:
2e-23 for a million, and 8e-17 for the most that one search may find.
"""

import hashlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

from paleale.atari.engine import Bytes
from paleale.kernels.bits import prefetch, shift_down
from paleale.kernels.compiler import inline, kernel
from paleale.kernels.memory import zeros

Prints = NDArray[np.int64]  # Shape (n, 2).
Table = NDArray[np.void]

# A depth is stored plus one, so that 0 marks an empty place.
_ENTRY = np.dtype([("high", np.int64), ("low", np.int64), ("depth", np.int32), ("round", np.int32)])
_FULLEST = 0.7


@cache
def _multipliers(length: int) -> NDArray[np.uint64]:
    stream = hashlib.shake_128(b"paleale").digest(16 * length)
    return np.frombuffer(stream, "<u8").reshape(2, length)


def fingerprints(keys: Bytes) -> Prints:
    """One fingerprint for each row of bytes."""
    prints = np.empty((len(keys), 2), np.int64)
    _fingerprint(np.require(keys, np.uint8, ("C", "W")), _multipliers(keys.shape[1]), prints)
    return prints


class SeenStates:
    def __init__(self) -> None:
        self.count = 0
        self._table = zeros(1024, _ENTRY)

    def bytes_needed(self, more: int) -> int:
        """The most memory in use while `more` states are admitted."""
        capacity = self._capacity_for(more)
        return self._table.nbytes + (capacity > len(self._table)) * capacity * _ENTRY.itemsize

    def admit(self, prints: Prints, depth: int, round_: int = 0) -> NDArray[np.bool_]:
        """Which of these states, in order, a search should take up at this depth.

        That is the new ones, and in a later round of iterative deepening also those met for the
        first time in that round at the least depth known for them.
        """
        if (capacity := self._capacity_for(len(prints))) > len(self._table):
            larger = zeros(capacity, _ENTRY)
            _rehash(self._table, larger)
            self._table = larger
        admitted = np.empty(len(prints), np.bool_)
        self.count += _admit(self._table, prints, depth + 1, round_, admitted)
        return admitted

    def _capacity_for(self, more: int) -> int:
        return max(len(self._table), 1 << int((self.count + more) / _FULLEST).bit_length())


@kernel
def _fingerprint(keys: Bytes, multipliers: NDArray[np.uint64], prints: Prints) -> None:
    for row in range(len(keys)):
        high = low = np.uint64(0)
        for i in range(keys.shape[1]):
            high += multipliers[0, i] * np.uint64(keys[row, i])
            low += multipliers[1, i] * np.uint64(keys[row, i])
        prints[row, 0], prints[row, 1] = np.int64(high), np.int64(low)


@inline
def _home(table: Table, high: int, low: int) -> int:
    # The sums' low bits ignore the bytes' high bits, so the place comes from the top of both.
    return (shift_down(high, 32) ^ shift_down(low, 31)) & (len(table) - 1)


@inline
def _place(table: Table, high: int, low: int) -> int:
    place = _home(table, high, low)
    while table[place].depth and (table[place].high != high or table[place].low != low):
        place = (place + 1) & (len(table) - 1)
    return place


@kernel
def _admit(table: Table, prints: Prints, depth: int, round_: int, admitted: NDArray[np.bool_]) -> int:
    added = 0
    for i in range(len(prints)):
        coming = min(i + 8, len(prints) - 1)
        prefetch(table, _home(table, prints[coming, 0], prints[coming, 1]), 0)
        entry = table[_place(table, prints[i, 0], prints[i, 1])]
        new = entry.depth == 0
        admitted[i] = new or depth < entry.depth or (depth == entry.depth and round_ != entry.round)
        if admitted[i]:
            entry.high, entry.low, entry.depth, entry.round = (
                prints[i, 0],
                prints[i, 1],
                depth,
                round_,
            )
            added += new
    return added


@kernel
def _rehash(table: Table, larger: Table) -> None:
    for i in range(len(table)):
        if table[i].depth:
            larger[_place(larger, table[i].high, table[i].low)] = table[i]
