"""The set of active features, and how it differs from the last one.

A set is a bitmap over all ids with a list of its non-zero words, so work follows the features
that are active and never the size of the feature set. Appending to a list is an unconditional
store and a conditional step, because a branch here would be unpredictable.
"""

import numpy as np
from numpy.typing import NDArray

from paleale.kernels.bits import count_bits, lowest_bit, natural
from paleale.kernels.compiler import inline, kernel

Ids = NDArray[np.int32]
Words = NDArray[np.int64]

# Each word of the bitmap is two neighbours in memory: the set being built, and the one before.
BUILDING, HELD = 0, 1


@inline
def include(bitmap: Words, listed: Ids, count: int, word: int, bits: int) -> int:
    """Add the ids in one word to the set being built. Return the length of its list."""
    before = bitmap[natural(2 * word + BUILDING)]
    bitmap[natural(2 * word + BUILDING)] = before | bits
    listed[natural(count)] = word
    return count + ((before == 0) & (bits != 0))


@inline
def replace_held(
    bitmap: Words, built: Ids, built_count: int, held: Ids, held_count: int, changes: Words
) -> tuple[int, int, int, int]:
    """Make the built set the held one, and list as (word, bits) what turned on, then what off.

    Returns the number of words that turned on, of all words listed, of ids on and of ids off.
    """
    words = turned_on = turned_off = 0
    for i in range(built_count):
        word = natural(built[i])
        bits = bitmap[2 * word + BUILDING] & ~bitmap[2 * word + HELD]
        changes[natural(2 * words)], changes[natural(2 * words + 1)] = word, bits
        words += bits != 0
        turned_on += count_bits(bits)
    words_on = words
    for i in range(held_count):
        word = natural(held[i])
        bits = bitmap[2 * word + HELD] & ~bitmap[2 * word + BUILDING]
        bitmap[2 * word + HELD] = 0
        changes[natural(2 * words)], changes[natural(2 * words + 1)] = word, bits
        words += bits != 0
        turned_off += count_bits(bits)
    for i in range(built_count):
        word = natural(built[i])
        bitmap[2 * word + HELD] = bitmap[2 * word + BUILDING]
        bitmap[2 * word + BUILDING] = 0
    return words_on, words, turned_on, turned_off


@inline
def _spell_out(changes: Words, first: int, end: int, ids: Ids, count: int) -> int:
    # Each round takes one bit from every word that has any left, so no loop is short.
    while end > first:
        kept = first
        for i in range(first, end):
            word, bits = changes[natural(2 * i)], changes[natural(2 * i + 1)]
            ids[natural(count)] = 64 * word + lowest_bit(bits)
            count += 1
            bits &= bits - 1
            changes[natural(2 * kept)], changes[natural(2 * kept + 1)] = word, bits
            kept += bits != 0
        end = kept
    return count


@kernel
def list_changes(changes: Words, words_on: int, words: int, ids: Ids) -> None:
    """Write out the ids that `replace_held` listed, using up its list."""
    _spell_out(changes, words_on, words, ids, _spell_out(changes, 0, words_on, ids, 0))


@kernel
def list_held(bitmap: Words, held: Ids, held_count: int, scratch: Words, ids: Ids) -> None:
    for i in range(held_count):
        scratch[2 * i], scratch[2 * i + 1] = held[i], bitmap[2 * held[i] + HELD]
    _spell_out(scratch, 0, held_count, ids, 0)
