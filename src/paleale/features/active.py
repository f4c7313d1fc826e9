"""The set of active features, and how it differs from the last one.

A set is built in *blocks* of neighbouring ids, each in one small bitmap that stays in the fastest
cache, and is kept as a list of its non-zero words. So work follows the features that are active,
and never the size of the feature set. Appending to a list is an unconditional store and a
conditional step, because a branch there would be unpredictable.
"""

import numpy as np
from numpy.typing import NDArray

from paleale.kernels.bits import count_bits, lowest_bit, natural, unsigned
from paleale.kernels.compiler import Record, inline, subroutine

Ids = NDArray[np.int32]
Words = NDArray[np.int64]
Lists = NDArray[np.void]  # Shape (4, n), of WORD: two sets in turn, and the ids that turned on and off.

WORD = np.dtype([("first", np.int64), ("bits", np.int64)])  # The ids `first + i` for each bit i.
_ON, _OFF = 2, 3


def active_type(blocks: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("starts", np.int64, (2, blocks + 1)),  # Where each block's words begin in each set's list.
            ("side", np.int64),  # Which list is the set being built, or just built.
            *[(name, np.int64) for name in ("next_block", "words_on", "words_off", "ids_on", "ids_off")],
        ]
    )


@inline
def begin_set(active: Record) -> None:
    active.side ^= 1
    active.next_block = active.words_on = active.words_off = active.ids_on = active.ids_off = 0


@inline
def include(bitmap: Words, touched: Ids, count: int, word: int, bits: int) -> int:
    """Add bits to the block being built. Return how many of its words are now not zero."""
    before = bitmap[unsigned(word)]
    bitmap[unsigned(word)] = before | bits
    touched[unsigned(count)] = word
    return count + ((before == 0) & (bits != 0))


@inline
def skip_to_block(active: Record, block: int) -> None:
    """Note that the blocks before this one that were not finished are empty, as they were before."""
    starts = active.starts[active.side]
    for empty in range(active.next_block, block):
        starts[natural(empty + 1)] = starts[natural(empty)]


@subroutine
def finish_block(
    active: Record, lists: Lists, block: int, origin: int, bitmap: Words, touched: Ids, count: int
) -> None:
    """Move the bitmap into the set, note what changed, and clear it. Its bit 0 is id `origin`."""
    skip_to_block(active, block)
    built, held = lists[active.side], lists[active.side ^ 1]
    start = natural(active.starts[active.side, block])
    active.starts[active.side, block + 1], active.next_block = start + count, block + 1
    for i in range(count):
        word = natural(touched[i])
        built[start + i].first, built[start + i].bits = origin + 64 * word, bitmap[word]

    turned, words, ids = lists[_OFF], active.words_off, 0
    for i in range(natural(active.starts[active.side ^ 1, block]), active.starts[active.side ^ 1, block + 1]):
        word = unsigned((held[i].first - origin) >> 6)
        bits = held[i].bits & ~bitmap[word]
        bitmap[word] &= ~held[i].bits
        turned[unsigned(words)].first, turned[unsigned(words)].bits = held[i].first, bits
        words, ids = words + (bits != 0), ids + count_bits(bits)
    active.words_off, active.ids_off = words, active.ids_off + ids

    turned, words, ids = lists[_ON], active.words_on, 0
    for i in range(count):
        word = natural(touched[i])
        bits, bitmap[word] = bitmap[word], 0
        turned[unsigned(words)].first, turned[unsigned(words)].bits = origin + 64 * word, bits
        words, ids = words + (bits != 0), ids + count_bits(bits)
    active.words_on, active.ids_on = words, active.ids_on + ids


@inline
def held_block_is_empty(active: Record, block: int) -> bool:
    starts = active.starts[active.side ^ 1]
    return starts[natural(block)] == starts[natural(block + 1)]


@inline
def _spell_out(words: Lists, count: int, rest: Lists, ids: Ids, written: int) -> int:
    # Each round takes one bit from every word that has any left, so no loop is short.
    while count:
        kept = 0
        for i in range(count):
            first, bits = words[i].first, words[i].bits
            ids[unsigned(written + i)] = first + lowest_bit(bits)
            bits &= bits - 1
            rest[unsigned(kept)].first, rest[unsigned(kept)].bits = first, bits
            kept += bits != 0
        words, count, written = rest, kept, written + count
    return written


@subroutine
def list_changes(active: Record, lists: Lists, ids: Ids) -> None:
    """Write out the ids that turned on, and then those that turned off. This works once."""
    written = _spell_out(lists[_ON], active.words_on, lists[_ON], ids, 0)
    _spell_out(lists[_OFF], active.words_off, lists[_OFF], ids, written)


@subroutine
def list_set(active: Record, lists: Lists, ids: Ids) -> None:
    _spell_out(lists[active.side], active.starts[active.side, -1], lists[_ON], ids, 0)
