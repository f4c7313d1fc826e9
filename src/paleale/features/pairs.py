"""From primitives to features: the primitives themselves, and their pairs in space and time.

A colour's primitives are a bit string over positions. Shifted by the position of another
primitive, that string is the offsets from that primitive to this colour, so one OR makes up to
64 pairs and drops the repeats.
"""

import numpy as np

from paleale.atari.games import WIDTH
from paleale.features.active import Ids, Words, include
from paleale.features.layout import MAX_COLOURS, MAX_HEIGHT, Layout
from paleale.kernels.bits import lowest_bit, natural, next_bit, shift_down, shift_up
from paleale.kernels.compiler import Record, inline, subroutine

_MAX_PRIMITIVES = MAX_HEIGHT * WIDTH + 1  # Each needs a pixel of its own.

PAIRS = np.dtype(
    [
        ("space_bases", np.int32, (MAX_COLOURS, MAX_COLOURS)),
        ("time_bases", np.int32, (MAX_COLOURS, MAX_COLOURS)),
        ("present", np.int64, 2),  # A bit for each colour that has primitives.
        *[(name, np.int64) for name in ("space", "time", "tiles", "stride", "columns")],
        # The non-zero words of all colours' strings, in order.
        ("piece_count", np.int64),
        ("piece_bits", np.int64, _MAX_PRIMITIVES),
        ("piece_colour", np.int32, _MAX_PRIMITIVES),
        ("piece_position", np.int32, _MAX_PRIMITIVES),
        # The primitives of the previous screen.
        ("earlier_count", np.int64),
        ("earlier_colour", np.int32, _MAX_PRIMITIVES),
        ("earlier_position", np.int32, _MAX_PRIMITIVES),
    ],
    align=True,
)


def prepare_pairs(pairs: Record, layout: Layout) -> None:
    colours = slice(layout.colours)
    pairs["space"], pairs["time"] = layout.kinds.space, layout.kinds.time
    if layout.kinds.space:
        pairs["space_bases"][colours, colours] = layout.space_bases
    if layout.kinds.time:
        pairs["time_bases"][colours, colours] = layout.time_bases
    pairs["tiles"] = layout.rows * layout.columns
    pairs["stride"], pairs["columns"] = layout.stride, layout.columns


@subroutine
def build_features(pairs: Record, positions: Words, remember: bool, bitmap: Words, listed: Ids) -> int:
    """Build the set for the primitives in `positions`, one string a colour. Return its words."""
    _cut_pieces(pairs, positions)
    count = 0
    for i in range(pairs.earlier_count * pairs.time):
        bases = pairs.time_bases[natural(pairs.earlier_colour[i])]
        count = _pair_with(pairs, 0, bases, pairs.earlier_position[i], bitmap, listed, count)

    primitives = 0
    for piece in range(pairs.piece_count):
        colour, bits = natural(pairs.piece_colour[piece]), pairs.piece_bits[piece]
        while bits:
            place = lowest_bit(bits)
            position = natural(pairs.piece_position[piece] + place)
            row = np.uint32(position) // np.uint32(pairs.stride)
            feature = colour * pairs.tiles + position - np.int64(row) * (pairs.columns - 1)
            count = include(bitmap, listed, count, feature >> 6, 1 << (feature & 63))
            if pairs.space:
                # Pairing only with itself and what follows it counts each unordered pair once.
                bases = pairs.space_bases[colour]
                count = _include_from(bases[colour], shift_down(bits, place), bitmap, listed, count)
                count = _pair_with(pairs, piece + 1, bases, position, bitmap, listed, count)
            if remember:
                pairs.earlier_colour[primitives], pairs.earlier_position[primitives] = (
                    colour,
                    position,
                )
                primitives += 1
            bits &= bits - 1
    if remember:
        pairs.earlier_count = primitives
    return count


@inline
def _cut_pieces(pairs: Record, positions: Words) -> None:
    count = 0
    colour = next_bit(pairs.present, 0, MAX_COLOURS)
    while colour < MAX_COLOURS:
        for word in range(positions.shape[1]):
            bits = positions[natural(colour), word]
            pairs.piece_bits[count], pairs.piece_colour[count] = bits, colour
            pairs.piece_position[count] = 64 * word
            count = natural(count + (bits != 0))
        colour = next_bit(pairs.present, colour + 1, MAX_COLOURS)
    pairs.piece_count = count


@inline
def _pair_with(
    pairs: Record, first: int, bases: Ids, position: int, bitmap: Words, listed: Ids, count: int
) -> int:
    for piece in range(natural(first), pairs.piece_count):
        feature = bases[natural(pairs.piece_colour[piece])] + pairs.piece_position[piece] - position
        count = _include_from(feature, pairs.piece_bits[piece], bitmap, listed, count)
    return count


@inline
def _include_from(feature: int, bits: int, bitmap: Words, listed: Ids, count: int) -> int:
    """Include `feature + i` for each bit i."""
    count = include(bitmap, listed, count, feature >> 6, shift_up(bits, 0, feature))
    return include(bitmap, listed, count, (feature >> 6) + 1, shift_up(0, bits, feature))
