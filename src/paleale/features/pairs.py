"""From primitives to features: the primitives themselves, and their pairs in space and time.

A colour's primitives are a bit string over positions, and all colours' strings lie in a row, a
colour's worth of offsets apart. Shifted by the position of one primitive, that row is the ids of
the pairs that the primitive begins, so one OR makes up to 64 of them and drops the repeats. The
pairs that begin with one colour are one block of the active set.
"""

import numpy as np

from paleale.atari.games import WIDTH
from paleale.features.active import (
    Ids,
    Lists,
    Words,
    active_type,
    begin_set,
    finish_block,
    held_block_is_empty,
    include,
    skip_to_block,
)
from paleale.features.layout import MAX_COLOURS, MAX_HEIGHT, Layout
from paleale.kernels.bits import lowest_bit, natural, shift_down, shift_up, signed
from paleale.kernels.compiler import Record, inline, subroutine

_MAX_PRIMITIVES = MAX_HEIGHT * WIDTH + 1  # Each needs a pixel of its own.
_SPACE, _TIME, _BLOCKS = 1, 1 + MAX_COLOURS, 1 + 2 * MAX_COLOURS  # Block 0 is the primitives.

PAIRS = np.dtype(
    [
        ("active", active_type(_BLOCKS)),
        ("origins", np.int64, _BLOCKS),
        ("present", np.int64, 2),  # A bit for each colour that has primitives.
        *[(name, np.int64) for name in ("space", "time", "colours", "tiles", "columns", "offsets")],
        # The row, in pieces that start at a primitive: lone ones, and bunches within 64 bits.
        *[(name, np.int64) for name in ("lone_count", "bunch_count")],
        ("bunch_bits", np.int64, _MAX_PRIMITIVES),
        *[(name, np.int32, _MAX_PRIMITIVES) for name in ("lone_at", "bunch_at")],
        # For this screen and the previous one: the primitives' positions, and where each colour's begin.
        ("now", np.int64),
        ("positions", np.int32, (2, _MAX_PRIMITIVES)),
        ("colour_starts", np.int32, (2, MAX_COLOURS + 1)),
    ],
    align=True,
)


def prepare_pairs(pairs: Record, layout: Layout) -> None:
    pairs["space"], pairs["time"] = layout.kinds.space, layout.kinds.time
    pairs["colours"], pairs["tiles"] = layout.colours, layout.rows * layout.columns
    pairs["columns"], pairs["offsets"] = layout.columns, layout.offsets
    last_colours_zero = layout.colours * layout.offsets - 1 - layout.last_position
    pairs["origins"][_SPACE:][: layout.colours] = layout.space_bases[:, -1] - last_colours_zero
    pairs["origins"][_TIME:][: layout.colours] = layout.time_bases[:, -1] - last_colours_zero


def forget_screens(pairs: Record) -> None:
    pairs["colour_starts"] = pairs["active"]["starts"] = 0


@subroutine
def build_features(pairs: Record, strings: Words, lists: Lists, bitmap: Words, touched: Ids) -> None:
    """Build the active set for the primitives in `strings`, which has one for each colour."""
    active = pairs.active
    begin_set(active)
    finish_block(active, lists, 0, 0, bitmap, touched, _list_primitives(pairs, strings, bitmap, touched))

    lone = bunch = 0
    starts, positions = pairs.colour_starts[pairs.now], pairs.positions[pairs.now]
    for colour in range(pairs.colours * pairs.space):
        count = 0
        for i in range(natural(starts[colour]), starts[colour + 1]):
            # Pairing only with itself and what follows it counts each unordered pair once.
            own = _place_in_row(pairs, colour, positions[i])
            while bunch < pairs.bunch_count and pairs.bunch_at[natural(bunch)] < own:
                bunch += 1
            while lone < pairs.lone_count and pairs.lone_at[natural(lone)] < own:
                lone += 1
            if bunch and own - pairs.bunch_at[natural(bunch - 1)] < 64:
                rest = shift_down(pairs.bunch_bits[bunch - 1], own - pairs.bunch_at[bunch - 1])
                count = _include_from(own - positions[i], rest, bitmap, touched, count)
            count = _pair_with(pairs, lone, bunch, positions[i], bitmap, touched, count)
        _finish(pairs, lists, _SPACE + colour, bitmap, touched, count)

    starts, positions = pairs.colour_starts[pairs.now ^ 1], pairs.positions[pairs.now ^ 1]
    for colour in range(pairs.colours * pairs.time):
        count = 0
        for i in range(natural(starts[colour]), starts[colour + 1]):
            count = _pair_with(pairs, 0, 0, positions[i], bitmap, touched, count)
        _finish(pairs, lists, _TIME + colour, bitmap, touched, count)
    skip_to_block(active, _BLOCKS)


@inline
def _finish(pairs: Record, lists: Lists, block: int, bitmap: Words, touched: Ids, count: int) -> None:
    if count or not held_block_is_empty(pairs.active, block):
        finish_block(pairs.active, lists, block, pairs.origins[natural(block)], bitmap, touched, count)


@inline
def _place_in_row(pairs: Record, colour: int, position: int) -> int:
    return colour * pairs.offsets + (pairs.offsets >> 1) + position


@inline
def _list_primitives(pairs: Record, strings: Words, bitmap: Words, touched: Ids) -> int:
    """List the positions, cut the row into pieces, and build the block of primitives."""
    starts, positions = pairs.colour_starts[pairs.now], pairs.positions[pairs.now]
    primitives = lone = bunches = count = 0
    for colour in range(pairs.colours):
        if shift_down(pairs.present[colour >> 6], colour & 63) & 1:
            for word in range(strings.shape[1]):
                bits = strings[colour, word]
                if not bits:
                    continue
                at = _place_in_row(pairs, colour, 64 * word + lowest_bit(bits))
                pairs.lone_at[natural(lone)] = pairs.bunch_at[natural(bunches)] = at
                pairs.bunch_bits[natural(bunches)] = shift_down(bits, lowest_bit(bits))
                alone = bits & (bits - 1) == 0
                lone, bunches = lone + alone, bunches + 1 - alone
                while bits:
                    positions[natural(primitives)] = position = 64 * word + lowest_bit(bits)
                    row = signed(np.uint32(position) // np.uint32(2 * pairs.columns - 1))
                    feature = colour * pairs.tiles + position - row * (pairs.columns - 1)
                    count = include(bitmap, touched, count, feature >> 6, 1 << (feature & 63))
                    primitives += 1
                    bits &= bits - 1
        starts[colour + 1] = primitives
    pairs.lone_count, pairs.bunch_count = lone, bunches
    return count


@inline
def _pair_with(
    pairs: Record, first_lone: int, first_bunch: int, position: int, bitmap: Words, touched: Ids, count: int
) -> int:
    for piece in range(natural(first_lone), pairs.lone_count):
        bit = pairs.lone_at[piece] - position
        count = include(bitmap, touched, count, bit >> 6, 1 << (bit & 63))
    for piece in range(natural(first_bunch), pairs.bunch_count):
        count = _include_from(
            pairs.bunch_at[piece] - position, pairs.bunch_bits[piece], bitmap, touched, count
        )
    return count


@inline
def _include_from(first: int, bits: int, bitmap: Words, touched: Ids, count: int) -> int:
    """Include bit `first + i` for each bit i."""
    count = include(bitmap, touched, count, first >> 6, shift_up(bits, 0, first))
    return include(bitmap, touched, count, (first >> 6) + 1, shift_up(0, bits, first))
